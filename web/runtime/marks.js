// Turns the marks that fragments leave into a fault record; see FaultSearch in
// src/codegen/fragment/draw_plan.hpp. A module that cannot fault leaves this out.

/** @import { Locator, Surface } from './drawing.js' */
/** @import { WebGlDriver } from './webgl.js' */

/**
 * @param {WebGlDriver} driver
 * @param {string[]} searches
 * @param {Surface} cw_marks
 * @param {{ top: number, bottom: number, cellBytes: number }} drawn
 * @param {Surface} record
 */
export function searchMarks(driver, searches, cw_marks, { top, bottom, cellBytes }, record) {
  const { gl, painter, texelBytes } = driver;
  const [inRows, amongRows] = searches.map((source) => driver.program(source));
  const cw_rows = driver.scratch('rows', record.format, { width: 1, height: cw_marks.height });
  const cw_earlier = driver.scratch('earlier', record.format, record);
  const cellTexels = cellBytes % texelBytes ? 0 : cellBytes / texelBytes;
  /** @param {Locator} at */
  const setArea = (at) => gl.uniform4f(at('cw_area'), cw_marks.width, top, bottom, cellTexels);
  painter.draw(inRows, [cw_rows], { cw_marks }, setArea);
  painter.copy(cw_earlier, record);
  painter.draw(amongRows, [record], { cw_marks, cw_rows, cw_earlier }, setArea);
}

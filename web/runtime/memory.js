// What the drivers share. `cellwise export` joins this folder's files into one module line by line,
// so top-level names differ between files, an import takes one line, and a comment has its own.

/** @import { Canvas, Element, Memory } from './plan' */

export const ARRAY_TYPES = {
  float32: Float32Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
};

/** Where a launch's words for its parameters begin. */
export const FIRST_PARAMETER = 12;

/** @param {number[]} extents */
export const productOf = (extents) => extents.reduce((product, extent) => product * extent, 1);

/** @param {Element} element */
export const sizeOf = ({ storage, components }) =>
  ARRAY_TYPES[storage].BYTES_PER_ELEMENT * components;

/** @param {number} word */
export const floatOf = (word) => new Float32Array(Int32Array.of(word).buffer)[0];

/** @param {ArrayBufferView} data */
export const bytesOf = (data) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength);

/**
 * @param {number} bytes
 * @returns {Memory}
 */
export const memoryFor = (bytes) => ({ bytes: Math.ceil(bytes / 16) * 16 });

/**
 * @param {Uint8Array} bytes
 * @param {number} length
 */
export function padded(bytes, length) {
  const longer = new Uint8Array(length);
  longer.set(bytes);
  return longer;
}

/**
 * Setting a canvas's size clears it, even if that is unchanged.
 * @param {Canvas} canvas
 * @param {{ width: number, height: number }} size
 */
export function resize(canvas, { width, height }) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

/**
 * @param {Canvas} canvas
 * @param {{ width: number, height: number }} size
 */
export function blankContext(canvas, size) {
  resize(canvas, size);
  const context = /** @type {HTMLCanvasElement} */ (canvas).getContext('2d');
  if (!context) throw new Error('the canvas has a context that this device cannot draw with');
  context.clearRect(0, 0, size.width, size.height);
  return context;
}

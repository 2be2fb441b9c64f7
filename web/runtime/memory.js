// What the drivers share. `cellwise export` joins this folder's files into one module, so their
// top-level names must differ, no string may look like a comment or an import, a `//` comment needs a
// line of its own, and a template inside a template loses the spaces around its punctuation.

/** @import { Element, Memory } from './plan' */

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
export const bytesOf = ({ buffer, byteOffset, byteLength }) =>
  new Uint8Array(/** @type {ArrayBuffer} */ (buffer), byteOffset, byteLength);

/**
 * WebGPU and WebGL refuse a buffer that can change its length, and WebGL an unaligned view.
 * @param {ArrayBufferView} data
 */
export function uploadableBytes(data) {
  const { resizable, growable } = /** @type {any} */ (data.buffer);
  return resizable || growable || data.byteOffset % 4 ? bytesOf(data).slice() : bytesOf(data);
}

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

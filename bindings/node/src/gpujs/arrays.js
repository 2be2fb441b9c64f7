'use strict';

// Between nested arrays and flat ones. An exported kernel carries the text of these functions, so
// each refers to nothing outside itself.

/** @import { HostArray, Storage, TypedArray } from './engine' */

/**
 * Copies only if the numbers do not already lie in one typed array that a device can read.
 * @param {any} value Nested arrays, plain or typed.
 * @param {string} label For messages.
 * @param {(bytes: number) => ArrayBuffer} [allocate]
 * @param {boolean} [isDouble] Whether numbers of no other type stay doubles.
 * @returns {HostArray}
 */
function flatten(value, label, allocate = (bytes) => new ArrayBuffer(bytes), isDouble = false) {
  /** @type {Record<string, [Storage, any]>} */
  const kinds = {
    Float32Array: ['float32', Float32Array],
    Int32Array: ['int32', Int32Array],
    Uint32Array: ['uint32', Uint32Array],
    Int16Array: ['int16', Int16Array],
    Uint16Array: ['uint16', Uint16Array],
    Int8Array: ['int8', Int8Array],
    Uint8Array: ['uint8', Uint8Array],
    Uint8ClampedArray: ['uint8', Uint8Array],
  };
  if (isDouble) kinds.Float64Array = ['float64', Float64Array];
  /** @type {(item: any) => boolean} */
  const isList = (item) => Array.isArray(item) || (ArrayBuffer.isView(item) && 'length' in item);

  /** @type {number[]} */
  const shape = [];
  for (let list = value; isList(list); list = list[0]) {
    if (shape.push(list.length) > 6) throw new Error(`${label} has more than 6 levels`);
  }
  if (shape.length === 0) throw new TypeError(`${label} is not an array`);

  /** @type {any[]} */
  const rows = [];
  /** @type {(list: any, axis: number) => void} */
  const collect = (list, axis) => {
    if (!isList(list) || list.length !== shape[axis]) {
      const other = isList(list) ? `has ${list.length}` : `is ${String(list)}`;
      throw new Error(
        `${label} is ragged: one row has length ${shape[axis]}, and another ${other}`,
      );
    }
    try {
      // A detached array looks empty, but cannot be sliced.
      if (list.length === 0) list.slice();
    } catch {
      throw new Error(`${label} has lost its numbers: its buffer has been detached`);
    }
    if (axis === shape.length - 1) rows.push(list);
    else for (let i = 0; i < list.length; i++) collect(list[i], axis + 1);
  };
  collect(value, 0);

  // The tag, unlike `instanceof`, also knows the arrays of another realm.
  const [first] = rows;
  const kind = first[Symbol.toStringTag];
  const keepsType = kind in kinds && rows.every((row) => row[Symbol.toStringTag] === kind);
  const [storage, Type] = kinds[keepsType ? kind : isDouble ? 'Float64Array' : 'Float32Array'];
  const width = first.length;
  const count = rows.length * width;
  /** @type {(row: any, i: number) => boolean} */
  const follows = (row, i) =>
    row.buffer === first.buffer && row.byteOffset === first.byteOffset + i * first.byteLength;
  if (keepsType && rows.every(follows)) {
    return { data: new Type(first.buffer, first.byteOffset, count), shape, storage, components: 1 };
  }

  const data = new Type(allocate(count * Type.BYTES_PER_ELEMENT), 0, count);
  rows.forEach((row, i) => {
    if (!Array.isArray(row)) return data.set(row, i * width);
    for (let x = 0; x < width; x++) {
      const item = row[x];
      if (typeof item !== 'number' && typeof item !== 'boolean') {
        throw new TypeError(`${label} holds a value of type ${typeof item} among its numbers`);
      }
      data[i * width + x] = item;
    }
  });
  return { data, shape, storage, components: 1 };
}

/**
 * Views of `data` as typed rows inside plain arrays. A vector is a row of its own.
 * @param {{ data: TypedArray, shape: number[], components: number }} host
 * @returns {any}
 */
function nest({ data, shape, components }) {
  const extents = components > 1 ? [...shape, components] : shape;
  let next = 0;
  /** @type {(axis: number) => unknown} */
  const build = (axis) => {
    if (axis === extents.length - 1) return data.subarray(next, (next += extents[axis]));
    return Array.from({ length: extents[axis] }, () => build(axis + 1));
  };
  return extents.length > 0 ? build(0) : data[0];
}

/**
 * Channels from 0 to 1 with the bottom row first, or null if `value` is neither an object of
 * ImageData's shape nor an array of them.
 * @param {any} value
 * @param {string} label
 * @returns {HostArray | null}
 */
function fromImages(value, label) {
  const images = Array.isArray(value) ? value : [value];
  const { width, height, data: firstBytes } = images[0] ?? {};
  if (!firstBytes || !Number.isInteger(width) || !Number.isInteger(height)) return null;
  const row = width * 4;
  for (const image of images) {
    if (image?.width !== width || image.height !== height || image.data?.length !== row * height) {
      throw new Error(
        `${label} needs 4 bytes for each of ${width} by ${height} pixels in each image`,
      );
    }
  }
  const data = new Float32Array(images.length * height * row);
  let next = 0;
  for (const { data: bytes } of images) {
    for (let y = height - 1; y >= 0; y--) {
      for (let i = y * row; i < (y + 1) * row; i++) data[next++] = bytes[i] / 255;
    }
  }
  const shape = Array.isArray(value) ? [images.length, height, width] : [height, width];
  return { data, shape, storage: 'float32', components: 4 };
}

/**
 * The bytes of a graphical output, with the highest y first unless `flip` is set.
 * @param {{ data: TypedArray, shape: number[] }} colors
 * @param {boolean} [flip]
 */
function toPixels({ data, shape: [height, width] }, flip) {
  const pixels = new Uint8ClampedArray(data.length);
  const row = width * 4;
  for (let y = 0; y < height; y++) {
    const from = (flip ? y : height - 1 - y) * row;
    for (let i = 0; i < row; i++)
      pixels[y * row + i] = Math.round(Math.fround(data[from + i] * 255));
  }
  return pixels;
}

/**
 * The `slice` of Node's Buffer would give a view.
 * @template T
 * @param {T} list An array or a typed array.
 * @returns {T}
 */
function copyOfList(list) {
  const { slice } = Array.isArray(list) ? Array.prototype : Uint8Array.prototype;
  return Reflect.apply(slice, list, []);
}

module.exports = { copyOfList, flatten, fromImages, nest, toPixels };

// From the values that an exported kernel accepts to arrays and words.

/** @import { FlatArray, Parameter } from './plan' */

import { ARRAY_TYPES, productOf } from './memory.js';

/**
 * @param {any} value
 * @param {(value: unknown) => FlatArray | undefined} [readImage]
 * @returns {FlatArray}
 */
function flatFormOf(value, readImage) {
  if (value?.shape) return value;
  if (ArrayBuffer.isView(value)) return { data: value, shape: [/** @type {any} */ (value).length] };
  if (Array.isArray(value)) {
    if (typeof value[0] !== 'object') return { data: value, shape: [value.length] };
    const rows = value.map((row) => flatFormOf(row, readImage));
    if (rows.some(({ shape }) => `${shape}` !== `${rows[0].shape}`)) throw new Error('is ragged');
    return { data: rows.flatMap(({ data }) => [...data]), shape: [rows.length, ...rows[0].shape] };
  }
  const image = readImage?.(value);
  if (image) return image;
  throw new Error('must be an array, or { data, shape }');
}

/**
 * @param {any} numbers
 * @param {Parameter} parameter
 */
function toStorage(numbers, { storage }) {
  const Type = ARRAY_TYPES[storage];
  if (numbers instanceof Type) return numbers;
  const data = new Type(numbers);
  for (let i = 0; i < data.length; i++) {
    const number = typeof numbers[i] === 'boolean' ? +numbers[i] : numbers[i];
    if (typeof number !== 'number') throw new Error(`holds a value of type ${typeof number}`);
    if (storage !== 'float32' && data[i] !== number) {
      throw new Error(`holds ${number}, but was exported as ${storage}: export with a fraction`);
    }
  }
  return data;
}

/**
 * What, as floats, adds up to the number; see src/ir/wide.hpp.
 * @param {number} number
 */
function split(number) {
  const rest = number - Math.fround(number) || 0;
  return [number, rest, rest - Math.fround(rest)];
}

/**
 * The launch's words for an argument, and its contents if it is an array.
 * @param {any} value
 * @param {Parameter} parameter
 * @param {(value: unknown) => FlatArray | undefined} [readImage]
 * @returns {{ words: number[], data?: ArrayBufferView }}
 */
export function convert(value, parameter, readImage) {
  const { name, rank, components } = parameter;
  try {
    const { data, shape } = flatFormOf(
      rank === 0 && typeof value !== 'object' ? [value] : value,
      readImage,
    );
    const extents = shape.slice(0, rank);
    const expected = components > 1 || rank === 0 ? [...extents, components] : extents;
    if (shape.length < rank || `${shape}` !== `${expected}`) {
      throw new Error(
        `has the shape [${shape}], but was exported with ${rank} axes of ${components} numbers a cell`,
      );
    }
    if (data.length !== productOf(shape))
      throw new Error(`has ${data.length} numbers for the shape [${shape}]`);
    const typed = toStorage(parameter.wide ? [...data].flatMap(split) : data, parameter);
    return rank > 0
      ? { words: extents, data: typed }
      : {
          words: [...(typed instanceof Uint32Array ? typed : new Int32Array(typed.slice().buffer))],
        };
  } catch (cause) {
    throw new Error(`argument '${name}' ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

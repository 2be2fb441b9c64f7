'use strict';

// The members of gpu.js's `utils` that programs use.

const { flatten } = require('./arrays');
const { declaredName, getMinifySafeName } = require('./functions');
const { Input } = require('./input');
const { Texture } = require('./texture');

const utils = {
  getMinifySafeName,

  /** @param {string} source */
  getFunctionNameFromString: (source) => declaredName(source) ?? null,

  /** @param {unknown} value */
  isFunction: (value) => typeof value === 'function',

  /** @param {any} value */
  isArray: (value) => typeof value?.length === 'number',

  /**
   * The extents, with x first.
   * @param {unknown} value
   * @param {boolean} [pad] To three.
   */
  getDimensions(value, pad) {
    let extents;
    if (value instanceof Texture) extents = value.output;
    else if (value instanceof Input) extents = [...value.size];
    else extents = flatten(value, 'the value').shape.reverse();
    return Int32Array.from(pad ? [...extents, 1, 1].slice(0, 3) : extents);
  },

  /**
   * @param {unknown} array
   * @param {Float32Array} target
   */
  flattenTo(array, target) {
    target.set(flatten(array, 'the array').data);
  },

  /**
   * Views of each `length` numbers in turn.
   * @param {Float32Array} array
   * @param {number} length
   */
  splitArray(array, length) {
    const parts = Math.ceil(array.length / length);
    return Array.from({ length: parts }, (_, i) => array.subarray(i * length, (i + 1) * length));
  },
};

module.exports = { utils };

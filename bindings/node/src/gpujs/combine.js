'use strict';

/** @import { Kernel } from './kernel' */
/** @import { Mode } from './modes' */

const { nest } = require('./arrays');
const { intercept } = require('./kernel');
const { Texture } = require('./texture');

/**
 * Maps the members of an array or a plain object, or else the value itself.
 * @param {any} value
 * @param {(member: any) => unknown} convert
 * @returns {any}
 */
function mapMembers(value, convert) {
  if (Array.isArray(value)) return value.map(convert);
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return convert(value);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, convert(member)]));
}

/**
 * @param {Kernel[]} kernels
 * @param {Function} combination
 * @param {Mode} mode
 */
function combine(kernels, combination, mode) {
  /** @param {unknown[]} args */
  const call = (...args) => {
    /** @type {Texture[]} */
    const made = [];
    try {
      const result = intercept(
        (kernel, values, proceed) =>
          kernels.includes(kernel) ? kernel.callResident(values, made) : proceed(),
        () => combination(...args),
      );
      return mapMembers(result, (member) =>
        member instanceof Texture ? nest(member.toHost()) : member,
      );
    } finally {
      for (const texture of made) texture.delete();
    }
  };
  const isAsync = kernels.some((kernel) => kernel.isAsync);
  if (isAsync && mode.device) return async (/** @type {unknown[]} */ ...args) => call(...args);
  // Where `pipeline` gives plain arrays, the combination may read them.
  return mode.hasTextures ? call : combination;
}

module.exports = { combine, mapMembers };

'use strict';

/** @import { Kernel } from './kernel' */
/** @import { Mode } from './modes' */

const { nest } = require('./arrays');
const { intercept } = require('./kernel');
const { Texture } = require('./texture');
const { snapshot } = require('./uploads');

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
 * Reads the textures among the members.
 * @param {unknown} value
 */
async function readMembers(value) {
  /** @type {Texture[]} */
  const textures = [];
  mapMembers(value, (member) => member instanceof Texture && textures.push(member));
  const hosts = await Promise.all(textures.map((texture) => texture.toHostAsync()));
  return mapMembers(value, (member) =>
    member instanceof Texture ? nest(hosts[textures.indexOf(member)]) : member,
  );
}

/**
 * @param {Kernel[]} kernels
 * @param {Function} combination
 * @param {Mode} mode
 */
function combine(kernels, combination, { device, hasTextures }) {
  /**
   * @param {unknown[]} args
   * @param {(result: unknown) => unknown} read
   */
  const call = (args, read) => {
    /** @type {Texture[]} */
    const made = [];
    try {
      return read(
        intercept(
          (kernel, values, proceed) =>
            kernels.includes(kernel) ? kernel.callResident(values, made) : proceed(),
          () => combination(...args),
        ),
      );
    } finally {
      for (const texture of made) texture.delete();
    }
  };
  if (device && kernels.some((kernel) => kernel.isAsync)) {
    return async (/** @type {unknown[]} */ ...args) => {
      if (!device.opening) return call(args, readMembers);
      const copies = args.map((value, i) => snapshot(value, `argument ${i + 1}`));
      await device.opening;
      return call(copies, readMembers);
    };
  }
  // Where `pipeline` gives plain arrays, the combination may read them.
  if (!hasTextures) return combination;
  /** @param {unknown} member */
  const readNow = (member) => (member instanceof Texture ? nest(member.toHost()) : member);
  return (/** @type {unknown[]} */ ...args) => call(args, (result) => mapMembers(result, readNow));
}

module.exports = { combine, mapMembers, readMembers };

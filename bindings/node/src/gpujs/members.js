'use strict';

// What a combination or a pipeline returns: results, in arrays and plain objects to any depth.

const { nest } = require('./arrays');
const { Texture } = require('./texture');

/**
 * Copies arrays and plain objects, and converts everything else.
 * @param {any} value
 * @param {(member: any) => unknown} convert
 * @param {Map<unknown, unknown>} [copies] So that a cycle ends.
 * @returns {any}
 */
function mapMembers(value, convert, copies = new Map()) {
  const isArray = Array.isArray(value);
  if (!isArray && (!value || Object.getPrototypeOf(value) !== Object.prototype)) {
    return convert(value);
  }
  if (copies.has(value)) return copies.get(value);
  const copy = isArray ? value.slice() : { ...value };
  copies.set(value, copy);
  for (const key of isArray ? value.keys() : Object.keys(value)) {
    copy[key] = mapMembers(value[key], convert, copies);
  }
  return copy;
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

module.exports = { mapMembers, readMembers };

// Values that an exported file holds. A module without constants leaves this out.

/** @import { Embedded, Parameter } from './plan' */

import { ARRAY_TYPES } from './memory.js';

/**
 * @param {Embedded} embedded
 * @param {Parameter} parameter
 */
export function decode({ shape, levels, bytes }, { storage, components }) {
  const raw = Uint8Array.from(atob(bytes), (character) => character.charCodeAt(0));
  if (!shape) return [...new Float64Array(raw.buffer)];
  const data = levels
    ? Float32Array.from(raw, (level) => level / 255)
    : new ARRAY_TYPES[storage](raw.buffer);
  return { data, shape: components > 1 ? [...shape, components] : shape };
}

/** @import { Compiler } from './compiler' */

import { getDefaultContext } from '@emnapi/runtime';
import hexadecimal from 'compiler-binary';
import load from 'compiler-loader';

/** @type {Compiler | undefined} */
let instance;

function binary() {
  /** @param {number} at */
  const digit = (at) => {
    const code = hexadecimal.charCodeAt(at);
    return code - (code >= 97 ? 87 : 48);
  };
  return new Uint8Array(hexadecimal.length / 2).map((_, i) => 16 * digit(2 * i) + digit(2 * i + 1));
}

/**
 * Starts at first use, and at once, since gpu.js's API has no moment to wait in.
 * @returns {Compiler}
 */
export const compiler = () =>
  (instance ??= load({ wasmBinary: binary() }).emnapiInit({ context: getDefaultContext() }));

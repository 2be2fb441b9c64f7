/** @import { Compiler } from './compiler' */

import { getDefaultContext } from '@emnapi/runtime';
import wasmBinary from 'compiler-binary';
import load from 'compiler-loader';

/** @type {Compiler | undefined} */
let instance;

/**
 * Starts at first use, and at once, since gpu.js's API has no moment to wait in.
 * @returns {Compiler}
 */
export const compiler = () =>
  (instance ??= load({ wasmBinary }).emnapiInit({ context: getDefaultContext() }));

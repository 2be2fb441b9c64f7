'use strict';

// Programs pass images that have not loaded yet to kernels that do not look at them.

/** @import { Argument, Program } from './engine' */

const { sizeOfImage } = require('./images');
const { accepts } = require('./lines');

const ONE_PIXEL = { width: 1, height: 1, data: new Uint8Array(4) };
const NEVER_LOADS = { [Symbol.toStringTag]: 'ImageBitmap', width: 0, height: 0 };

/**
 * The error that reading `value` would give, if it is or holds an image with no pixels.
 * @param {unknown} value
 * @param {string} [label]
 */
function lackOfPixels(value, label = 'a value') {
  try {
    (Array.isArray(value) ? value : [value]).every((image) => sizeOfImage(image, label));
    return null;
  } catch (error) {
    return error;
  }
}

/** @param {unknown} value An image or an array of them, which the result is too. */
const blankLike = (value) => (Array.isArray(value) ? [ONE_PIXEL] : ONE_PIXEL);

/** @param {unknown} value Likewise. */
const unloadedLike = (value) => (Array.isArray(value) ? [NEVER_LOADS] : NEVER_LOADS);

/**
 * `args` with `true` in place of an array, or null if the kernel uses that array. Neither a cell
 * nor a length can be read of a boolean, so the front end is the judge.
 * @param {Program} program
 * @param {Argument[]} args
 * @param {number} index
 */
function withoutUnused(program, args, index) {
  const fewer = args.map((argument, i) => i === index || argument);
  return accepts(program, fewer) ? fewer : null;
}

/**
 * Takes the blanks that stand for unloaded images out of `args`, and throws if the kernel uses one.
 * @param {Program} program
 * @param {Argument[]} args
 * @param {unknown[]} errors What `lackOfPixels` gave for each.
 */
function withoutUnloaded(program, args, errors) {
  // A kernel that is wrong in any case gets its own error from the call.
  if (!errors.some(Boolean) || !accepts(program, args)) return args;
  let rest = args;
  for (const [i, error] of errors.entries()) {
    const fewer = error ? withoutUnused(program, rest, i) : rest;
    if (!fewer) throw error;
    rest = fewer;
  }
  return rest;
}

module.exports = { blankLike, lackOfPixels, unloadedLike, withoutUnloaded, withoutUnused };

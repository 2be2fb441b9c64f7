'use strict';

// gpu.js lets a single row or column be read with one index, and programs rely on it. That can mean
// only one element, so such arrays are read flat by a kernel that would otherwise be refused.

/** @import { Argument, Program } from './engine' */

/** @param {Argument} argument */
function isLine(argument) {
  if (typeof argument !== 'object' || Array.isArray(argument)) return false;
  const { shape } = argument.array;
  const longAxes = shape.filter((extent) => extent > 1).length;
  return argument.boundary === 'zero' && shape.length > 1 && longAxes <= 1;
}

/**
 * Printing is the cheapest way to have the front end judge a call.
 * @param {Program} program
 * @param {Argument[]} args
 */
function accepts(program, args) {
  try {
    program.listing(args, [1], 'js');
    return true;
  } catch {
    return false;
  }
}

class Lines {
  /** @type {Map<string, boolean>} */
  #needsFlat = new Map();
  #program;

  /** @param {Program} program */
  constructor(program) {
    this.#program = program;
  }

  /**
   * @param {Argument[]} args
   * @returns {Argument[]}
   */
  adapt(args) {
    if (!args.some(isLine)) return args;
    const flat = args.map((each) => (isLine(each) ? { ...Object(each), boundary: 'flat' } : each));
    const key = args.map((each) => `${Object(each).array?.shape.length} ${isLine(each)}`).join();
    if (!this.#needsFlat.has(key)) {
      this.#needsFlat.set(key, !accepts(this.#program, args) && accepts(this.#program, flat));
    }
    return this.#needsFlat.get(key) ? flat : args;
  }
}

module.exports = { Lines };

'use strict';

// All that this folder knows of the compiler and the devices. It uses nothing of Node's.

/**
 * @typedef {'float32' | 'int32' | 'uint32' | 'int16' | 'uint16' | 'int8' | 'uint8'} Storage
 * @typedef {Float32Array | Int32Array | Uint32Array | Int16Array | Uint16Array | Int8Array
 *   | Uint8Array} TypedArray
 * @typedef {'zero' | 'clamp' | 'wrap' | 'flat'} Boundary
 * @typedef {{ storage: Storage, components: number }} Element
 *
 * Shapes have their outermost axis first, and leave out a vector's components.
 * @typedef {Element & { shape: number[], data: TypedArray }} HostArray
 * @typedef {Element & { shape: number[], handle: unknown }} DeviceArray
 * @typedef {number | boolean | number[] | { array: DeviceArray, boundary: Boundary }} Argument
 */

/**
 * @typedef {object} Native
 * @property {string} name
 * @property {'glsl' | 'wgsl'} language
 * @property {string} source
 * @property {Element[]} parameters
 * @property {Element} result
 */

/**
 * @typedef {object} Source
 * @property {string} text
 * @property {string[]} helpers
 * @property {{ name: string, value: Argument }[]} constants
 * @property {Native[]} natives
 * @property {Storage} result
 * @property {'default' | 'strict' | 'fast'} math
 * @property {string[]} recorded The helpers whose results are further outputs.
 */

/**
 * A program holds its own share of the arrays that it is given.
 * @typedef {object} Program
 * @property {unknown} handle
 * @property {string[]} parameters
 * @property {(args: Argument[], shape: number[], seed?: bigint) => DeviceArray[]} run
 * @property {(args: Argument[], shape: number[], seed?: bigint) => Promise<DeviceArray[]>} runAsync
 * @property {(args: Argument[]) => string} print As JavaScript.
 * @property {() => void} release
 */

/**
 * A reduction, scan, histogram or sort, under its name in algorithms.js.
 * @typedef {object} Operation
 * @property {string} name
 * @property {DeviceArray[]} arrays
 * @property {Program} [program]
 * @property {number} [axis]
 * @property {number} [size]
 * @property {number} [low]
 * @property {number} [high]
 * @property {boolean} [descending]
 */

/**
 * Arrays never change. One that is not released is freed when it is collected.
 * @typedef {object} Device
 * @property {string} name
 * @property {string} model
 * @property {(host: HostArray) => DeviceArray} upload
 * @property {(host: HostArray) => DeviceArray} borrow May read `host` in place until released.
 * @property {(array: DeviceArray) => DeviceArray} share The same contents, released apart.
 * @property {(array: DeviceArray) => void} release
 * @property {(array: DeviceArray, destination: TypedArray) => void} read
 * @property {(array: DeviceArray) => Promise<void>} wait Until the array is computed.
 * @property {(source: Source) => Program} compile
 * @property {(operation: Operation) => DeviceArray[]} apply
 * @property {(operation: Operation) => Promise<DeviceArray[]>} applyAsync
 */

/**
 * @typedef {object} Engine
 * @property {boolean} isBrowser
 * @property {(name: string) => Device} open Gives one object for each device, or throws the reason.
 */

/** @type {Engine | undefined} */
let current;

/** @param {Engine} chosen */
function useEngine(chosen) {
  current = chosen;
}

function engine() {
  if (!current) throw new Error('Cellwise has no engine: load it through its entry module');
  return current;
}

/**
 * A kernel that needs nothing but its text.
 * @param {string} text
 * @returns {Source}
 */
function bareSource(text) {
  return {
    text,
    helpers: [],
    constants: [],
    natives: [],
    result: 'float32',
    math: 'default',
    recorded: [],
  };
}

module.exports = { bareSource, engine, useEngine };

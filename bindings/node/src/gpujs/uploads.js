'use strict';

// From the values that gpu.js accepts to the engine's arguments.

/** @import { Argument, Boundary, Device, DeviceArray, HostArray } from './engine' */

const { copyOfList, flatten, fromImages, nest } = require('./arrays');
const { isDeriving } = require('./deriving');
const { readImages } = require('./images');
const { Input } = require('./input');
const { Texture } = require('./texture');
const { lackOfPixels, unloadedLike } = require('./unloaded');

/**
 * @typedef {object} Slot An argument or a constant.
 * @property {string} label For messages.
 * @property {string} [type] As declared.
 * @property {Boundary} [boundary]
 * @property {boolean} [isDouble] Whether its kernel has double precision.
 */

/**
 * @param {unknown} value
 * @returns {boolean}
 */
function isList(value) {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);
}

/** @type {WeakSet<object>} */
const intermediateVectors = new WeakSet();

/**
 * A result as plain arrays for the next kernel, which sees its vectors as it would a texture's.
 * @param {HostArray} host
 */
function toIntermediate(host) {
  const rows = nest(host);
  if (host.components > 1) intermediateVectors.add(rows);
  return rows;
}

/**
 * Programs often declare the wrong type, so a declaration only says that the innermost rows are
 * vectors, and the value says the rest.
 * @param {any} list
 * @param {string} [type]
 */
function holdsVectors(list, type = '') {
  if (intermediateVectors.has(list)) return true;
  if (!/^Array(\dD|Texture)?\([2-4]\)$/.test(type)) return false;
  let innermost = list;
  for (let axis = 1; axis < 6 && isList(innermost[0]); axis++) innermost = innermost[0];
  return innermost.length >= 2 && innermost.length <= 4;
}

/** The arrays that one or more calls need on a device, kept until `release`. */
class Uploads {
  /**
   * The host's array is here so that it is not collected while it is borrowed.
   * @type {[Device, DeviceArray, HostArray | null][]}
   */
  #arrays = [];
  /** @type {Map<unknown, { device: Device, key: string, argument: Argument }[]>} */
  #converted = new Map();
  #scratch;
  #scratchInUse = 0;

  /**
   * @param {ArrayBuffer[]} [scratch] Memory to flatten rows into, which later calls use again. With
   *   it arrays are borrowed, not copied, so `release` must come before the user's code runs.
   */
  constructor(scratch) {
    // A derivative reads the arrays again, after the call.
    this.#scratch = isDeriving() ? undefined : scratch;
  }

  /**
   * @param {Device} device
   * @param {unknown} value
   * @param {Slot} slot
   * @returns {Argument}
   */
  argument(device, value, slot) {
    if (typeof value === 'number' || typeof value === 'boolean') return value;
    if (value instanceof Texture && value.device === device) {
      return { array: value.contents(slot.label), boundary: slot.boundary ?? value.boundary };
    }
    const key = `${slot.type} ${slot.boundary} ${slot.isDouble}`;
    const earlier = this.#converted.get(value) ?? [];
    const found = earlier.find((each) => each.device === device && each.key === key);
    if (found) return found.argument;
    const argument = this.#convert(device, value, slot);
    this.#converted.set(value, [...earlier, { device, key, argument }]);
    return argument;
  }

  /**
   * An argument that has to be an array.
   * @param {Device} device
   * @param {unknown} value
   * @param {string} label
   * @param {Omit<Slot, 'label'>} [slot]
   */
  array(device, value, label, slot) {
    const argument = this.argument(device, value, { ...slot, label });
    if (typeof argument === 'object' && 'array' in argument) return argument;
    throw new TypeError(`${label} must be an array, a texture or an image`);
  }

  release() {
    for (const [device, array] of this.#arrays.splice(0)) device.release(array);
    this.#converted.clear();
  }

  /**
   * @param {Device} device
   * @param {unknown} value
   * @param {Slot} slot
   * @returns {Argument}
   */
  #convert(device, value, { label, type, boundary, isDouble }) {
    /** @type {(host: HostArray, usual: Boundary) => Argument} */
    const send = (host, usual) => {
      const array = this.#scratch ? device.borrow(host) : device.upload(host);
      this.#arrays.push([device, array, host]);
      return { array, boundary: boundary ?? usual };
    };
    if (value instanceof Texture) {
      value.contents(label);
      return send(value.toHost(), value.boundary);
    }
    if (value instanceof Input) return send(value.toHost(label, this.#allocate, isDouble), 'flat');
    const array = device.uploadImages?.(value, label);
    if (array) {
      this.#arrays.push([device, array, null]);
      return { array, boundary: boundary ?? 'zero' };
    }
    const images = fromImages(readImages(value, label), label);
    if (images) return send(images, 'zero');
    if (!isList(value)) {
      const kind = value === null || value === undefined ? value : `of type ${typeof value}`;
      throw new TypeError(
        `${label} is ${kind}: use a number, a boolean, an array, an input, a texture or an image`,
      );
    }
    const host = flatten(value, label, this.#allocate, isDouble);
    if (!holdsVectors(value, type)) return send(host, 'zero');
    if (host.shape.length === 1) return Array.from(host.data);
    const shape = host.shape.slice(0, -1);
    return send({ ...host, shape, components: host.shape[shape.length] }, 'zero');
  }

  /** @param {number} bytes */
  #allocate = (bytes) => {
    if (!this.#scratch) return new ArrayBuffer(bytes);
    const next = this.#scratchInUse++;
    if (!(this.#scratch[next]?.byteLength >= bytes)) this.#scratch[next] = new ArrayBuffer(bytes);
    return this.#scratch[next];
  };
}

/**
 * A copy that later changes to `value` do not reach.
 * @param {unknown} given
 * @param {string} label
 * @returns {unknown}
 */
function snapshot(given, label) {
  if (lackOfPixels(given)) return unloadedLike(given);
  const value = readImages(given, label);
  if (value instanceof Texture) return value.clone();
  if (value instanceof Input) return new Input(copyOfList(value.value), value.size);
  if (value?.data?.slice) {
    return { width: value.width, height: value.height, data: copyOfList(value.data) };
  }
  if (!isList(value)) return value;
  if (value[0]?.data) return value.map((/** @type {unknown} */ image) => snapshot(image, label));
  // Each kernel rounds it to its own precision.
  const host = flatten(value, label, undefined, true);
  return nest({ ...host, data: copyOfList(host.data) });
}

module.exports = { Uploads, holdsVectors, isList, snapshot, toIntermediate };

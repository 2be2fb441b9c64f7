'use strict';

// Mode `dev` calls the function itself for each cell, so that a debugger can stop in it.

/** @import { HostArray } from './engine' */
/** @import { Settings } from './settings' */

const { flatten, fromImages, nest } = require('./arrays');
const { readImages } = require('./images');
const { Input } = require('./input');
const { languageOf } = require('./natives');
const { storageOf, zeros } = require('./storage');
const { Texture } = require('./texture');

/**
 * @param {unknown} value
 * @returns {any}
 */
function toPlain(value) {
  if (value instanceof Texture) return nest(value.toHost());
  if (value instanceof Input) return value.toArray();
  const images = fromImages(readImages(value, 'an image'), 'an image');
  return images ? nest(images) : value;
}

/**
 * @param {Function | string} fn
 * @returns {Function}
 */
function toFunction(fn) {
  return typeof fn === 'function' ? fn : new Function(`return (${fn});`)();
}

/**
 * Makes the helpers global while `body` runs. Nothing else shows them to a function without taking
 * away its closure and its breakpoints.
 * @param {Settings} settings
 * @param {object} self
 * @param {() => void} body
 */
function withHelpers({ functions, nativeFunctions }, self, body) {
  const helpers = [...functions, ...nativeFunctions].filter(
    ({ source }) => languageOf(source) === 'js',
  );
  const before = helpers.map(({ name }) => Object.getOwnPropertyDescriptor(globalThis, name));
  try {
    for (const { name, source, original } of helpers) {
      const value = toFunction(original ?? source).bind(self);
      Object.defineProperty(globalThis, name, { value, configurable: true });
    }
    body();
  } finally {
    helpers.forEach(({ name }, i) => {
      if (before[i]) Object.defineProperty(globalThis, name, before[i]);
      else Reflect.deleteProperty(globalThis, name);
    });
  }
}

/**
 * @param {Function | string} kernel
 * @param {unknown[]} values
 * @param {Settings} settings
 * @returns {HostArray}
 */
function emulate(kernel, values, settings) {
  if (settings.subKernels) throw new Error("mode 'dev' cannot run a kernel map");
  const args = values.map(toPlain);
  const arrays = args.filter((value) => typeof value === 'object');
  if (!settings.output && arrays.length !== 1) throw new Error('the kernel needs an output size');
  const shape = settings.output
    ? [...settings.output].reverse()
    : flatten(arrays[0], 'the argument').shape;
  const [width, height = 1, depth = 1] = [...shape].reverse();
  const constants = Object.entries(settings.constants ?? {}).map(([name, value]) => [
    name,
    toPlain(value),
  ]);

  /** @type {number[] | undefined} */
  let color;
  const self = {
    thread: { x: 0, y: 0, z: 0 },
    output: { x: width, y: height, z: depth },
    constants: Object.fromEntries(constants),
    color(r = 0, g = 0, b = 0, a = 1) {
      color = [r, g, b, a];
    },
  };
  const fn = toFunction(kernel);
  /** @type {ArrayLike<number>[]} */
  const cells = [];
  withHelpers(settings, self, () => {
    for (let i = 0; i < width * height * depth; i++) {
      const row = Math.floor(i / width);
      self.thread = { x: i % width, y: row % height, z: Math.floor(row / height) };
      color = settings.graphical ? [0, 0, 0, 0] : undefined;
      const returned = fn.apply(self, args);
      cells.push(color ?? (typeof returned === 'object' ? returned : [returned]));
    }
  });

  const storage = settings.graphical ? 'float32' : storageOf(settings.outputType);
  const result = zeros({ shape, storage, components: cells[0].length });
  cells.forEach((cell, i) => result.data.set(cell, i * result.components));
  return result;
}

module.exports = { emulate };

'use strict';

// Mode `dev` calls the function itself for each cell, so that a debugger can stop in it.

/** @import { HostArray } from './engine' */
/** @import { Settings } from './settings' */

const { flatten, fromImages, nest } = require('./arrays');
const { parameterNames } = require('./functions');
const { glslHelpers } = require('./glsl');
const { readImages } = require('./images');
const { Input } = require('./input');
const { languageOf } = require('./natives');
const { hasDoubles, resultStorage, zeros } = require('./storage');
const { Texture } = require('./texture');
const { lackOfPixels } = require('./unloaded');
const { holdsVectors, isList } = require('./uploads');

/** @typedef {[target: object, name: string, descriptor: PropertyDescriptor]} Definition */

/**
 * A kernel may write `.r` to `.a` after any array, even one that it has just made.
 * @type {Definition[]}
 */
const CHANNELS = [Array.prototype, Object.getPrototypeOf(Int8Array.prototype)].flatMap((target) =>
  [...'rgba'].map((name, i) => {
    /** @type {PropertyDescriptor & ThisType<number[]>} */
    const descriptor = {
      get() {
        return this[i];
      },
      set(value) {
        this[i] = value;
      },
    };
    return /** @type {Definition} */ ([target, name, descriptor]);
  }),
);

/**
 * Each read of a vector gives a copy, as in compiled code, so that a cell may change its own.
 * @param {any} list
 * @returns {unknown}
 */
function withVectors(list) {
  if (!isList(list[0])) return Array.from(list);
  if (isList(list[0][0])) return list.map(withVectors);
  return new Proxy(list.slice(), {
    get: (row, key) => (isList(row[key]) ? Array.from(row[key]) : row[key]),
  });
}

/**
 * What the function is given and, for an array, how to find its shape without its vectors.
 * @param {unknown} value
 * @param {string | undefined} type As declared.
 * @param {boolean} isDouble
 * @returns {{ plain: unknown, measure?: () => number[] }}
 */
function toPlain(value, type, isDouble) {
  const lack = lackOfPixels(value, 'an argument or a constant');
  if (lack) {
    const refuse = () => {
      throw lack;
    };
    return { plain: new Proxy({}, { get: refuse }), measure: refuse };
  }
  const host =
    value instanceof Texture || value instanceof Input
      ? value.toHost('the input', undefined, isDouble)
      : fromImages(readImages(value, 'an image'), 'an image');
  if (host) {
    const rows = nest(host);
    return { plain: host.components > 1 ? withVectors(rows) : rows, measure: () => host.shape };
  }
  if (!isList(value)) return { plain: value };
  const measure = () => flatten(value, 'the argument').shape;
  if (!holdsVectors(value, type)) return { plain: value, measure };
  const plain = withVectors(value);
  return isList(Object(value)[0]) ? { plain, measure: () => measure().slice(0, -1) } : { plain };
}

/**
 * @param {(() => number[])[]} arrays
 * @param {Settings} settings
 */
function shapeFor(arrays, { output }) {
  if (output) return [...output].reverse();
  const shape = arrays.length === 1 ? arrays[0]() : null;
  if (shape && shape.length <= 3) return shape;
  throw new Error('the kernel needs an output size');
}

/** @param {Partial<Settings>} settings */
function checkEmulable({ subKernels, boundary, accumulators, slices, planar, output }) {
  if (accumulators || slices || planar || Number(output?.length) > 3) {
    throw new Error(
      "mode 'dev' has no accumulators, slices, planar results or fourth axis: use 'reference'",
    );
  }
  if (subKernels) throw new Error("mode 'dev' cannot run a kernel map");
  if (boundary) throw new Error("mode 'dev' cannot apply a boundary: it reads as JavaScript does");
}

/**
 * @param {Function | string} fn
 * @returns {Function}
 */
function toFunction(fn) {
  return typeof fn === 'function' ? fn : new Function(`return (${fn});`)();
}

/**
 * Only as globals can a function see them and keep its closure and its breakpoints.
 * @param {Function | string} kernel
 * @param {Settings} settings
 * @param {object} self
 * @returns {Definition[]}
 */
function helpersOf(kernel, { functions, nativeFunctions }, self) {
  const own = [...functions, ...nativeFunctions].filter(
    ({ source }) => languageOf(source) === 'js',
  );
  const texts = [String(kernel), ...own.map(({ source }) => source)];
  const builtIn = glslHelpers(texts, (name) => typeof Object(globalThis)[name] === 'function');
  return [...builtIn, ...own].flatMap(({ name, source, original }) => {
    const descriptor = { value: toFunction(original ?? source).bind(self) };
    const homes = name in self ? [globalThis] : [globalThis, self];
    return homes.map((home) => /** @type {Definition} */ ([home, name, descriptor]));
  });
}

/**
 * @param {Definition[]} definitions They hold only while `body` runs.
 * @param {() => void} body
 */
function withDefined(definitions, body) {
  const before = definitions.map(([target, name]) => Object.getOwnPropertyDescriptor(target, name));
  try {
    for (const [target, name, descriptor] of definitions) {
      Object.defineProperty(target, name, { ...descriptor, configurable: true });
    }
    body();
  } finally {
    definitions.forEach(([target, name], i) => {
      if (before[i]) Object.defineProperty(target, name, before[i]);
      else Reflect.deleteProperty(target, name);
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
  const types = settings.argumentTypes;
  const names = types && !Array.isArray(types) ? parameterNames(String(kernel)) : null;
  const given = values.map((value, i) =>
    toPlain(value, types?.[names ? names[i] : i], hasDoubles(settings)),
  );
  const args = given.map(({ plain }) => plain);
  const shape = shapeFor(
    given.flatMap(({ measure }) => measure ?? []),
    settings,
  );
  const [width, height = 1, depth = 1] = [...shape].reverse();
  const constants = Object.entries(settings.constants ?? {}).map(([name, value]) => [
    name,
    toPlain(value, settings.constantTypes?.[name], hasDoubles(settings)).plain,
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
  // A constant may also be used by its bare name.
  const named = Object.entries(self.constants)
    .filter(([name]) => !(name in globalThis))
    .map(([name, value]) => /** @type {Definition} */ ([globalThis, name, { value }]));
  withDefined([...CHANNELS, ...named, ...helpersOf(kernel, settings, self)], () => {
    for (let i = 0; i < width * height * depth; i++) {
      const row = Math.floor(i / width);
      self.thread = { x: i % width, y: row % height, z: Math.floor(row / height) };
      color = settings.graphical ? [0, 0, 0, 0] : undefined;
      const returned = fn.apply(self, args);
      cells.push(color ?? (typeof returned === 'object' ? returned : [returned]));
    }
  });

  const storage = resultStorage(settings);
  const components = cells.reduce((most, cell) => Math.max(most, cell.length), 1);
  const result = zeros({ shape, storage, components });
  result.data.fill(NaN);
  cells.forEach((cell, i) => result.data.set(cell, i * components));
  return result;
}

module.exports = { checkEmulable, emulate };

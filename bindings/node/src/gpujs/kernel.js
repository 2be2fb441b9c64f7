'use strict';

/** @import { Argument, DeviceArray } from './engine' */
/** @import { Mode } from './modes' */
/** @import { Settings } from './settings' */
/** @import { Traits } from './texture' */

const { Build } = require('./build');
const { Callable } = require('./callable');
const { isDeriving, temporary } = require('./deriving');
const { checkEmulable, emulate } = require('./dev');
const { parameterNames, sourceOf, toHelperWith } = require('./functions');
const { toJson } = require('./json');
const { readPixels, readPixelsAsync } = require('./pixels');
const { Results, label } = require('./results');
const {
  COMPILED_IN,
  OLD_NAMES,
  SETTING_NAMES,
  USUAL_LOOP_LIMIT,
  defaultSettings,
  readSettings,
  writtenNames,
} = require('./settings');
const { unlessAborted } = require('./signals');
const { exportKernel } = require('./standalone');
const { INTERMEDIATE, Texture, take, takeAsync } = require('./texture');
const { Uploads, toIntermediate } = require('./uploads');

/**
 * What a kernel needs of the GPU object that made it.
 * @typedef {object} Owner
 * @property {Mode} mode
 * @property {() => Pick<Settings, 'functions'>} latest Helpers, with those added since.
 * @property {(member: unknown) => void} forget
 *
 * @typedef {(kernel: Kernel, args: unknown[], proceed: () => unknown) => unknown} Interceptor
 */

/** @type {Interceptor | null} */
let interceptor = null;

/**
 * Hands every kernel call that `body` makes to `handler`.
 * @template T
 * @param {Interceptor} handler
 * @param {() => T} body
 */
function intercept(handler, body) {
  const outer = interceptor;
  interceptor = handler;
  try {
    return body();
  } finally {
    interceptor = outer;
  }
}

/**
 * The 32 bits that stand for a seed. Seeds between 0 and 1 are common, and must differ.
 * @param {number} seed
 */
function seedWord(seed) {
  const [low, high] = new Uint32Array(Float64Array.of(seed).buffer);
  return (high ^ Math.imul(low, 0x9e3779b1)) >>> 0;
}

class Kernel extends Callable {
  #function;
  #owner;
  #settings = defaultSettings();
  #results = new Results();
  /** @type {Build | null} */
  #build = null;
  /** @type {ArrayBuffer[]} */
  #scratch = [];
  /** Frozen copies share it, so that their calls go on with one sequence. */
  #seeded = { calls: 0n };
  /**
   * Settles when every asynchronous call so far has.
   * @type {Promise<unknown>}
   */
  #queue = Promise.resolve();
  #isDestroyed = false;
  /** A kernel never moves to another device in silence. */
  fallbackReason = null;

  /**
   * @param {Function | string} source
   * @param {Record<string, unknown>} settings
   * @param {Owner} owner
   */
  constructor(source, settings, owner) {
    super();
    this.source = sourceOf(source, 'a kernel');
    this.#function = typeof source === 'function' ? source : this.source;
    this.#owner = owner;
    this.#configure(settings);
  }

  static {
    for (const name of [...SETTING_NAMES, ...OLD_NAMES.keys()]) {
      /** @type {(this: Kernel, value: unknown) => Kernel} */
      const set = function (value) {
        return this.#configure({ [name]: value });
      };
      /** @type {(this: Kernel) => unknown} */
      const get = function () {
        const value = this.#settings[/** @type {keyof Settings} */ (OLD_NAMES.get(name) ?? name)];
        return name === 'loopMaxIterations' ? (value ?? USUAL_LOOP_LIMIT) : value;
      };
      const setter = `set${name[0].toUpperCase()}${name.slice(1)}`;
      Object.defineProperty(this.prototype, name, { get, set, configurable: true });
      Object.defineProperty(this.prototype, setter, {
        value: set,
        configurable: true,
        writable: true,
      });
    }
  }

  /** gpu.js keeps the callable and the kernel apart. */
  get kernel() {
    return this;
  }

  get argumentNames() {
    return this.#currentBuild().program.parameters;
  }

  get built() {
    return this.#build !== null;
  }

  /** The name of the device that the kernel runs on. */
  get device() {
    return (this.#build ?? this.#owner.mode).device?.name ?? null;
  }

  /**
   * @param {unknown} source
   * @param {object} [settings]
   */
  addFunction(source, settings) {
    const helper = toHelperWith(source, settings);
    return this.#configure({ functions: [...this.#settings.functions, helper] });
  }

  /**
   * @param {string} name
   * @param {unknown} source
   */
  addNativeFunction(name, source) {
    return this.#configure({
      nativeFunctions: [...this.#settings.nativeFunctions, { name, source }],
    });
  }

  /** @param {unknown} subKernel `{ name, source, property }` */
  addSubKernel(subKernel) {
    return this.#configure({ subKernels: [...(this.#settings.subKernels ?? []), subKernel] });
  }

  /**
   * @param {unknown[]} args
   * @returns {any}
   */
  run(...args) {
    if (isDeriving()) {
      const textures = this.#launch(args, INTERMEDIATE).map(temporary);
      return label(textures, this.#settings, this.#written(this.#settings));
    }
    const proceed = () =>
      this.isAsync ? this.#callAsync(args) : this.#deliver(this.#compute(args));
    return interceptor ? interceptor(this, args, proceed) : proceed();
  }

  /** @param {unknown[]} args */
  async exec(...args) {
    return this.run(...args);
  }

  /**
   * Compiles ahead of the first call, by making one.
   * @param {unknown[]} args
   */
  build(...args) {
    if (!this.#owner.mode.device) return;
    if (args.length < this.#currentBuild().program.parameters.length) return;
    if (this.#currentBuild().device.opening) return;
    const seededCalls = this.#seeded.calls;
    for (const texture of this.#launch(args)) texture.delete();
    this.#seeded.calls = seededCalls;
  }

  getPixels(flip = false) {
    if (!this.#owner.mode.isAsync) return readPixels(this.#results.picture, Boolean(flip));
    return this.#enqueue(Promise.resolve(), () =>
      readPixelsAsync(this.#results.picture, Boolean(flip)),
    );
  }

  toJSON() {
    return toJson(this.source, this.#allSettings());
  }

  /** @param {unknown[]} args */
  toString(...args) {
    const { randomSeed } = this.#settings;
    const kernel = {
      text: this.source,
      settings: this.#allSettings(),
      mode: this.#owner.mode,
      seed: randomSeed === null ? null : seedWord(randomSeed),
      shapeFor: (/** @type {Argument[]} */ converted) => this.#shapeFor(converted),
    };
    return exportKernel(kernel, args);
  }

  /**
   * The kernel as the compiler prints it for these arguments.
   * @param {string} form
   * @param {unknown[]} values
   */
  listing(form, ...values) {
    const build = this.#currentBuild();
    const uploads = new Uploads();
    try {
      const args = build.arguments(values, this.#settings, uploads);
      return build.program.listing(args, this.#shapeFor(args), form);
    } finally {
      uploads.release();
    }
  }

  destroy() {
    this.#isDestroyed = true;
    this.#discardBuild();
    this.#results.release();
    this.#scratch = [];
    this.#owner.forget(this);
  }

  /** @internal */
  get isAsync() {
    return this.#settings.asyncMode || this.#owner.mode.isAsync;
  }

  /**
   * @internal
   * @param {Owner} owner
   */
  checkForPipeline(owner) {
    if (owner !== this.#owner)
      throw new Error('a pipeline can only call kernels of its own GPU instance');
    if (this.#settings.graphical) throw new Error('a pipeline cannot call graphical kernels');
    if (this.#settings.subKernels) throw new Error('a pipeline cannot call kernel maps');
    if (this.#written(this.#settings).length > 0) {
      throw new Error(
        'a pipeline cannot call a kernel with accumulators or slices: use combineKernels',
      );
    }
  }

  /**
   * The settings as they are now, and a way to a kernel that keeps them.
   * @internal
   */
  freeze() {
    const settings = this.#allSettings();
    settings.constants &&= { ...settings.constants };
    settings.output &&= [...settings.output];
    const seeded = this.#seeded;
    const copy = () => {
      const kernel = new Kernel(this.#function, {}, this.#owner);
      kernel.#settings = settings;
      kernel.#seeded = seeded;
      return kernel;
    };
    return { settings, copy };
  }

  /**
   * A call inside a combination. Its results are new ones, whatever the settings say.
   * @internal
   * @param {unknown[]} args
   * @param {Texture[] | null} made Gains the new textures. Without it, results are plain arrays.
   */
  callCombined(args, made) {
    if (this.#settings.graphical) return this.#deliver(this.#compute(args));
    const results = this.#compute(args, INTERMEDIATE).map((output) => {
      if (!made || !(output instanceof Texture)) return toIntermediate(take(output));
      made.push(output);
      return output;
    });
    return label(results, this.#settings, this.#written(this.#settings));
  }

  /**
   * Takes the arguments at once, and computes off the main thread.
   * @internal
   * @param {unknown[]} values
   * @param {Uploads} uploads
   * @param {Traits} [traits]
   */
  async launchAsync(values, uploads, traits) {
    const signal = this.#settings.signal ?? undefined;
    signal?.throwIfAborted();
    const build = this.#currentBuild();
    const args = build.arguments(values, this.#settings, uploads);
    const running = build.program.runAsync(args, this.#shapeFor(args), this.#nextSeed(), signal);
    return this.#toTextures(build, await unlessAborted(running, signal), traits);
  }

  /**
   * @internal
   * @param {unknown[]} args
   */
  emulate(args) {
    this.#checkCall(args);
    return emulate(this.#function, args, this.#allSettings());
  }

  /** @param {Record<string, unknown>} given */
  #configure(given) {
    const changes = readSettings(given);
    if (!this.#owner.mode.device) checkEmulable(changes);
    Object.assign(this.#settings, changes);
    if ('randomSeed' in changes) this.#seeded = { calls: 0n };
    if (COMPILED_IN.some((name) => name in changes)) this.#discardBuild();
    return this;
  }

  /** @returns {Settings} */
  #allSettings() {
    const helpers = [...this.#owner.latest().functions, ...this.#settings.functions];
    // The kernel holds copies of the helpers that were there before it, and its own win.
    const byName = new Map(helpers.map((helper) => [helper.name, helper]));
    return { ...this.#settings, functions: [...byName.values()] };
  }

  #discardBuild() {
    this.#build?.program.release();
    this.#build = null;
  }

  #currentBuild() {
    this.#checkCall([]);
    if (!this.#build?.hasConstantsOf(this.#settings)) this.#discardBuild();
    if (!this.#build) {
      this.#build = new Build(this.source, this.#allSettings(), this.#owner.mode);
      if (this.#settings.debug) console.log(`Kernel on ${this.device}:\n${this.source}`);
    }
    return this.#build;
  }

  /** @param {unknown[]} args */
  #checkCall(args) {
    const { graphical, output } = this.#settings;
    if (this.#isDestroyed) throw new Error('the kernel has been destroyed');
    if (graphical && output && output.length !== 2) {
      throw new Error('Output must have 2 dimensions on graphical mode');
    }
    if (graphical && writtenNames(this.#settings).length > 0) {
      throw new Error('a graphical kernel cannot have accumulators or slices');
    }
    if (this.#overwrites && args.some((value) => this.#results.willOverwrite(value))) {
      throw new Error(
        "a kernel cannot read the result that it is about to overwrite: set 'immutable', or pass a clone",
      );
    }
  }

  get #overwrites() {
    return this.#settings.pipeline && !this.#settings.immutable && !this.isAsync;
  }

  /**
   * The arguments that are written, in the order of the outputs that give them back.
   * @param {Settings} settings
   */
  #written(settings) {
    const names = writtenNames(settings);
    return names.length > 1
      ? parameterNames(this.source).filter((name) => names.includes(name))
      : names;
  }

  /** @param {Argument[]} args */
  #shapeFor(args) {
    if (this.#settings.output) return [...this.#settings.output].reverse();
    if (this.#settings.slices) return null;
    const accumulators = this.#written(this.#settings);
    const isRead = (/** @type {number} */ i) =>
      accumulators.length === 0 || !accumulators.includes(this.argumentNames[i]);
    const shapes = args.flatMap((each, i) =>
      typeof each === 'object' && 'array' in each && isRead(i) ? [each.array.shape] : [],
    );
    if (shapes.length === 1) return shapes[0];
    throw new Error(
      'the kernel needs an output size: call setOutput, or pass exactly one array to read',
    );
  }

  /** Each call draws other numbers, and the same seed gives the same sequence of calls. */
  #nextSeed() {
    const { randomSeed } = this.#settings;
    if (randomSeed === null) return undefined;
    return (this.#seeded.calls++ << 32n) | BigInt(seedWord(randomSeed));
  }

  /**
   * @param {Build} build
   * @param {DeviceArray[]} arrays
   * @param {Traits} [traits]
   */
  #toTextures({ device }, arrays, traits) {
    const { precision, optimizeFloatMemory } = this.#settings;
    const single = optimizeFloatMemory ? 'MemoryOptimizedNumberTexture' : 'ArrayTexture(1)';
    const scalarType = precision === 'unsigned' ? 'NumberTexture' : single;
    const isAsync = this.#owner.mode.hasAsyncTextures;
    return arrays.map((array) => new Texture(device, array, { scalarType, isAsync, ...traits }));
  }

  /**
   * @param {unknown[]} values
   * @param {Traits} [traits]
   */
  #launch(values, traits) {
    this.#checkCall(values);
    const build = this.#currentBuild();
    const uploads = new Uploads(this.#scratch);
    try {
      const args = build.arguments(values, this.#settings, uploads);
      return this.#toTextures(
        build,
        build.program.run(args, this.#shapeFor(args), this.#nextSeed()),
        traits,
      );
    } finally {
      uploads.release();
    }
  }

  /**
   * @param {unknown[]} args
   * @param {Traits} [traits]
   */
  #compute(args, traits) {
    return this.#owner.mode.device ? this.#launch(args, traits) : [this.emulate(args)];
  }

  /** @param {import('./results').Output[]} outputs */
  #deliver(outputs, settings = this.#settings) {
    const asTextures = settings.pipeline && this.#owner.mode.hasTextures;
    const results = this.#results.deliver(outputs, settings, asTextures, this.#overwrites);
    return results && label(results, settings, this.#written(settings));
  }

  /** @param {unknown[]} args */
  async #callAsync(args) {
    if (!this.#owner.mode.device) return this.#deliver([this.emulate(args)]);
    const settings = { ...this.#settings };
    const uploads = new Uploads();
    const computed = this.launchAsync(args, uploads).then(async (textures) => {
      const [first] = textures;
      if (settings.graphical) await first.device.wait(first.contents());
      const stays = settings.graphical || (settings.pipeline && this.#owner.mode.hasTextures);
      return stays ? textures : Promise.all(textures.map(takeAsync));
    });
    uploads.release();
    const delivered = this.#enqueue(unlessAborted(computed, settings.signal), (outputs) => {
      settings.signal?.throwIfAborted();
      return this.#deliver(outputs, settings);
    });
    return unlessAborted(delivered, settings.signal);
  }

  /**
   * Calls end in the order that they were made, so the last one's picture is the one that stays.
   * @template T, U
   * @param {Promise<T>} work
   * @param {(value: T) => U} finish
   */
  #enqueue(work, finish) {
    const done = Promise.allSettled([this.#queue, work]).then(async () => finish(await work));
    this.#queue = done.then(
      () => {},
      () => {},
    );
    return done;
  }
}

module.exports = { Kernel, intercept };

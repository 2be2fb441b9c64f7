/** @import { ArrayFunction, Derivatives, Device, DeviceArray, HostArray, Program, Source, TypedArray } from '../../bindings/node/src/gpujs/engine' */
/** @import { Canvas, Driver } from '../runtime/plan' */
/** @import { PictureShaders } from './compiler' */

import { copyOfList } from '../../bindings/node/src/gpujs/arrays.js';
import { bytesOf, productOf } from '../runtime/memory.js';
import { present } from '../runtime/present.js';
import { WasmDriver } from '../runtime/wasm.js';
import { WebGlDriver } from '../runtime/webgl.js';
import { FragmentShader } from './fragment_shader.js';
import { uploadImages } from './images.js';
import { Port } from './port.js';
import { Users } from './users.js';
import { compiler } from './webassembly.js';

/**
 * The compiler and a driver, as the gpu.js layer wants them.
 * @implements {Device}
 */
export class PageDevice {
  name = 'webgpu';
  /** @type {Promise<void> | undefined} */
  opening;
  /** @type {PictureShaders | undefined} */
  #shaders;
  #users;
  #hasFailed = false;
  /**
   * The canvases that have got a picture.
   * @type {WeakMap<Canvas, { wasConnected: boolean }>}
   */
  shownOn = new WeakMap();

  /**
   * @param {Driver | Promise<Driver>} driver Nothing can be waited for on one that comes late.
   * @param {unknown} [context]
   * @param {() => void} [whenUnused] Called when no GPU object, array or shader is left.
   */
  constructor(driver, context = { device: 'webgpu' }, whenUnused = () => {}) {
    this.#users = new Users(whenUnused);
    this.context = context;
    this.canWait = !(driver instanceof Promise);
    if (driver instanceof Promise) {
      this.port = new Port();
      this.opening = this.#connect(driver);
      // Each call reports a failure to open.
      this.opening.catch(() => {
        this.#hasFailed = true;
        this.port.giveUp();
      });
    } else {
      this.port = new Port(driver);
      this.name = driver.name;
    }
    this.handle = compiler().open(this.name, this.port);
  }

  get isLost() {
    return this.opening ? this.#hasFailed : Boolean(this.port.driver.isLost);
  }

  retain() {
    return this.#users.retain();
  }

  get shaders() {
    return (this.#shaders ??= compiler().pictureShaders(this.handle));
  }

  /**
   * An array with no contents yet, and where they go.
   * @param {Omit<HostArray, 'data'>} form
   */
  allocate(form) {
    const array = this.#counted(compiler().allocate(this.handle, form.shape, form));
    const memory = compiler().memoryOf(array.handle);
    this.port.whenOpen(() => this.port.renew(memory));
    return { array, memory };
  }

  /** @param {HostArray} host */
  upload(host) {
    const needed = productOf(host.shape) * host.components;
    if (host.data.length !== needed) {
      const lack = `needs ${needed} elements, but the data holds ${host.data.length}`;
      throw new Error(`the shape [${host.shape.join(', ')}] ${lack}`);
    }
    const { array, memory } = this.allocate(host);
    const data = this.opening ? copyOfList(host.data) : host.data;
    // An empty array is bound like any other, so it needs contents of its type.
    const blank = () => (host.storage === 'float32' ? new Float32Array(1) : new Int32Array(1));
    this.port.whenOpen((driver) => driver.write(memory, needed > 0 ? data : blank()));
    return array;
  }

  borrow = this.upload;
  /** @type {Device['share']} */
  share = (array) => this.#counted(compiler().share(array.handle));
  /** @type {Device['release']} */
  release = (array) => {
    compiler().release(array.handle);
    this.#users.remove(Object(array.handle));
  };

  /**
   * @param {unknown} value
   * @param {string} label
   * @returns {DeviceArray | null}
   */
  uploadImages(value, label) {
    return uploadImages(this, value, label);
  }

  /**
   * Throws the fault, if any, that spoilt the array.
   * @param {DeviceArray} array
   */
  checkedMemory({ handle }) {
    compiler().checkFaults(handle);
    return compiler().memoryOf(handle);
  }

  /**
   * @param {DeviceArray} array
   * @param {TypedArray} destination
   */
  read(array, destination) {
    const { driver } = this.port;
    const memory = this.checkedMemory(array);
    const bytes = destination.byteLength;
    if (driver instanceof WasmDriver) bytesOf(destination).set(driver.peek(memory, bytes));
    else fill(destination, driver.read(memory, bytes));
  }

  /**
   * @param {DeviceArray} array
   * @param {TypedArray} destination
   */
  async readAsync(array, destination) {
    await this.opening;
    // Its results have been computed by the time that a caller has them.
    if (this.port.driver instanceof WasmDriver) return this.read(array, destination);
    const reading = this.port.driver.readAsync(
      compiler().memoryOf(array.handle),
      destination.byteLength,
    );
    const [contents] = await Promise.all([reading, this.#checkFaults(array)]);
    fill(destination, contents);
  }

  /** @param {DeviceArray} array */
  async wait(array) {
    await this.opening;
    await Promise.all([
      this.port.driver.wait(compiler().memoryOf(array.handle)),
      this.#checkFaults(array),
    ]);
  }

  /**
   * @param {Source} source
   * @returns {Program}
   */
  compile(source) {
    const handle = compiler().compile(this.handle, source);
    return {
      handle,
      parameters: compiler().parameters(handle),
      run: (args, shape, seed) => this.#now(() => compiler().run(handle, args, shape, seed)),
      runAsync: async (args, shape, seed, signal) =>
        this.#soon(compiler().deferRun(handle, args, shape, seed), signal),
      listing: (args, shape, form) => compiler().listing(handle, args, shape, form),
      release: () => compiler().release(handle),
    };
  }

  /** @type {Device['apply']} */
  apply = (operation) => this.#now(() => compiler().apply(operation));
  /** @type {Device['applyAsync']} */
  applyAsync = async (operation, signal) => this.#soon(compiler().deferApply(operation), signal);

  /** @type {Derivatives} */
  derivatives = {
    valueAndGrad: (fn, arrays) =>
      compiler().valueAndGrad(this.#counting(fn), arrays).map(this.#countedAll),
    jvp: (fn, ...lists) =>
      compiler()
        .jvp(this.#counting(fn), ...lists)
        .map(this.#countedAll),
    vjp: (fn, arrays) => {
      const [results, pullback] = compiler().vjp(this.#counting(fn), arrays);
      this.#users.add(Object(pullback));
      return [this.#countedAll(results), pullback];
    },
    pull: (pullback, cotangents) => this.#countedAll(compiler().pull(pullback, cotangents)),
    release: (handle) => this.release(/** @type {DeviceArray} */ ({ handle })),
    withDerivative: (fn, backward, arrays) =>
      this.#countedAll(
        compiler().withDerivative(this.#counting(fn), this.#counting(backward), arrays),
      ),
  };

  /**
   * @param {DeviceArray} colors
   * @param {Canvas} canvas
   */
  present(colors, canvas) {
    const { driver } = this.port;
    const [height, width] = colors.shape;
    const shader = driver instanceof WebGlDriver ? this.shaders.present : '';
    present(
      driver,
      { memory: this.checkedMemory(colors), width, height, isTopFirst: false, shader },
      canvas,
    );
    this.shownOn.set(canvas, { wasConnected: 'isConnected' in canvas && canvas.isConnected });
  }

  /**
   * @param {string} source
   * @returns {FragmentShader | null}
   */
  link(source) {
    const driver = this.canWait && this.port.driver;
    return driver instanceof WebGlDriver ? new FragmentShader(this, driver, source) : null;
  }

  /** @param {Promise<Driver>} coming */
  async #connect(coming) {
    const letGo = this.retain();
    const driver = await coming;
    this.name = driver.name;
    await this.port.connect(driver, () => compiler().describe(this.handle));
    this.opening = undefined;
    letGo();
  }

  /** @param {DeviceArray} array */
  #counted(array) {
    this.#users.add(Object(array.handle));
    return array;
  }

  /** @param {DeviceArray[]} arrays */
  #countedAll = (arrays) => arrays.map((array) => this.#counted(array));

  /**
   * @param {ArrayFunction} fn
   * @returns {ArrayFunction}
   */
  #counting(fn) {
    return (...lists) => {
      const results = fn(...lists.map(this.#countedAll));
      for (const each of results) if (each) this.#users.remove(Object(each.handle));
      return results;
    };
  }

  /** @param {() => DeviceArray[]} job */
  #now(job) {
    if (this.opening) throw new Error('WebGPU has not opened: await a call or a texture first');
    return this.#countedAll(job());
  }

  /**
   * @param {() => DeviceArray[]} job
   * @param {AbortSignal} [signal]
   */
  async #soon(job, signal) {
    const letGo = this.retain();
    let arrays;
    try {
      if (this.opening) await this.opening;
      arrays = this.port.inBackground(() => this.#now(job), signal);
    } finally {
      letGo();
    }
    const { driver } = this.port;
    if (!(driver instanceof WasmDriver)) return arrays;
    // A synchronous call cannot wait for workers, so it must not get hold of unfinished arrays.
    try {
      for (const { handle } of arrays) await driver.wait(compiler().memoryOf(handle));
      return arrays;
    } catch (error) {
      arrays.forEach(this.release);
      throw error;
    }
  }

  /** @param {DeviceArray} array */
  #checkFaults({ handle }) {
    return this.port.withRecords(compiler().faultRecords(handle), () =>
      compiler().checkFaults(handle),
    );
  }
}

/**
 * @param {TypedArray} destination
 * @param {ArrayBuffer} contents
 */
function fill(destination, contents) {
  bytesOf(destination).set(new Uint8Array(contents, 0, destination.byteLength));
}

/** @import { Driver, Executable, Launch, Memory } from '../runtime/plan' */

import { memoryFor } from '../runtime/memory.js';
import { WasmDriver } from '../runtime/wasm.js';
import { WebGlDriver } from '../runtime/webgl.js';
import { UNKNOWN_LIMITS, limitsOf } from './limits.js';

const RECORD_BYTES = 16;

/** A driver as compiler/page_backend.cpp calls it. The driver may come late, as WebGPU's does. */
export class Port {
  /** @type {Driver | undefined} */
  #driver;
  /** @type {((driver: Driver) => unknown)[] | null} */
  #backlog = [];
  /** @type {Map<Memory, ArrayBuffer>} */
  #records = new Map();
  /** @type {WeakMap<Memory, Error>} */
  #spoilt = new WeakMap();
  /** @type {Pick<Launch, 'isAsync' | 'signal'>} */
  #manner = {};

  /** @param {Driver} [driver] */
  constructor(driver) {
    this.#driver = driver;
    if (driver) this.#backlog = null;
  }

  get driver() {
    if (this.#driver) return this.#driver;
    throw new Error('WebGPU has not opened: only calls that give a promise can be made');
  }

  /**
   * Does what was put off, in order.
   * @param {Driver} driver
   * @param {() => void} first
   */
  async connect(driver, first) {
    this.#driver = driver;
    first();
    for (const work of this.#backlog ?? []) await work(driver);
    this.#backlog = null;
  }

  /** No driver will come, so nothing more is put off. */
  giveUp() {
    this.#backlog = null;
  }

  /** @param {(driver: Driver) => unknown} work */
  whenOpen(work) {
    if (this.#backlog) this.#backlog.push(work);
    else if (this.#driver) work(this.#driver);
  }

  /**
   * Marks the launches that `job` makes as asynchronous.
   * @template T
   * @param {() => T} job
   * @param {AbortSignal} [signal]
   */
  inBackground(job, signal) {
    this.#manner = { isAsync: true, signal };
    try {
      return job();
    } finally {
      this.#manner = {};
    }
  }

  /**
   * Runs `check` once it can read these fault records without waiting.
   * @param {Memory[]} records
   * @param {() => void} check
   */
  async withRecords(records, check) {
    const contents = await Promise.all(
      records.map((each) => this.driver.readAsync(each, RECORD_BYTES)),
    );
    this.#records = new Map(records.map((each, i) => [each, contents[i]]));
    try {
      check();
    } finally {
      this.#records.clear();
    }
  }

  /**
   * Work that was put off has failed to fill this memory, so a launch that reads it throws.
   * @param {Memory} memory
   * @param {Error} error
   */
  spoil(memory, error) {
    this.#spoilt.set(memory, error);
  }

  /** @param {Memory} memory The pool has given it to another array. */
  renew(memory) {
    this.#spoilt.delete(memory);
  }

  limits() {
    return this.#driver ? (this.#driver.limits ?? limitsOf(this.#driver)) : UNKNOWN_LIMITS;
  }

  /** @param {number} bytes */
  allocate(bytes) {
    const memory = {
      ...memoryFor(bytes),
      free: () => this.whenOpen((driver) => driver.free(memory)),
    };
    // The compiler has ways to need less memory, if it hears of a lack in time.
    if (this.#driver instanceof WasmDriver) this.#driver.reserve(memory);
    return memory;
  }

  /**
   * @param {Memory} memory
   * @param {number[]} bytes
   * @param {boolean} [areFloats] WebGL keeps those in another kind of texture.
   */
  write(memory, bytes, areFloats) {
    this.renew(memory);
    const data = Uint8Array.from(bytes);
    this.driver.write(memory, areFloats ? new Float32Array(data.buffer) : data);
  }

  /** @type {Driver['copy']} */
  copy(to, from, bytes) {
    this.renew(to);
    this.driver.copy(to, from, bytes);
  }

  /**
   * @param {Memory} memory
   * @param {number} bytes
   */
  read(memory, bytes) {
    return [
      ...new Uint8Array(this.#records.get(memory) ?? this.driver.read(memory, bytes), 0, bytes),
    ];
  }

  /** @param {string} plan */
  compile(plan) {
    return this.driver.compile(JSON.parse(plan));
  }

  /**
   * @param {Executable} executable
   * @param {(Memory | null)[]} inputs
   * @param {Memory[]} outputs
   * @param {(Memory | null)[]} faults
   * @param {number[]} words
   * @param {[number, number]} slices
   */
  launch(executable, inputs, outputs, faults, words, ...slices) {
    const error = inputs.map((input) => input && this.#spoilt.get(input)).find(Boolean);
    if (error) throw error;
    for (const output of outputs) this.renew(output);
    executable.launch({ inputs, outputs, faults, words, slices, ...this.#manner });
  }

  /**
   * @param {Executable} executable
   * @param {number[]} words
   */
  countSlices(executable, words) {
    return executable.countSlices(words);
  }

  /** Ends a submission. WebGPU's driver does that after every dispatch. */
  flush() {
    if (this.driver instanceof WebGlDriver) this.driver.gl.flush();
  }

  /** Waits for WebGL by reading a pixel, since a browser's `gl.finish` need not wait. */
  finish() {
    const { driver } = this;
    if (driver.finish) return driver.finish();
    if (!(driver instanceof WebGlDriver)) throw new Error('a page can time only WebGL');
    driver.guard(() => {
      const pixel = driver.scratch('fence', 'bytes', { width: 1, height: 1 });
      driver.painter.read(pixel, new ArrayBuffer(4));
    });
  }
}

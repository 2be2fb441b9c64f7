'use strict';

// Reductions, scans, histograms, sorting and Fourier transforms, which gpu.js does not have.

/** @import { DeviceArray, HostArray, Operation } from './engine' */
/** @import { Mode } from './modes' */
/** @import { Slot } from './uploads' */

const { nest } = require('./arrays');
const { isDeriving, temporary } = require('./deriving');
const { isCode, sourceOf } = require('./functions');
const { checkOptions } = require('./options');
const { checkSignal, unlessAborted } = require('./signals');
const { Texture, take, takeAsync } = require('./texture');
const { Uploads } = require('./uploads');
const { bareSource } = require('./utility');
const { isTooWide, planWidening, reduceInDoubles } = require('./wide_results');

/**
 * @typedef {object} Options
 * @property {boolean} [pipeline] Leaves the results on the device.
 * @property {AbortSignal} [signal] Cancels an asynchronous call.
 * @property {number} [axis]
 * @property {boolean} [descending]
 *
 * @typedef {Options & { axes?: number[], precision?: string }} FftOptions
 *
 * @typedef {Omit<Operation, 'arrays' | 'program'> & { inputs: unknown[], fn?: unknown, slot?: Omit<Slot, 'label'> }} Request
 */

/**
 * @param {string} name
 * @param {unknown} options
 * @param {string[]} [own] Those that the operation takes besides `pipeline` and `signal`.
 */
function checkAlgorithm(name, options = {}, own = []) {
  checkOptions(name, options, [...own, 'pipeline', 'signal']);
}

/** @param {Options} [options] */
const staysOnDevice = (options) => options?.pipeline || isDeriving();

/**
 * @param {unknown} value
 * @param {string} label
 */
function checkWhole(value, label) {
  if (value === (Number(value) | 0)) return value;
  throw new TypeError(`${label} must be a whole number of 32 bits, not ${value}`);
}

class Algorithms {
  #mode;

  /** @param {Mode} mode */
  constructor(mode) {
    this.#mode = mode;
  }

  /**
   * @param {unknown} array
   * @param {Options} [options]
   */
  sum(array, options) {
    return this.#reduce({ name: 'sum', inputs: [array] }, options);
  }

  /**
   * @param {unknown} array
   * @param {Options} [options]
   */
  min(array, options) {
    return this.#reduce({ name: 'min', inputs: [array] }, options);
  }

  /**
   * @param {unknown} array
   * @param {Options} [options]
   */
  max(array, options) {
    return this.#reduce({ name: 'max', inputs: [array] }, options);
  }

  /**
   * @param {unknown} array
   * @param {Options} [options]
   */
  argmin(array, options) {
    return this.#reduce({ name: 'argmin', inputs: [array] }, options);
  }

  /**
   * @param {unknown} array
   * @param {Options} [options]
   */
  argmax(array, options) {
    return this.#reduce({ name: 'argmax', inputs: [array] }, options);
  }

  /**
   * @param {unknown} array
   * @param {unknown} combine
   * @param {Options} [options]
   */
  reduce(array, combine, options) {
    sourceOf(combine, "reduce's second argument");
    return this.#reduce({ name: 'reduce', inputs: [array], fn: combine }, options);
  }

  /**
   * @param {unknown} array
   * @param {Options & { exclusive?: boolean, backward?: boolean, combine?: unknown }} [options]
   */
  scan(array, options) {
    if (options?.axis !== undefined) {
      checkAlgorithm('scan along an axis', options, ['axis', 'backward', 'combine']);
      const { axis, backward, combine } = options;
      const numbers = [checkWhole(axis, 'axis')];
      return this.#apply(
        { name: 'scanAlong', inputs: [array], numbers, backward, fn: combine },
        options,
      );
    }
    checkAlgorithm('scan', options, ['exclusive', 'axis']);
    const name = options?.exclusive ? 'exclusiveScan' : 'inclusiveScan';
    return this.#apply({ name, inputs: [array] }, options);
  }

  /**
   * @param {unknown} values
   * @param {unknown} keep A function of one element, or an array that is not zero where to keep.
   * @param {Options} [options]
   */
  compact(values, keep, options) {
    checkAlgorithm('compact', options);
    const given = isCode(keep) ? { inputs: [values], fn: keep } : { inputs: [values, keep] };
    return this.#apply({ name: 'compact', ...given }, options, (kept, count) =>
      staysOnDevice(options) ? { values: kept, count } : kept.slice(0, count[0]),
    );
  }

  /**
   * @param {unknown} values
   * @param {Options & { bins: number, low: number, high: number }} options
   */
  histogram(values, options) {
    checkAlgorithm('histogram', options, ['bins', 'low', 'high']);
    const { bins, low, high } = options ?? {};
    if (typeof low !== 'number' || typeof high !== 'number') {
      throw new TypeError('histogram needs the options bins, low and high');
    }
    const size = checkWhole(bins, 'bins');
    return this.#apply({ name: 'histogram', inputs: [values], size, low, high }, options);
  }

  /**
   * @param {unknown} indices
   * @param {number} bins
   * @param {Options} [options]
   */
  bincount(indices, bins, options) {
    checkAlgorithm('bincount', options);
    return this.#apply(
      { name: 'bincount', inputs: [indices], size: checkWhole(bins, 'bins') },
      options,
    );
  }

  /**
   * @param {unknown} indices
   * @param {unknown} values
   * @param {number} size
   * @param {Options} [options]
   */
  scatterAdd(indices, values, size, options) {
    checkAlgorithm('scatterAdd', options);
    return this.#apply(
      { name: 'scatterAdd', inputs: [indices, values], size: checkWhole(size, 'size') },
      options,
    );
  }

  /**
   * @param {unknown} keys
   * @param {Options} [options]
   */
  sort(keys, options) {
    checkAlgorithm('sort', options, ['descending']);
    return this.#apply({ name: 'sort', inputs: [keys] }, options);
  }

  /**
   * @param {unknown} keys
   * @param {unknown} values
   * @param {Options} [options]
   */
  sortBy(keys, values, options) {
    checkAlgorithm('sortBy', options, ['descending']);
    return this.#apply({ name: 'sortBy', inputs: [keys, values] }, options, (sorted, moved) => ({
      keys: sorted,
      values: moved,
    }));
  }

  /**
   * @param {unknown} keys
   * @param {Options} [options]
   */
  argsort(keys, options) {
    checkAlgorithm('argsort', options, ['descending']);
    return this.#apply({ name: 'argsort', inputs: [keys] }, options);
  }

  /**
   * @param {unknown} array
   * @param {FftOptions} [options]
   */
  fft(array, options) {
    return this.#transform({ name: 'fft', inputs: [array] }, options);
  }

  /**
   * @param {unknown} array
   * @param {FftOptions} [options]
   */
  ifft(array, options) {
    return this.#transform({ name: 'ifft', inputs: [array] }, options);
  }

  /**
   * @param {unknown} array
   * @param {FftOptions} [options]
   */
  rfft(array, options) {
    return this.#transform({ name: 'rfft', inputs: [array] }, options);
  }

  /**
   * @param {unknown} array
   * @param {number} length
   * @param {FftOptions} [options]
   */
  irfft(array, length, options) {
    return this.#transform(
      { name: 'irfft', inputs: [array], size: checkWhole(length, 'length') },
      options,
    );
  }

  /**
   * @param {Request} request
   * @param {FftOptions} [options]
   */
  #transform(request, options = {}) {
    checkAlgorithm(request.name, options, ['axes', 'precision']);
    const numbers = [options.axes ?? []].flat().map((axis) => checkWhole(axis, 'an axis'));
    const [input] = request.inputs;
    const isFlat =
      (Array.isArray(input) || ArrayBuffer.isView(input)) && typeof Object(input)[0] === 'number';
    if (isFlat && request.name !== 'rfft')
      throw new TypeError(`${request.name} takes pairs [re, im]; for real numbers, use rfft`);
    const slot = {
      type: request.name === 'rfft' ? undefined : 'Array(2)',
      isDouble: options.precision === 'double',
    };
    return this.#apply({ ...request, numbers, slot }, options);
  }

  /**
   * @param {Request} request
   * @param {Options} [options]
   */
  #reduce(request, options = {}) {
    checkAlgorithm(request.name, options, ['axis']);
    const { axis } = options;
    if (axis !== undefined)
      return this.#apply({ ...request, axis: checkWhole(axis, 'axis') }, options);
    return this.#apply(request, options, (result) => (staysOnDevice(options) ? result : result[0]));
  }

  /**
   * @param {Request} request
   * @param {Options} [options]
   * @param {(...results: any[]) => unknown} [finish]
   */
  #apply(request, options = {}, finish = (result) => result) {
    const { descending, signal } = options;
    const pipeline = staysOnDevice(options);
    if (signal) checkSignal(signal);
    const device = this.#mode.deviceFor();
    /** @param {DeviceArray[]} arrays */
    const toTextures = (arrays) =>
      arrays.map((array) => new Texture(device, array, { isAsync: this.#mode.hasAsyncTextures }));
    const asked = { ...request, descending };
    if (!this.#mode.isAsync || isDeriving()) {
      // A result may be the argument itself, so one that outlives this call cannot borrow.
      const job = this.#submit(asked, device.apply, !pipeline, pipeline ? undefined : []);
      const textures = toTextures(job.results);
      if (pipeline) return finish(...textures.map(temporary));
      try {
        return finish(...job.widen(textures.map(take)).map(nest));
      } catch (error) {
        if (!job.retry || !isTooWide(error)) throw error;
        return finish(nest(job.retry.reduce(job.retry.input.toHost())));
      } finally {
        job.retry?.input.delete();
      }
    }
    const compute = async () => {
      signal?.throwIfAborted();
      const job = this.#submit(asked, (each) => device.applyAsync(each, signal), !pipeline);
      try {
        const textures = toTextures(await job.results);
        if (pipeline) return finish(...textures);
        return finish(...job.widen(await Promise.all(textures.map(takeAsync))).map(nest));
      } catch (error) {
        if (!job.retry || !isTooWide(error)) throw error;
        return finish(nest(job.retry.reduce(await job.retry.input.toHostAsync())));
      } finally {
        job.retry?.input.delete();
      }
    };
    return unlessAborted(compute(), signal);
  }

  /**
   * @template T
   * @param {Request} request
   * @param {(operation: Operation) => T} apply
   * @param {boolean} widens Whether the results go to the host, where they may pass 32 bits.
   * @param {ArrayBuffer[]} [scratch] As for Uploads.
   */
  #submit({ inputs, fn, slot, ...rest }, apply, widens, scratch) {
    const device = this.#mode.deviceFor();
    const program = fn ? device.compile(bareSource(sourceOf(fn, 'the function'))) : undefined;
    const uploads = new Uploads(scratch);
    try {
      const arrays = inputs.map(
        (input, i) => uploads.array(device, input, `argument ${i + 1} of ${rest.name}`, slot).array,
      );
      const operation = { ...rest, arrays, program };
      const { shifts, widen = (/** @type {HostArray[]} */ same) => same } = widens
        ? planWidening(operation)
        : {};
      const results = apply({ ...operation, shifts });
      const canRetry =
        widens && rest.name === 'reduce' && typeof fn === 'function' && arrays[0].components === 1;
      const retry = canRetry
        ? {
            input: new Texture(device, device.share(arrays[0])),
            reduce: (/** @type {HostArray} */ host) =>
              reduceInDoubles(host, /** @type {any} */ (fn), rest.axis),
          }
        : null;
      return { results, widen, retry };
    } finally {
      uploads.release();
      program?.release();
    }
  }
}

module.exports = { Algorithms };

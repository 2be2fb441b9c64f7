// A kernel that `cellwise export` compiled. docs/shipping.md describes its interface.

/** @import { Canvas, DriverName, Memory, Shipment } from './plan' */

import { convert } from './arguments.js';
import { decode } from './embedded.js';
import { ARRAY_TYPES, memoryFor, productOf, sizeOf } from './memory.js';
import { paced } from './pacing.js';

/**
 * @typedef {{ device?: DriverName, context?: GPUDevice }} OpenOptions
 * @typedef {{ grid: number[] | null, signal?: AbortSignal }} Manner
 */

/**
 * Undoes `pack_shader` of tools/cellwise/minify.hpp.
 * @param {string} source
 */
function unpackShader(source) {
  /** @type {Record<string, number>} */
  const latest = {};
  return source.replace(
    new RegExp("(.v|.var)'(-?\\d+)(?=(.))", 'g'),
    (_, name, step, next) => name + (latest[name + next] = (latest[name + next] ?? 0) + +step),
  );
}

/**
 * @param {Shipment} shipment
 * @param {OpenOptions} options
 */
async function openFirst({ kernel, openers }, { device, context }) {
  const reasons = [];
  for (const compiled of kernel.devices) {
    const { name, opener } = compiled;
    try {
      if (!device || device === name)
        return { compiled, driver: await openers[opener](name, context) };
    } catch (error) {
      reasons.push(/** @type {Error} */ (error).message);
    }
  }
  const names = [...new Set(kernel.devices.map(({ name }) => name))].join(', ');
  throw new Error(
    `kernel '${kernel.name}' cannot run: ${reasons.join('; ') || `it was exported for ${names}`}`,
  );
}

/**
 * @param {Shipment} shipment
 * @param {OpenOptions} [options]
 */
export async function openKernel(shipment, options = {}) {
  const { name, signature, argumentCount, unused, limits, seed } = shipment.kernel;
  const { parameters, outputs } = signature;
  const { compiled, driver } = await openFirst(shipment, options);
  const executables = [compiled.plan, ...compiled.laterPlans].map((plan) =>
    driver.compile({
      ...plan,
      source: plan.source ? unpackShader(plan.source) : shipment.compute,
      draws: plan.draws?.map((/** @type {any} */ draw) => ({
        ...draw,
        source: unpackShader(draw.source),
      })),
    }),
  );
  const launchers = executables.map((executable) => paced(driver, executable));
  let isDestroyed = false;
  /** @param {ArrayBufferView} data */
  const upload = (data) => {
    const memory = memoryFor(data.byteLength);
    driver.write(memory, data);
    return memory;
  };
  const constants = shipment.constants.map((embedded, i) => {
    const parameter = parameters[argumentCount + i];
    const { words, data } = convert(decode(embedded, parameter), parameter);
    return { words, memory: data && upload(data) };
  });
  for (const [storage, words] of compiled.tables) {
    const data = new ARRAY_TYPES[storage](new Int32Array(words).buffer);
    constants.push({ words: [data.length], memory: upload(data) });
  }

  /**
   * @param {number[]} shape
   * @param {number[]} parameterWords
   */
  function launchWords(shape, parameterWords) {
    const size = [...[...shape].reverse(), 1, 1].slice(0, 3);
    const key = seed.length > 0 ? seed : crypto.getRandomValues(new Int32Array(2));
    const words = [...size, 0, 0, 0, ...size, ...key, 0, ...parameterWords];
    if (shape.length > 3) throw new Error(`kernel '${name}' cannot run over more than 3 axes`);
    for (const [slot, low, high, what] of limits) {
      if (Number.isInteger(words[slot]) && words[slot] >= low && words[slot] <= high) continue;
      throw new Error(
        `kernel '${name}' was exported for ${what} from ${low} to ${high}, not ${words[slot]}`,
      );
    }
    return words;
  }

  /**
   * @template T
   * @param {Manner} manner
   * @param {unknown[]} values
   * @param {(result: Memory, shape: number[]) => Promise<T>} deliver
   */
  async function call({ grid, signal }, values, deliver) {
    signal?.throwIfAborted();
    if (isDestroyed) throw new Error(`kernel '${name}' has been destroyed`);
    if (values.length !== argumentCount) {
      throw new Error(`kernel '${name}' takes ${argumentCount} arguments, not ${values.length}`);
    }
    const sizing = grid ? -1 : parameters.findIndex(({ rank }) => rank > 0);
    const args = values.map((value, i) =>
      convert(value, parameters[i], (image) =>
        shipment.readImage?.(image, i === sizing || !unused.includes(i)),
      ),
    );
    const shape = grid ?? args[sizing]?.words ?? [];
    const words = launchWords(
      shape,
      [...args, ...constants].flatMap((each) => each.words),
    );
    /** @type {(Memory | null)[]} */
    const inputs = [];
    const record = compiled.faults.length > 0 ? upload(new Int32Array(4)) : null;
    const result = memoryFor(productOf(shape) * sizeOf(outputs[0]));
    try {
      for (const { data } of args) inputs.push(data ? upload(data) : null);
      const all = [...inputs, ...constants.map(({ memory }) => memory ?? null)];
      for (const launch of launchers) {
        await launch({ inputs: all, outputs: [result], faults: [record], words, signal });
      }
      if (record) {
        const [raised, site, cell, detail] = new Int32Array(await driver.readAsync(record, 16));
        const where = cell < 0 ? '' : ` at cell ${cell}`;
        if (raised)
          throw new Error(
            `kernel '${name}' failed${where}: ${compiled.faults[site].replace('{detail}', `${detail}`)}`,
          );
      }
      signal?.throwIfAborted();
      return await deliver(result, shape);
    } finally {
      for (const memory of [...inputs, record, result]) if (memory) driver.free(memory);
    }
  }

  /** @param {Manner} manner */
  const kernelOf = (manner) => ({
    device: driver.name,
    over: (/** @type {number[]} */ grid) => kernelOf({ ...manner, grid: [...grid] }),
    until: (/** @type {AbortSignal} */ signal) => kernelOf({ ...manner, signal }),
    destroy() {
      isDestroyed = true;
      for (const executable of executables) executable.free();
      for (const { memory } of constants) if (memory) driver.free(memory);
      driver.close?.();
    },
    /** @param {unknown[]} values */
    run: (...values) =>
      call(manner, values, async (result, shape) => {
        const [{ storage, components }] = outputs;
        const contents = await driver.readAsync(result, result.bytes);
        const data = new ARRAY_TYPES[storage](contents, 0, productOf(shape) * components);
        return { data, shape: components > 1 ? [...shape, components] : [...shape] };
      }),
    /**
     * @param {Canvas} canvas
     * @param {unknown[]} values
     */
    draw: (canvas, ...values) =>
      call(manner, values, async (memory, [height, width, depth]) => {
        if (!width || depth || !shipment.present)
          throw new Error(`kernel '${name}' gives no picture`);
        if (driver.name === 'cpu') await driver.wait(memory);
        shipment.present(
          driver,
          { memory, width, height, isTopFirst: true, shader: compiled.present },
          canvas,
        );
        return driver.wait(memory);
      }),
  });
  return kernelOf({ grid: shipment.kernel.shape });
}

/** @type {(value: any) => unknown} */
const snapshot = (value) =>
  value?.shape
    ? { data: snapshot(value.data), shape: [...value.shape] }
    : value?.map
      ? value.map(snapshot)
      : value;

/**
 * A module's default export. It opens the kernel when first called, and again after a failure to.
 * @param {Shipment} shipment
 */
export function openingRun(shipment) {
  /** @type {ReturnType<typeof openKernel> | undefined} */
  let opening;
  /** @type {Awaited<typeof opening>} */
  let kernel;
  /** @param {any[]} values */
  return async (...values) => {
    if (!kernel) {
      // The caller may change them meanwhile.
      values = values.map(snapshot);
      kernel = await (opening ??= openKernel(shipment)).finally(() => (opening = undefined));
    }
    return kernel.run(...values);
  };
}

// Runs printed JavaScript, for pages with no GPU.

/** @import { CpuPlan, Driver, Launch, Memory, Signature } from './plan' */

import { ARRAY_TYPES, FIRST_PARAMETER, bytesOf, floatOf } from './memory.js';

/** @param {Memory<ArrayBuffer>} memory */
const hostBuffer = (memory) => (memory.resource ??= new ArrayBuffer(memory.bytes));

/**
 * @param {Signature} signature
 * @param {Launch} launch
 */
function hostArguments({ parameters }, { inputs, words }) {
  const rest = words.slice(FIRST_PARAMETER);
  return parameters.map(({ rank, storage, components, wide }, i) => {
    const own = rest.splice(0, rank || components * (wide ? 3 : 1));
    const memory = inputs[i];
    if (!memory) return storage === 'float32' ? own.map(floatOf) : own;
    const count = own.reduce((product, extent) => product * extent, components);
    return { data: new ARRAY_TYPES[storage](hostBuffer(memory), 0, count), shape: own };
  });
}

/** @returns {Driver} */
export function openCpu() {
  /** @type {Driver['write']} */
  const write = (memory, data) => new Uint8Array(hostBuffer(memory)).set(bytesOf(data));
  return {
    name: 'cpu',
    write,
    copy: (to, from, bytes) => write(to, new Uint8Array(hostBuffer(from), 0, bytes)),
    read: hostBuffer,
    readAsync: async (memory) => hostBuffer(memory),
    async wait() {},
    free() {},

    /** @param {CpuPlan} plan */
    compile({ signature, source }) {
      const compute = typeof source === 'string' ? new Function(`return (${source});`)() : source;
      return {
        countSlices: () => 1,
        launch(launch) {
          const { outputs, words } = launch;
          const args = hostArguments(signature, launch);
          const made = compute(words, args, words.slice(9, 11), outputs.map(hostBuffer));
          for (const [i, { data }] of made.entries()) write(outputs[i], data);
        },
        free() {},
      };
    },
  };
}

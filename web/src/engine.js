// The engine that runs in a page or a worker.

/** @import { Engine, Shared } from '../../bindings/node/src/gpujs/engine' */

import { openCpu } from '../runtime/cpu.js';
import { openWasm } from '../runtime/wasm.js';
import { createCanvas } from '../runtime/webgl.js';
import { WebGpuDriver, openWebGpu } from '../runtime/webgpu.js';
import { PageDevice } from './device.js';
import { deviceOfContext, openWebGl } from './gl_contexts.js';

/**
 * Ours by name, and the application's by their GPUDevice.
 * @type {Map<string, PageDevice>}
 */
const named = new Map();
/** @type {WeakMap<object, PageDevice>} */
const adopted = new WeakMap();

/** @param {string} name */
const isHost = (name) => name === 'cpu' || name === 'wasm';

/** @param {any} value */
const kindOf = (value) => value?.[Symbol.toStringTag];

/**
 * A device stays open until it is lost.
 * @template Key
 * @param {{ get(key: Key): PageDevice | undefined, set(key: Key, device: PageDevice): unknown }} devices
 * @param {Key} key
 * @param {() => PageDevice} make
 */
function remembered(devices, key, make) {
  let device = devices.get(key);
  if (!device || device.isLost) devices.set(key, (device = make()));
  return device;
}

/** @param {GPUDevice} device */
const adoptWebGpu = (device) =>
  remembered(
    adopted,
    device,
    () => new PageDevice(Promise.resolve(new WebGpuDriver(device)), device),
  );

/** Safari before 16.4 has WebAssembly without vectors, and gets printed JavaScript. */
function openHostDriver() {
  try {
    return openWasm('cpu');
  } catch {
    return openCpu();
  }
}

const openHost = () =>
  remembered(named, 'cpu', () => new PageDevice(openHostDriver(), { device: 'cpu' }));

/** @param {Shared} shared */
function openBestWaitable(shared) {
  try {
    return openWebGl('gles30', shared.canvas);
  } catch {
    return openHost();
  }
}

/** WebGPU or, if that turns out to be missing, the driver of another device. */
function openBest() {
  /** @type {(() => void) | undefined} */
  let letGo;
  const borrow = () => {
    const lender = openBestWaitable({});
    letGo = lender.retain();
    return lender.port.driver;
  };
  return new PageDevice(openWebGpu('webgpu').catch(borrow), undefined, () => {
    if (!letGo) return;
    named.delete('async');
    letGo();
    letGo = undefined;
  });
}

/**
 * The device of the application's context, if it gave one that a GPU draws with.
 * @param {string} name
 * @param {any} context
 */
function adopt(name, context) {
  const kind = kindOf(context);
  const gpu = kind === 'GPUCanvasContext' ? context.getConfiguration()?.device : context;
  const isWebGpu = kindOf(gpu) === 'GPUDevice';
  const isWebGl = /^WebGL2?RenderingContext$/.test(kind);
  if (isHost(name) || (!isWebGpu && !isWebGl)) return null;
  const device = isWebGpu ? adoptWebGpu(gpu) : deviceOfContext(context, 'context');
  if (name === device.name || name === 'async' || (name === 'auto' && isWebGl)) return device;
  const mode = { webgpu: 'webgpu', gles30: 'webgl2', gles20: 'webgl' }[device.name];
  throw new Error(`the context is a ${kind}, which needs the mode '${mode}'`);
}

/**
 * @param {string} name
 * @param {Shared} shared
 */
function openOwn(name, shared) {
  if (isHost(name)) return openHost();
  if (name === 'gles30' || name === 'gles20') return openWebGl(name, shared.canvas);
  if (name === 'auto' || (name === 'async' && !navigator.gpu)) return openBestWaitable(shared);
  if (name === 'async') return remembered(named, name, openBest);
  if (name !== 'webgpu')
    throw new Error(`a page has no device '${name}', but only webgpu, gles30, gles20 and cpu`);
  if (!navigator.gpu) throw new Error('this page has no WebGPU, which also needs a secure origin');
  return remembered(named, name, () => new PageDevice(openWebGpu(name)));
}

/** @type {Engine} */
export const engine = {
  isBrowser: true,
  createCanvas,
  open: (name, shared = {}) => adopt(name, shared.context) ?? openOwn(name, shared),
};

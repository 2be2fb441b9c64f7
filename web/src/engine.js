// The engine that runs in a page or a worker.

/** @import { Engine, Shared } from '../../bindings/node/src/gpujs/engine' */
/** @import { Driver, WebGl } from '../runtime/plan' */

import { openCpu } from '../runtime/cpu.js';
import { WebGlDriver, webGlOf } from '../runtime/webgl.js';
import { WebGpuDriver, openWebGpu } from '../runtime/webgpu.js';
import { PageDevice } from './device.js';
import { isolation } from './gl_state.js';

/**
 * Ours by name, and the application's by their context.
 * @type {Map<string, PageDevice>}
 */
const named = new Map();
/** @type {WeakMap<object, PageDevice>} */
const adopted = new WeakMap();

const createCanvas = () =>
  globalThis.document ? document.createElement('canvas') : new OffscreenCanvas(1, 1);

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

/** @param {WebGl} gl */
const adoptWebGl = (gl, isOurs = false) =>
  remembered(adopted, gl, () => new PageDevice(new WebGlDriver(gl, isolation(gl, isOurs)), gl));

/** @param {GPUDevice} device */
const adoptWebGpu = (device) =>
  remembered(
    adopted,
    device,
    () => new PageDevice(Promise.resolve(new WebGpuDriver(device)), device),
  );

/**
 * @param {'gles30' | 'gles20'} name
 * @param {Shared} shared
 */
function openWebGl(name, { canvas }) {
  const theirs = canvas?.getContext && webGlOf(name, canvas);
  if (theirs) return adoptWebGl(theirs);
  return remembered(named, name, () => {
    const gl = webGlOf(name, createCanvas());
    if (!gl) throw new Error(`the browser has no WebGL ${name === 'gles30' ? 2 : 1}`);
    return adoptWebGl(gl, true);
  });
}

const openHost = () => remembered(named, 'cpu', () => new PageDevice(openCpu(), { device: 'cpu' }));

/** @param {Shared} shared */
function openBestWaitable(shared) {
  try {
    return openWebGl('gles30', shared);
  } catch {
    return openHost();
  }
}

/** @returns {Promise<Driver>} */
const bestDriver = () => openWebGpu('webgpu').catch(() => openBestWaitable({}).port.driver);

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
  if (name === 'cpu' || (!isWebGpu && !isWebGl)) return null;
  const device = isWebGpu ? adoptWebGpu(gpu) : adoptWebGl(context);
  if (name === device.name || name === 'async' || (name === 'auto' && isWebGl)) return device;
  const mode = { webgpu: 'webgpu', gles30: 'webgl2', gles20: 'webgl' }[device.name];
  throw new Error(`the context is a ${kind}, which needs the mode '${mode}'`);
}

/**
 * @param {string} name
 * @param {Shared} shared
 */
function openOwn(name, shared) {
  if (name === 'cpu') return openHost();
  if (name === 'gles30' || name === 'gles20') return openWebGl(name, shared);
  if (name === 'auto' || (name === 'async' && !navigator.gpu)) return openBestWaitable(shared);
  if (name === 'async') return remembered(named, name, () => new PageDevice(bestDriver()));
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

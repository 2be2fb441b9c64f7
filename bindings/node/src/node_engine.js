'use strict';

// The engine outside a page. It takes devices from the addon where that loads, and otherwise from
// the compiler as WebAssembly.

/** @import { Device, Engine } from './gpujs/engine' */

const fs = require('node:fs');
const path = require('node:path');

const PORTABLE = path.join(__dirname, '..', 'dist', 'node', 'devices.js');

function loadAddon() {
  try {
    if (process.env.CELLWISE_ADDON === '0') throw new Error('CELLWISE_ADDON is 0');
    return { native: require('./native'), addonError: null };
  } catch (error) {
    return { native: null, addonError: /** @type {Error} */ (error) };
  }
}

const { native, addonError } = loadAddon();
const whyNoAddon = `the addon is not in use (${addonError?.message.split('\n')[0]})`;

/**
 * See web/node/devices.js.
 * @returns {Record<'openWasmDevice' | 'openDawnDevice', () => Opened>}
 * @typedef {{ device: Device, isHardware: boolean }} Opened
 */
function portable() {
  if (fs.existsSync(PORTABLE)) return require(PORTABLE);
  const lack = 'this copy of Cellwise was built without Emscripten, so it has no WebAssembly';
  throw new Error(native ? lack : `${lack}, and ${whyNoAddon}`);
}

/**
 * The first that is hardware, or else the first that opens.
 * @param {(() => Opened)[]} openers
 */
function openBest(openers) {
  let software, failure;
  for (const opener of openers) {
    try {
      const opened = opener();
      if (opened.isHardware) return opened;
      software ??= opened;
    } catch (error) {
      failure ??= error;
    }
  }
  if (software) return software;
  throw failure;
}

function openAutomatic() {
  const setting = process.env.CELLWISE_DEVICE;
  if (!setting || setting === 'auto') {
    return openBest([() => native?.open('fastest') ?? open('webgpu'), () => open('wasm')]);
  }
  try {
    return open(setting);
  } catch (cause) {
    throw new Error(`${/** @type {Error} */ (cause).message} (from CELLWISE_DEVICE)`, { cause });
  }
}

/**
 * @param {string} name
 * @returns {Opened}
 */
function openAnew(name) {
  if (name === 'async') return open('auto');
  if (name === 'auto') return openAutomatic();
  if (name === 'wasm') return portable().openWasmDevice();
  // The addon also loads on a system that has no LLVM.
  if (name === 'cpu')
    return openBest([() => native?.open(name) ?? open('wasm'), () => open('wasm')]);
  if (native) return native.open(name);
  if (name === 'webgpu') return portable().openDawnDevice();
  throw new Error(`there is no device '${name}', but only webgpu and wasm, since ${whyNoAddon}`);
}

/**
 * Opening a driver is slow, so a device stays open until it is lost.
 * @type {Map<string, Opened>}
 */
const opened = new Map();

/** @param {string} name */
function open(name) {
  let known = opened.get(name);
  if (!known || known.device.isLost) opened.set(name, (known = openAnew(name)));
  return known;
}

/** @type {Engine} */
const engine = {
  isBrowser: false,
  // This is how gpu.js's programs ask for the GPU in Node.
  standIns: new Map(native ? [] : [['headlessgl', 'auto']]),
  // There is no canvas here, but programs read its size and pass it on.
  createCanvas: () => ({ width: 0, height: 0 }),
  open: (name) => open(name).device,
};

/** @param {string} file */
const loadImage = (file) => (native ?? require('./image_files')).loadImage(file);

module.exports = { addonError, engine, loadImage };

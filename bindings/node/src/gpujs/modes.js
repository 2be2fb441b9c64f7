'use strict';

/** @import { Device } from './engine' */

const { engine } = require('./engine');

/** A mode that is not here is a device's own name. */
const DEVICE_OF_MODE = new Map([
  ['gpu', 'auto'],
  ['async', 'auto'],
  ['webasm', 'cpu'],
  ['headlessgl', 'gles31'],
  ['webgl2', 'gles30'],
  ['webgl', 'gles20'],
]);

const SPEAKERS = { glsl: ['gles31', 'gles30', 'gles20'], wgsl: ['webgpu'] };

/** @param {string} name */
function canOpen(name) {
  try {
    engine().open(name);
    return true;
  } catch {
    return false;
  }
}

/** What a mode means for the kernels of one GPU object. */
class Mode {
  /** @param {string} name */
  constructor(name) {
    const deviceName = DEVICE_OF_MODE.get(name) ?? name;
    if (name === 'auto')
      throw new Error("there is no mode 'auto': leave the mode out, or use 'gpu'");
    this.name = name;
    this.isAutomatic = deviceName === 'auto';
    /** Whether every call gives a promise. */
    this.isAsync = name === 'async' || name === 'webgpu';
    this.hasAsyncTextures = name === 'webgpu';
    /** Otherwise `pipeline` gives plain arrays. */
    this.hasTextures = deviceName !== 'cpu' && name !== 'dev';
    /**
     * WebGL 1 has only the hardware's own logarithms and trigonometry.
     * @type {'default' | 'fast'}
     */
    this.math = name === 'webgl' ? 'fast' : 'default';
    try {
      this.device = name === 'dev' ? null : engine().open(deviceName);
    } catch (cause) {
      const reason = /** @type {Error} */ (cause).message;
      throw new Error(`the mode '${name}' is not supported: ${reason}`, { cause });
    }
  }

  /**
   * Where a kernel runs, if its native functions are in `language`.
   * @param {'glsl' | 'wgsl'} [language]
   * @returns {Device}
   */
  deviceFor(language) {
    const usual = this.device ?? engine().open('cpu');
    if (!language || !this.isAutomatic || SPEAKERS[language].includes(usual.name)) return usual;
    return engine().open(SPEAKERS[language].find(canOpen) ?? SPEAKERS[language][0]);
  }
}

module.exports = { Mode, canOpen };

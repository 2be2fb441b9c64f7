'use strict';

// A hand-written fragment shader, called like a kernel with its uniforms by name.

/** @import { DeviceArray } from './engine' */
/** @import { Mode } from './modes' */

const { readSettings } = require('./settings');
const { Texture } = require('./texture');
const { Uploads } = require('./uploads');

/**
 * @param {unknown} value
 * @param {string} name
 */
function numbersOf(value, name) {
  const list = typeof value === 'object' ? Array.from(Object(value)) : [value];
  if (list.every((each) => typeof each === 'number' || typeof each === 'boolean'))
    return list.map(Number);
  throw new TypeError(`the uniform '${name}' takes a number, a boolean or a flat array of them`);
}

/**
 * @param {Mode} mode
 * @param {unknown} source
 * @param {{ output?: unknown }} settings
 */
function createShader(mode, source, settings) {
  if (typeof source !== 'string') throw new TypeError("a shader's source must be text");
  const { output } = readSettings({ output: settings.output ?? null });
  if (!output || output.length > 2)
    throw new Error('a shader needs an output of 1 or 2 dimensions');
  const device = mode.deviceFor();
  const shader = device.link?.(source);
  if (!shader) throw new Error("a fragment shader needs a page, and the mode 'webgl2' or 'webgl'");
  const names = [...shader.samplers, ...shader.uniforms];
  let isDestroyed = false;

  /** @param {Record<string, unknown>} [values] */
  const run = (values = {}) => {
    if (isDestroyed) throw new Error('the shader has been destroyed');
    const unknown = Object.keys(values).find((name) => !names.includes(name));
    const missing = names.find((name) => !(name in values));
    if (unknown) throw new Error(`the shader uses no uniform '${unknown}'`);
    if (missing) throw new Error(`the uniform '${missing}' has no value`);
    const uploads = new Uploads();
    /** @type {(name: string) => [string, DeviceArray]} */
    const upload = (name) => [
      name,
      uploads.array(device, values[name], `the sampler '${name}'`).array,
    ];
    try {
      const arrays = Object.fromEntries(shader.samplers.map(upload));
      const numbers = Object.fromEntries(
        shader.uniforms.map((name) => [name, numbersOf(values[name], name)]),
      );
      return new Texture(device, shader.run(arrays, numbers, [...output].reverse()));
    } finally {
      uploads.release();
    }
  };
  run.destroy = () => {
    isDestroyed = true;
    shader.release();
  };
  return run;
}

module.exports = { createShader };

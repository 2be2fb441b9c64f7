// A hand-written fragment shader. It sees each array as a texture of the array's own shape.

/** @import { DeviceArray, Shader } from '../../bindings/node/src/gpujs/engine' */
/** @import { Locator, Surface } from '../runtime/drawing.js' */
/** @import { WebGlDriver } from '../runtime/webgl.js' */
/** @import { PageDevice } from './device.js' */

import { utility } from '../../bindings/node/src/gpujs/utility.js';

const SAMPLER_2D = 0x8b5e;

/**
 * By OpenGL's number for a type: its setter, after `uniform`, and how many numbers it holds.
 * @type {Map<number, [string, number]>}
 */
const SETTERS = new Map([
  ...vectorTypes('fv', [0x1406, 0x8b50, 0x8b51, 0x8b52]),
  ...vectorTypes('iv', [0x1404, 0x8b53, 0x8b54, 0x8b55]),
  ...vectorTypes('iv', [0x8b56, 0x8b57, 0x8b58, 0x8b59]),
  ...vectorTypes('uiv', [0x1405, 0x8dc6, 0x8dc7, 0x8dc8]),
  [0x8b5a, ['Matrix2fv', 4]],
  [0x8b5b, ['Matrix3fv', 9]],
  [0x8b5c, ['Matrix4fv', 16]],
]);

/**
 * @param {string} suffix
 * @param {number[]} types Of one to four components.
 * @returns {[number, [string, number]][]}
 */
function vectorTypes(suffix, types) {
  return types.map((type, i) => [type, [`${i + 1}${suffix}`, i + 1]]);
}

/**
 * The text of a kernel that gives a texel's floats, filled up as OpenGL does.
 * @param {DeviceArray} array
 * @param {number} channels
 */
function toTexelsKernel({ shape, components }, channels) {
  const cell = `cells${shape.length > 1 ? '[this.thread.y]' : ''}[this.thread.x]`;
  const own = (/** @type {number} */ i) => (components > 1 ? `${cell}[${i}]` : cell);
  const texel = [0, 0, 0, 1].map((filler, i) => (i < components ? own(i) : filler));
  return `function toTexels(cells) { return ${channels > 1 ? `[${texel}]` : cell}; }`;
}

/** @param {number[]} shape Of 1 or 2 axes. */
const textureSize = (shape) => ({
  width: shape[shape.length - 1],
  height: shape.length > 1 ? shape[0] : 1,
});

/** @implements {Shader} */
export class FragmentShader {
  #device;
  #driver;
  #program;
  #channels;
  /** @type {(() => void) | null} */
  #letGo;
  /** @type {Map<string, WebGLActiveInfo>} */
  #uniforms = new Map();

  /**
   * @param {PageDevice} device
   * @param {WebGlDriver} driver
   * @param {string} source
   */
  constructor(device, driver, source) {
    const { gl, onlyFloats } = driver;
    this.#device = device;
    this.#driver = driver;
    this.#channels = onlyFloats ? 1 : 4;
    const [directives] = /^\s*(#(version|extension).*\s*)*/.exec(source) ?? [''];
    const line = directives.split('\n').length;
    const packing = onlyFloats ? `\n${device.shaders.packing}\n#line ${line}\n` : '';
    const text = (directives + packing + source.slice(directives.length)).trimStart();
    this.#program = driver.guard(() => driver.painter.link(text));
    for (let i = 0; i < gl.getProgramParameter(this.#program, gl.ACTIVE_UNIFORMS); i++) {
      const uniform = /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(this.#program, i));
      this.#uniforms.set(uniform.name.replace(/\[0\]$/, ''), uniform);
    }
    this.samplers = [...this.#uniforms.keys()].filter(
      (name) => this.#uniforms.get(name)?.type === SAMPLER_2D,
    );
    for (const name of [
      'cw_size',
      'cw_known',
      ...this.samplers.flatMap((each) => [each, `${each}_size`]),
    ]) {
      this.#uniforms.delete(name);
    }
    this.uniforms = [...this.#uniforms.keys()];
    this.#letGo = device.retain();
  }

  /** @type {Shader['run']} */
  run(arrays, numbers, shape) {
    const driver = this.#driver;
    const { painter } = driver;
    const setters = this.uniforms.map((name) => this.#setter(name, numbers[name]));
    const size = textureSize(shape);
    const format = driver.onlyFloats ? 'bytes' : 'floats';
    const inputs = this.samplers.map((name, i) => [
      name,
      this.#unfold(name, arrays[name], `input ${i}`),
    ]);
    const { array, memory } = this.#device.allocate({
      shape,
      storage: 'float32',
      components: this.#channels,
    });
    driver.guard(() => {
      const cw_image = driver.scratch('output', format, size);
      // A fragment that is discarded leaves zeros.
      painter.attach([cw_image]);
      driver.gl.clear(driver.gl.COLOR_BUFFER_BIT);
      painter.draw(this.#program, [cw_image], Object.fromEntries(inputs), (at) =>
        setters.forEach((set) => set(at)),
      );
      const folded = driver.hold(memory, size.width * size.height * this.#channels * 4, true);
      painter.draw(driver.program(this.#device.shaders.fold), [folded], { cw_image });
    });
    return array;
  }

  release() {
    this.#driver.gl.deleteProgram(this.#program);
    this.#letGo?.();
    this.#letGo = null;
  }

  /**
   * @param {string} name
   * @param {DeviceArray} array
   * @param {string} purpose
   * @returns {Surface}
   */
  #unfold(name, array, purpose) {
    const device = this.#device;
    const driver = this.#driver;
    const { shape, components } = array;
    if (shape.length > 2 || components > this.#channels) {
      throw new Error(
        `the sampler '${name}' takes 1 or 2 axes of up to ${this.#channels} numbers a cell`,
      );
    }
    const [texels] = utility(device, toTexelsKernel(array, this.#channels)).run(
      [{ array, boundary: 'zero' }],
      shape,
    );
    try {
      const cw_array = device.checkedMemory(texels).resource;
      const size = textureSize(shape);
      return driver.guard(() => {
        const surface = driver.scratch(purpose, driver.onlyFloats ? 'bytes' : 'floats', size);
        driver.painter.draw(driver.program(device.shaders.unfold), [surface], { cw_array });
        return surface;
      });
    } finally {
      device.release(texels);
    }
  }

  /**
   * @param {string} name
   * @param {number[]} numbers
   * @returns {(at: Locator) => void}
   */
  #setter(name, numbers) {
    const { type, size } = /** @type {WebGLActiveInfo} */ (this.#uniforms.get(name));
    const [setter, count] = SETTERS.get(type) ?? [];
    if (!setter || !count) throw new Error(`the uniform '${name}' has a type that cannot be set`);
    if (numbers.length !== count * size) {
      throw new Error(`the uniform '${name}' takes ${count * size} numbers, not ${numbers.length}`);
    }
    const Type = setter.endsWith('fv') ? null : setter.endsWith('uiv') ? Uint32Array : Int32Array;
    if (Type && new Type(numbers).some((stored, i) => stored !== numbers[i])) {
      throw new Error(`the uniform '${name}' takes integers, and cannot hold ${numbers}`);
    }
    const rest = setter.startsWith('Matrix') ? [false, numbers] : [numbers];
    return (at) => /** @type {any} */ (this.#driver.gl)[`uniform${setter}`](at(name), ...rest);
  }
}

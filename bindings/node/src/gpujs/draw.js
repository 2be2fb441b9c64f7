'use strict';

// TensorFlow.js's `draw`: an array as a picture on a canvas.

/** @import { DeviceArray } from './engine' */
/** @import { Mode } from './modes' */

const { present } = require('./pixels');
const { Texture } = require('./texture');
const { Uploads } = require('./uploads');
const { utility } = require('./utility');

/**
 * @typedef {object} DrawOptions
 * @property {number} [alpha] Multiplies the picture's own.
 * @property {boolean} [flip] Puts row 0 at the bottom, as graphical kernels do.
 */

/**
 * The text of a kernel that gives four floats for each pixel of an array of this form.
 * @param {DeviceArray} array
 */
function toColorsKernel({ shape, components, storage }) {
  const extents = components > 1 ? [...shape, components] : shape;
  const [, width, channels = 1, beyond] = extents;
  if (!width || beyond || ![1, 3, 4].includes(channels)) {
    throw new Error(`draw takes [height, width] or [height, width, 1, 3 or 4], not [${extents}]`);
  }
  const scale = storage === 'float32' ? '' : ' / 255';
  /** @param {number} i */
  const channel = (i) => `pixel${extents.length > 2 ? `[${i % channels}]` : ''}${scale}`;
  return `function toColors(picture, alpha, flip) {
  const pixel = picture[flip ? this.thread.y : this.output.y - 1 - this.thread.y][this.thread.x];
  return [${[0, 1, 2].map(channel)}, alpha * ${channels === 4 ? channel(3) : 1}];
}`;
}

/**
 * @param {Mode} mode
 * @param {unknown} picture
 * @param {any} canvas
 * @param {DrawOptions} options
 */
function draw(mode, picture, canvas, { alpha = 1, flip = false }) {
  if (!canvas?.getContext) throw new TypeError("draw's second argument must be a canvas");
  if (!(alpha >= 0 && alpha <= 1)) throw new Error(`alpha must be from 0 to 1, not ${alpha}`);
  const device = mode.deviceFor();
  /** @param {DeviceArray[]} arrays */
  const show = ([array]) => {
    try {
      present(canvas, new Texture(device, array));
    } finally {
      device.release(array);
    }
  };
  const uploads = new Uploads();
  try {
    const argument = uploads.array(device, picture, 'the picture');
    const program = utility(device, toColorsKernel(argument.array));
    const args = [argument, alpha, Boolean(flip)];
    const shape = argument.array.shape.slice(0, 2);
    if (!mode.isAsync) return show(program.run(args, shape));
    return program.runAsync(args, shape).then(async (arrays) => {
      await device.wait(arrays[0]);
      show(arrays);
    });
  } finally {
    uploads.release();
  }
}

module.exports = { draw };

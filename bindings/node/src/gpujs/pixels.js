'use strict';

// The bytes of a graphical kernel's output.

/** @import { HostArray } from './engine' */

const { toPixels } = require('./arrays');
const { Texture, take, takeAsync } = require('./texture');
const { utility } = require('./utility');

const TO_BYTES = `function toBytes(colors, flip) {
  const { x, y } = this.thread;
  const color = colors[flip ? y : this.output.y - 1 - y][x];
  const byte = (channel) => Math.round(Math.min(Math.max(channel, 0), 1) * 255);
  return [byte(color[0]), byte(color[1]), byte(color[2]), byte(color[3])];
}`;

/**
 * Converts on the device, which leaves a quarter as much to read.
 * @param {Texture} colors
 * @param {boolean} flip
 */
function toBytes(colors, flip) {
  const { device } = colors;
  const array = checkedColors(colors);
  const [bytes] = utility(device, TO_BYTES, 'uint8').run(
    [{ array, boundary: 'zero' }, flip],
    array.shape,
  );
  return new Texture(device, bytes);
}

/** @param {Texture} colors */
function checkedColors(colors) {
  const array = colors.contents('the picture');
  if (array.components === 4) return array;
  throw new Error('the kernel has no pixels: it never calls this.color');
}

/**
 * @param {Texture | HostArray} colors
 * @param {boolean} flip
 */
function readPixels(colors, flip) {
  if (!(colors instanceof Texture)) return toPixels(colors, flip);
  return new Uint8ClampedArray(take(toBytes(colors, flip)).data.buffer);
}

/**
 * @param {Texture | HostArray} colors
 * @param {boolean} flip
 */
async function readPixelsAsync(colors, flip) {
  if (!(colors instanceof Texture)) return toPixels(colors, flip);
  return new Uint8ClampedArray((await takeAsync(toBytes(colors, flip))).data.buffer);
}

/**
 * Sizes a canvas and draws on it. One with no context, as in Node, is only sized.
 * @param {any} canvas
 * @param {Texture | HostArray} colors
 */
function present(canvas, colors) {
  if (colors instanceof Texture && colors.device.present) {
    colors.device.present(checkedColors(colors), canvas);
    return;
  }
  const [height, width] = colors instanceof Texture ? colors.contents().shape : colors.shape;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext?.('2d');
  if (!context?.putImageData) return;
  const image = context.createImageData(width, height);
  image.data.set(readPixels(colors, false));
  context.putImageData(image, 0, 0);
}

module.exports = { present, readPixels, readPixelsAsync };

'use strict';

// The bytes of a graphical kernel's output.

/** @import { Device, Program } from './engine' */

const { bareSource } = require('./engine');
const { Texture } = require('./texture');

const TO_BYTES = `function toBytes(colors, flip) {
  const { x, y } = this.thread;
  const color = colors[flip ? y : this.output.y - 1 - y][x];
  const byte = (channel) => Math.round(Math.min(Math.max(channel, 0), 1) * 255);
  return [byte(color[0]), byte(color[1]), byte(color[2]), byte(color[3])];
}`;

/** @type {WeakMap<Device, Program>} */
const programs = new WeakMap();

/**
 * Converts on the device, which leaves a quarter as much to read.
 * @param {Texture} colors
 * @param {boolean} flip
 */
function readPixels(colors, flip) {
  const { device } = colors;
  const array = colors.contents('the picture');
  if (array.components !== 4)
    throw new Error('the kernel has no pixels: it never calls this.color');
  const program =
    programs.get(device) ?? device.compile({ ...bareSource(TO_BYTES), result: 'uint8' });
  programs.set(device, program);
  const bytes = new Texture(
    device,
    program.run([{ array, boundary: 'zero' }, flip], array.shape)[0],
  );
  try {
    return new Uint8ClampedArray(bytes.toHost().data.buffer);
  } finally {
    bytes.delete();
  }
}

/**
 * Sizes a canvas, and draws on it if it has a 2D context.
 * @param {any} canvas
 * @param {number[]} shape
 * @param {() => Uint8ClampedArray} getPixels
 */
function present(canvas, [height, width], getPixels) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext?.('2d');
  if (!context?.putImageData) return;
  const image = context.createImageData(width, height);
  image.data.set(getPixels());
  context.putImageData(image, 0, 0);
}

module.exports = { present, readPixels };

'use strict';

// A page's images, videos, canvases and bitmaps. An exported kernel carries the text of these
// functions, so each refers to nothing outside itself.

/**
 * Null for any other value.
 * @param {any} value
 * @param {string} label
 */
function sizeOfImage(value, label) {
  const kinds = /^(HTML(Image|Video|Canvas)Element|OffscreenCanvas|ImageBitmap)$/;
  if (!kinds.test(value?.[Symbol.toStringTag])) return null;
  const width = value.naturalWidth ?? value.videoWidth ?? value.width;
  const height = value.naturalHeight ?? value.videoHeight ?? value.height;
  if (width > 0 && height > 0 && value.complete !== false && !(value.readyState < 2))
    return { width, height };
  throw new Error(`${label} is an image with no pixels: it has not loaded, or has been closed`);
}

/**
 * Turns an image, or an array of them, into ImageData, and leaves any other value as it is.
 * @param {any} value
 * @param {string} label
 * @param {typeof sizeOfImage} [measure]
 */
function readImages(value, label, measure = sizeOfImage) {
  /** @param {any} image */
  const read = (image) => {
    const size = measure(image, label);
    if (!size) return image;
    const { OffscreenCanvas } = /** @type {any} */ (globalThis);
    const context = new OffscreenCanvas(size.width, size.height).getContext('2d');
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, size.width, size.height);
  };
  if (!Array.isArray(value)) return read(value);
  return measure(value[0], label) || value[0]?.data ? value.map(read) : value;
}

module.exports = { readImages, sizeOfImage };

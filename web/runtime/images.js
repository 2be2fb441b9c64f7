// Images as arguments of an exported kernel. A module that can take none leaves this out.

/**
 * Levels from 0 to 1 with the top row first, or nothing if `image` is none.
 * @param {any} image
 * @param {boolean} isNeeded Otherwise it need not have loaded.
 */
export function readImage(image, isNeeded) {
  const width = image?.naturalWidth ?? image?.videoWidth ?? image?.displayWidth ?? image?.width;
  if (typeof width !== 'number') return undefined;
  const height = image.naturalHeight ?? image.videoHeight ?? image.displayHeight ?? image.height;
  if (!width || !height || image.complete === false || image.readyState < 2) {
    if (!isNeeded) return { data: [0, 0, 0, 0], shape: [1, 1, 4] };
    throw new Error('is an image with no pixels: it has not loaded, or has been closed');
  }
  let { data } = image;
  if (!data) {
    const context = new OffscreenCanvas(width, height).getContext('2d');
    context?.drawImage(image, 0, 0, width, height);
    data = context?.getImageData(0, 0, width, height).data;
  }
  return { data: Float32Array.from(data, (level) => level / 255), shape: [height, width, 4] };
}

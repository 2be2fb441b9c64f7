// The script of an exported page.

/** @import { DriverName, Embedded, Shipment } from './plan' */

import { decode } from './embedded.js';
import { openKernel } from './exported.js';

/**
 * Draws once or, if the kernel takes `time`, in every frame. `#cpu` or the like picks the device.
 * @param {Shipment} shipment
 * @param {Embedded[]} embedded
 */
export async function showKernel(shipment, embedded) {
  const { name, signature } = shipment.kernel;
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
  const status = /** @type {HTMLElement} */ (document.querySelector('p'));
  document.title = name;
  canvas.ariaLabel = name;
  try {
    const device = /** @type {DriverName} */ (location.hash.slice(1));
    const kernel = await openKernel(shipment, { device });
    const args = embedded.map((value, i) => decode(value, signature.parameters[i]));
    const time = args.findIndex((_, i) => signature.parameters[i].name === 'time');
    const start = performance.now();
    do {
      if (time >= 0) args[time] = [(performance.now() - start) / 1000];
      await kernel.draw(canvas, ...args);
      status.textContent = `${name} on ${kernel.device}`;
    } while (time >= 0 && (await new Promise(requestAnimationFrame)));
  } catch (error) {
    status.role = 'alert';
    status.textContent = /** @type {Error} */ (error).message;
  }
}

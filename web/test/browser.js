// Headless Chromium on its software GPU, and a server for the files that it is to see.

import { context } from 'esbuild';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const ENTRY = `${ROOT}bindings/node/dist/cellwise-browser`;

/** A block of code from the manual. */
export const block = (name) => readFileSync(`${ROOT}build/manual/${name}`, 'utf8');

export const SOFTWARE_GPU = [
  '--enable-unsafe-webgpu',
  '--enable-unsafe-swiftshader',
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
  '--use-webgpu-adapter=swiftshader',
];

export function launch(args = SOFTWARE_GPU) {
  const executablePath = process.env.CHROMIUM ?? '/usr/bin/chromium';
  return chromium.launch({ executablePath, args });
}

export async function serve(servedir) {
  const server = await context({ logLevel: 'silent' });
  const { port } = await server.serve({ servedir, host: '127.0.0.1', port: 0 });
  return { url: `http://127.0.0.1:${port}/`, close: () => server.dispose() };
}

/** A blank page of a secure origin, with the global `GPU` from a script tag. */
export async function pageWithEntry(browser, path = `${ENTRY}.js`) {
  const page = await browser.newPage();
  await page.route('**/*', (route) => route.fulfill({ contentType: 'text/html', body: '' }));
  await page.goto('http://localhost/');
  await page.addScriptTag({ path });
  await page.evaluate(installHelpers);
  return page;
}

export function installHelpers() {
  /** Typed arrays as plain ones, at every level. */
  window.plain = (value) => (typeof value === 'object' ? Array.from(value, window.plain) : value);
  /** RGBA bytes, with the top row first. */
  window.pixelsOf = (canvas) => {
    const { width, height } = canvas;
    const context = new OffscreenCanvas(width, height).getContext('2d');
    context.drawImage(canvas, 0, 0);
    return [...context.getImageData(0, 0, width, height).data];
  };
  /** The message of the error that `work` ends in. */
  window.refusal = async (work) => {
    try {
      await work();
      return 'accepted';
    } catch (error) {
      return error.message;
    }
  };
}

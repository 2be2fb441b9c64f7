import { build } from 'esbuild';
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { ENTRY, ROOT, launch, pageWithEntry } from './browser.js';

const browser = await launch();
after(() => browser.close());

test('each entry is at most 700 kB gzipped', () => {
  for (const extension of ['js', 'mjs']) {
    const { length } = gzipSync(readFileSync(`${ENTRY}.${extension}`));
    assert.ok(length <= 700_000, `${length} bytes`);
  }
});

test("a bundler takes the browser entry by the package's name, and it runs in a worker", async () => {
  const contents = `import { GPU } from 'cellwise';
    const square = new GPU().createKernel(function (a) { return a[this.thread.x] ** 2; });
    postMessage([square.device, ...square([2, 3])]);`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: `${ROOT}bindings/node` },
    bundle: true,
    minify: true,
    write: false,
  });
  const page = await pageWithEntry(browser);
  const result = await page.evaluate((script) => {
    const worker = new Worker(URL.createObjectURL(new Blob([script])));
    return new Promise((resolve) => {
      worker.onmessage = worker.onerror = (event) => resolve(event.data ?? event.message);
    });
  }, outputFiles[0].text);
  assert.deepEqual(result, ['gles30', 4, 9]);
});

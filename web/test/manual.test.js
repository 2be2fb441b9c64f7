import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { ENTRY, block, installHelpers, launch, pageWithEntry } from './browser.js';

const browser = await launch();
after(() => browser.close());

test("the manual's page inverts an image", async () => {
  const page = await browser.newPage();
  const body = `<img src="picture.png">${block('browser/in-the-browser.html')}`;
  await page.route('**/', (route) => route.fulfill({ contentType: 'text/html', body }));
  await page.route('**/*.js', (route) => route.fulfill({ path: `${ENTRY}.js` }));
  // A lossless picture, so that every reader of it sees the same levels.
  await page.setContent('<body style="background: linear-gradient(45deg, red, lime, blue)">');
  const png = await page.screenshot({ clip: { x: 0, y: 0, width: 400, height: 100 } });
  await page.route('**/*.png', (route) => route.fulfill({ contentType: 'image/png', body: png }));
  await page.goto('http://localhost/');
  await page.evaluate(installHelpers);
  const sums = await page.evaluate(() => {
    const [before, after] = [...document.querySelectorAll('img, canvas')].map(pixelsOf);
    return [...new Set(before.map((level, i) => (i % 4 < 3 ? level + after[i] : after[i])))];
  });
  assert.deepEqual(sums, [255]);
});

test("the manual's shader doubles a texture", async () => {
  const page = await pageWithEntry(browser);
  const doubled = await page.evaluate(`{
    const gpu = new GPU(), width = 2, height = 1;
    const texture = gpu.createKernel('() => this.thread.x + 1', { output: [2, 1], pipeline: true })();
    ${block('browser/your-own-fragment-shaders.js')}
    plain(doubled.toArray())[0].map((cell) => cell[0]);
  }`);
  assert.deepEqual(doubled, [2, 4]);
});

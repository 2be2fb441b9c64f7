import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { ROOT, installHelpers, launch, serve } from './browser.js';

const browser = await launch();
const server = await serve(`${ROOT}build/web/playground`);
after(() => Promise.all([browser.close(), server.close()]));

test('the playground shows each example, a dropped image, and an error at its line', async () => {
  const page = await browser.newPage();
  await page.goto(server.url);
  await page.evaluate(installHelpers);
  const shows = (id, text) => page.locator(id).getByText(text).waitFor({ timeout: 120_000 });
  await shows('#timings', /960 × 540 on webgpu: [\d.]+ ms a frame/);
  await shows('#code', '@compute');

  await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(2, 1);
    Object.assign(canvas.getContext('2d'), { fillStyle: '#ff0033' }).fillRect(0, 0, 2, 1);
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([await canvas.convertToBlob()], 'red.png'));
    document.dispatchEvent(new DragEvent('drop', { dataTransfer }));
  });
  await page.selectOption('#mode', 'webgl2');
  await shows('#timings', '2 × 1 on gles30');
  const pixels = await page.evaluate(() => pixelsOf(document.querySelector('canvas')));
  assert.deepEqual(pixels, [255, 0, 51, 255, 255, 0, 51, 255]);

  await page.selectOption('#mode', 'cpu');
  for (const name of ['Edges', 'Mandelbrot']) {
    await page.selectOption('#example', name);
    await shows('#code', name.toLowerCase());
  }

  await page.fill('textarea', 'function f() {\n  const a = 1;\n  this.color(a, b, 0); // <b>\n}');
  await page.press('textarea', 'Control+Enter');
  await shows('#error', /'b'[^]*<b>/);
  assert.equal(await page.locator('#lines :nth-child(3)').getAttribute('class'), 'wrong');
});

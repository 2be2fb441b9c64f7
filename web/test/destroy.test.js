import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { launch, pageWithEntry } from './browser.js';

const browser = await launch();
after(() => browser.close());

async function inPage(work, mode) {
  const page = await pageWithEntry(browser);
  await page.evaluate(() => {
    window.doubler = (gpu, settings) =>
      gpu.createKernel('function (a) { return 2 * a[this.thread.x]; }', settings);
    window.paint = (gpu) =>
      gpu.createKernel('function () { this.color(1, 0, 0); }', {
        graphical: true,
        output: [1, 1],
      })();
  });
  return page.evaluate(work, mode).finally(() => page.close());
}

for (const name of ['webgl2', 'webgl']) {
  test(`our ${name} context goes with the last GPU object, and comes anew`, async () => {
    const seen = await inPage(async (mode) => {
      const [first, second] = [new GPU({ mode }), new GPU({ mode })];
      const kernel = doubler(second);
      const gl = kernel.context;
      paint(first);
      await first.destroy();
      await first.destroy();
      const shared = plain(kernel([1]));
      await second.destroy();
      return [
        shared,
        gl.isContextLost(),
        pixelsOf(first.canvas),
        plain(doubler(second)([2])),
        plain(doubler(new GPU({ mode }))([3])),
      ];
    }, name);
    assert.deepEqual(seen, [[2], true, [255, 0, 0, 255], [4], [6]]);
  });
}

test('textures and shaders outlive destroy, and keep the context until they go', async () => {
  const seen = await inPage(async () => {
    const gpu = new GPU({ mode: 'webgl2' });
    const texture = doubler(gpu, { pipeline: true })([1]);
    const shader = gpu.createShader(
      '#version 300 es\nout highp vec4 color; void main() { color = vec4(5); }',
      { output: [1] },
    );
    await gpu.destroy();
    const kept = plain(texture.toArray());
    texture.delete();
    const drawn = shader();
    shader.destroy();
    const cells = plain(drawn.toArray());
    drawn.delete();
    return [kept, cells, gpu.context.isContextLost()];
  });
  assert.deepEqual(seen, [[2], [[5, 5, 5, 5]], true]);
});

test('mode async releases the context that it fell back on', async () => {
  const seen = await inPage(async () => {
    navigator.gpu.requestAdapter = async () => null;
    const { getContext } = HTMLCanvasElement.prototype;
    const made = [];
    HTMLCanvasElement.prototype.getContext = function (...args) {
      made.push(getContext.apply(this, args));
      return made.at(-1);
    };
    const gpu = new GPU({ mode: 'async' });
    await doubler(gpu)([1]);
    await new GPU({ mode: 'webgl2' }).destroy();
    const before = plain(await doubler(gpu)([2]));
    await gpu.destroy();
    const lost = made.map((gl) => gl.isContextLost());
    return [before, lost, plain(await doubler(new GPU({ mode: 'async' }))([3]))];
  });
  assert.deepEqual(seen, [[4], [true], [6]]);
});

test("a context on the application's canvas goes only if we made it, and nothing is lost", async () => {
  const seen = await inPage(async () => {
    const isReleased = async ({ before = () => {}, use = (gpu) => doubler(gpu)([1]) }) => {
      const canvas = document.body.appendChild(document.createElement('canvas'));
      const gpu = new GPU({ canvas, ...before(canvas) });
      use(gpu, canvas);
      await gpu.destroy();
      const isLost = canvas.getContext('webgl2').isContextLost();
      return [isLost, doubler(new GPU({ canvas }))([1])[0]];
    };
    return {
      unused: await isReleased({}),
      showing: await isReleased({ use: paint }),
      removed: await isReleased({ use: (gpu, canvas) => [paint(gpu), canvas.remove()] }),
      theirs: await isReleased({ before: (canvas) => void canvas.getContext('webgl2') }),
      given: await isReleased({ before: (canvas) => ({ context: canvas.getContext('webgl2') }) }),
    };
  });
  assert.deepEqual(seen, {
    unused: [true, 2],
    showing: [false, 2],
    removed: [true, 2],
    theirs: [false, 2],
    given: [false, 2],
  });
});

test('an asynchronous GPU that borrows a context gives it back only once', async () => {
  const kept = await inPage(async () => {
    navigator.gpu.requestAdapter = async () => null;
    const other = doubler(new GPU({ mode: 'webgl2' }));
    other([1]);
    const gpu = new GPU({ mode: 'async' });
    const pending = gpu.createKernel('() => 2', { output: [2] })();
    await gpu.destroy();
    await Promise.allSettled([pending]);
    return plain(other([2]));
  });
  assert.deepEqual(kept, [4]);
});

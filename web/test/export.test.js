import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import {
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { ROOT, block, installHelpers, launch, serve } from './browser.js';
import { CROWDED, limitVariables } from './crowded_kernels.js';
import { SCALED_SIZES, assertWhole, installScaledImages } from './scaled_images.js';

const COMMAND = process.env.CELLWISE_COMMAND ?? `${ROOT}build/bin/cellwise`;
const DEVICES = ['webgpu', 'gles30', 'gles20', 'cpu'];
const EVERYWHERE = ['--for', DEVICES.join()];

const browser = await launch();
const scratch = mkdtempSync(path.join(tmpdir(), 'cellwise-'));
const server = await serve(scratch);
after(async () => {
  await Promise.all([browser.close(), server.close()]);
  rmSync(scratch, { recursive: true });
});

/** Exports into an empty folder. */
function exported(source, name, words, kernelFile = 'kernel.js') {
  const folder = mkdtempSync(`${scratch}/`);
  const file = path.join(folder, name);
  writeFileSync(path.join(scratch, kernelFile), source);
  execFileSync(COMMAND, ['export', kernelFile, ...words, '-o', file], { cwd: scratch });
  assert.deepEqual(readdirSync(folder), [name]);
  return file;
}

async function withModule(file, work, argument) {
  const page = await browser.newPage();
  const folder = `${server.url}${path.basename(path.dirname(file))}/`;
  await page.goto(folder);
  await page.evaluate(installHelpers);
  await page.evaluate(installScaledImages);
  await page.evaluate(limitVariables);
  await page.evaluate(
    async (url) => void (window.shipped = await import(url)),
    folder + path.basename(file),
  );
  return page.evaluate(work, argument).finally(() => page.close());
}

async function shownPage(file, device) {
  const page = await browser.newPage();
  await page.goto(`${pathToFileURL(file)}#${device}`);
  await page.evaluate(installHelpers);
  await page.locator('p:not(:empty)').waitFor();
  return page;
}

/** What the user sees, at one screen pixel for each of the canvas's. */
async function visiblePixels(page) {
  await page.addStyleTag({ content: 'canvas { position: fixed; left: 0; top: 0 }' });
  const png = await page.locator('canvas').screenshot();
  const decode = async (bytes) =>
    pixelsOf(await createImageBitmap(new Blob([Uint8Array.from(bytes)])));
  return page.evaluate(decode, [...png]);
}

const MATMUL = readFileSync(`${ROOT}bench/workloads/matmul.js`, 'utf8');

test('a matmul module is at most 20 kB gzipped', () => {
  const words = ['a=random:1024x1024', 'b=random:1024x1024', '--const', 'n=1024'];
  const { length } = gzipSync(readFileSync(exported(MATMUL, 'matmul.mjs', words)));
  assert.ok(length <= 20_000, `${length} bytes`);
});

test('a module multiplies matrices of other sizes on every device, and checks its arguments', async () => {
  const file = exported(MATMUL, 'matmul.mjs', [
    'a=random:64x64',
    'b=random:64x64',
    '--const',
    'n=64',
    ...EVERYWHERE,
  ]);
  const matrix = (rows, columns) =>
    Array.from({ length: rows }, (_, y) =>
      Array.from({ length: columns }, (_, x) => (x * 7 + y) % 5),
    );
  const [a, b] = [matrix(37, 64), matrix(64, 70)];
  const product = a.flatMap((row) =>
    b[0].map((_, x) => row.reduce((sum, cell, i) => sum + cell * b[i][x], 0)),
  );
  const { results, square, messages } = await withModule(
    file,
    async ([devices, ...args]) => {
      const seen = {
        results: [],
        square: plain(
          (
            await shipped.default(
              [
                [1, 2],
                [3, 4],
              ],
              [
                [5, 6],
                [7, 8],
              ],
            )
          ).data,
        ),
      };
      for (const device of devices) {
        const kernel = await shipped.open({ device });
        const { data, shape } = await kernel.over([37, 70]).run(...args);
        seen.results.push([kernel.device, shape, plain(data)]);
      }
      const wrong = [[[[1]]], [[1], [[1]]], [[[1], [1, 2]], [[1]]], [[['1']], [[1]]]];
      return {
        ...seen,
        messages: await Promise.all(wrong.map((each) => refusal(() => shipped.default(...each)))),
      };
    },
    [DEVICES, a, b],
  );
  assert.deepEqual(square, [19, 22, 43, 50]);
  assert.deepEqual(
    results,
    DEVICES.map((device) => [device, [37, 70], product]),
  );
  const expected = [
    /takes 2 arguments, not 1/,
    /'a' has the shape \[1\]/,
    /'a' is ragged/,
    /'a' holds a value of type string/,
  ];
  messages.forEach((message, i) => assert.match(message, expected[i]));
});

test('a module holds its constants, and reports a fault', async () => {
  const source = 'function pick(at) { return this.constants.table[at[this.thread.x]]; }';
  const file = exported(source, 'pick.mjs', [
    'at=[0]',
    '--const',
    'table=[0.5, 7]',
    '--checked',
    ...EVERYWHERE,
  ]);
  const results = await withModule(
    file,
    async (devices) => {
      const seen = [];
      for (const device of devices) {
        const { run } = await shipped.open({ device });
        seen.push([plain((await run([1, 0, 1])).data), await refusal(() => run([0, 2]))]);
      }
      return seen;
    },
    DEVICES,
  );
  for (const [cells, message] of results) {
    assert.deepEqual(cells, [7, 0.5, 7]);
    assert.match(message, /table/);
  }
});

test('a module takes scaled images whole, and needs only the images that it uses', async () => {
  const source = 'function copy(image, spare) { return image[this.thread.y][this.thread.x]; }';
  const photo = `${ROOT}examples/spheres.jpg`;
  const file = exported(source, 'copy.mjs', [`image=${photo}`, `spare=${photo}`, ...EVERYWHERE]);
  const kinds = Object.keys(SCALED_SIZES);
  const results = await withModule(
    file,
    async ([devices, names]) => {
      const images = await Promise.all(names.map((name) => scaled[name]()));
      const seen = [];
      for (const device of devices) {
        const { run } = await shipped.open({ device });
        const copy = async (image) => {
          const { data, shape } = await run(image, new Image());
          return cornersOf(
            data.map((level) => level * 255),
            shape[1],
            shape[0],
          );
        };
        seen.push([await Promise.all(images.map(copy)), await refusal(() => copy(new Image()))]);
      }
      return seen;
    },
    [DEVICES, kinds],
  );
  for (const [corners, message] of results) {
    kinds.forEach((kind, i) => assertWhole(corners[i], kind));
    assert.match(message, /argument 'image' is an image with no pixels/);
  }
});

test('a module takes 7 resizable arrays on a default GPUDevice, and can still fault', async () => {
  const names = [...'abcdefg'];
  const source = `function add(${names}) { return ${names.map((name) => `${name}[this.thread.x]`).join(' + ')}; }`;
  const file = exported(source, 'add.mjs', [
    ...names.map((name) => `${name}=[0.5]`),
    '--checked',
    ...EVERYWHERE,
  ]);
  const results = await withModule(
    file,
    async (devices) => {
      const context = await (await navigator.gpu.requestAdapter()).requestDevice();
      const args = Array(7).fill(
        new Float32Array(new ArrayBuffer(16, { maxByteLength: 64 })).fill(2),
      );
      const seen = [];
      for (const device of devices) {
        const { run, over } = await shipped.open({ device, context });
        seen.push([plain((await run(...args)).data), await refusal(() => over([5]).run(...args))]);
      }
      return seen;
    },
    DEVICES,
  );
  for (const [cells, message] of results) {
    assert.deepEqual(cells, [14, 14, 14, 14]);
    assert.match(message, /index 4 is out of range .* 'a'/);
  }
});

test('a module cuts a large launch into pieces, which cover every cell and keep its fault', async () => {
  const source = `function index(a) {
    const { x, y, z } = this.thread;
    const cell = (z * this.output.y + y) * this.output.x + x;
    return cell + a[cell === a[0] ? 9 : 1];
  }`;
  const file = exported(source, 'index.mjs', [
    'a=[1, 0]',
    '--size',
    '301x67x13',
    '--fixed-sizes',
    '--checked',
    ...EVERYWHERE,
  ]);
  const results = await withModule(
    file,
    async (devices) => {
      let pieces = 0;
      const count = ({ prototype }, name) => {
        const original = prototype[name];
        prototype[name] = function (...args) {
          pieces++;
          return original.apply(this, args);
        };
      };
      count(GPUComputePassEncoder, 'dispatchWorkgroups');
      count(WebGL2RenderingContext, 'scissor');
      count(WebGLRenderingContext, 'scissor');
      const seen = [];
      for (const device of devices) {
        const { run } = await shipped.open({ device });
        pieces = 0;
        const { data } = await run([-1, 0]);
        const outcome = {
          device,
          pieces,
          wrong: data.findIndex((cell, i) => cell !== i),
          faults: [],
        };
        for (const cell of [5, 262000]) {
          const fresh = await shipped.open({ device });
          outcome.faults.push(await refusal(() => fresh.run([cell, 0])));
        }
        seen.push(outcome);
      }
      return seen;
    },
    DEVICES.slice(0, 3),
  );
  for (const { device, pieces, wrong, faults } of results) {
    // On WebGL 1, the marks of faults take a second draw.
    assert.ok(pieces > (device === 'gles20' ? 2 : 1), device);
    assert.equal(wrong, -1);
    assert.match(faults[0], /at cell 5: index 9/);
    assert.match(faults[1], /at cell 262000: index 9/);
  }
});

test("destroy releases a module's WebGL context", async () => {
  const file = exported('function one(a) { return a[0]; }', 'one.mjs', ['a=[1]']);
  const [wasLost, isLost, message] = await withModule(file, async () => {
    const { getContext } = HTMLCanvasElement.prototype;
    let gl;
    HTMLCanvasElement.prototype.getContext = function (...args) {
      return (gl = getContext.apply(this, args));
    };
    const kernel = await shipped.open({ device: 'gles30' });
    await kernel.run([1]);
    const before = gl.isContextLost();
    kernel.destroy();
    return [before, gl.isContextLost(), await refusal(() => kernel.run([1]))];
  });
  assert.deepEqual([wasLost, isLost], [false, true]);
  assert.match(message, /kernel 'one' has been destroyed/);
});

for (const [name, { source, expected }] of Object.entries(CROWDED)) {
  test(`a module keeps within Safari's limit on variables, with ${name}`, async () => {
    const file = exported(source, 'crowded.mjs', [
      '--size',
      `${expected.length}`,
      '--for',
      'webgpu',
    ]);
    assert.deepEqual(
      await withModule(file, async () => [...(await shipped.default()).data]),
      expected,
    );
  });
}

test('a page shows its picture from a file, with row 0 at the top', async () => {
  const source = 'function ramp(tint) { this.color(this.thread.x, this.thread.y, tint); }';
  const file = exported(source, 'ramp.html', ['tint=0.2', '--size', '2x2', ...EVERYWHERE]);
  const released = { gles30: 'webgl2', gles20: 'webgl' };
  for (const device of [...DEVICES, ...Object.values(released)]) {
    const page = await shownPage(file, device);
    assert.equal(await page.textContent('p'), `ramp on ${released[device] ?? device}`);
    assert.equal(await page.locator('progress').count(), 0);
    const pixels = await visiblePixels(page);
    assert.deepEqual(pixels, [0, 0, 51, 255, 255, 0, 51, 255, 0, 255, 51, 255, 255, 255, 51, 255]);
    await page.close();
  }
});

test('a page shows that a run is in progress', async () => {
  const source =
    'function slow() { let x = this.thread.x; while (x >= 0) x = Math.abs(Math.sin(x)); this.color(x, 0, 0); }';
  const page = await browser.newPage();
  await page.goto(`${pathToFileURL(exported(source, 'slow.html', ['--size', '1x1']))}#cpu`);
  await page.getByRole('status').getByText('Running slow…').waitFor();
  assert.ok(await page.isVisible('progress'));
  await page.close();
});

test('a page moves if its kernel takes time', async () => {
  const file = exported('function fade(time) { this.color(time, 0, 0); }', 'fade.html', [
    '--size',
    '1x1',
  ]);
  const page = await shownPage(file, 'gles30');
  const red = await page.waitForFunction(
    () => pixelsOf(document.querySelector('canvas'))[0] === 255,
  );
  assert.ok(await red.jsonValue());
  await page.close();
});

test('on the CPU, a module can be cancelled, and runs where WebAssembly is forbidden', async () => {
  const source = 'function (step) { let v = this.thread.x; while (v < 5) v += step; return v; }';
  const file = exported(source, 'count.mjs', ['step=0.5', '--size', '2', '--for', 'cpu']);
  const seen = await withModule(file, async () => {
    const kernel = await shipped.open();
    const stopped = await refusal(() => kernel.until(AbortSignal.timeout(200)).run(1e-30));
    const { data } = await kernel.run(1.5);
    const policy = { httpEquiv: 'Content-Security-Policy', content: "script-src 'self'" };
    document.head.append(Object.assign(document.createElement('meta'), policy));
    window.WebAssembly = undefined;
    const printed = await shipped.open();
    return [stopped, plain(data), printed.device, plain((await printed.run(1.5)).data)];
  });
  assert.deepEqual(seen, ['signal timed out', [6, 5.5], 'cpu', [6, 5.5]]);
});

test('names and comments stay text', async () => {
  const markup = '<!--<script></script><img src=x>`${oops}`';
  const source = `// ${markup}\nfunction $é(a) { /* ${markup} */ this.color(a[0], 0, 0); }`;
  const name = `${markup.replace('/', '')}\n*\\".js`;
  const file = exported(source, 'page.html', ['a=[1]', '--size', '1x1', '--checked'], name);
  for (const device of ['webgpu', 'cpu']) {
    const page = await shownPage(file, device);
    assert.equal(await page.textContent('p'), `$é on ${device}`);
    assert.equal(await page.locator('img').count(), 0);
    await page.close();
  }
});

test("the manual's exports run as it shows", async () => {
  const folder = mkdtempSync(`${scratch}/`);
  for (const name of ['bench', 'examples']) symlinkSync(ROOT + name, `${folder}/${name}`);
  const commands = block('shipping/modules.sh') + block('shipping/pages.sh');
  const env = { PATH: `${path.dirname(COMMAND)}:${process.env.PATH}` };
  execFileSync('bash', ['-ec', commands], { cwd: folder, env });

  // The example was exported for an inner size of 1024.
  const before = `const rows = 1, columns = 2, a = [Array(1024).fill(2)];
    const b = Array(1024).fill([1, 3]);`;
  writeFileSync(
    `${folder}/user.mjs`,
    `${before}\n${block('shipping/modules.js')}\nexport { data, kernel };`,
  );
  const results = () => [shipped.data[0], shipped.data[1], shipped.kernel.device];
  assert.deepEqual(await withModule(`${folder}/user.mjs`, results), [2048, 6144, 'gles30']);

  const page = await shownPage(`${folder}/spheres.html`, 'cpu');
  assert.ok(new Set(await visiblePixels(page)).size > 100);
  await page.close();
});

test('a module takes no longer array where one element served as a number', async () => {
  const source = 'function (a, s) { return a[this.thread.x] * s; }';
  const file = exported(source, 'single.mjs', ['a=[0.5]', 's=[0.5]', '--for', 'cpu']);
  const { default: scale } = await import(pathToFileURL(file));
  assert.deepEqual([...(await scale([1, 2], [3])).data], [3, 6]);
  await assert.rejects(scale([1, 2], [3, 4]), /exported for s.extent0 from 1 to 1, not 2/);
});

test('a module quotes an integer past 2^31 as it was given', async () => {
  const source = 'function (a, key) { return a[this.thread.x] + (key >>> 28); }';
  const file = exported(source, 'key.mjs', ['a=[0.5,1]', 'key=3000000000', '--for', 'cpu']);
  const { default: shift } = await import(pathToFileURL(file));
  assert.deepEqual([...(await shift([0, 1], 3e9)).data], [11, 12]);
  await assert.rejects(shift([0, 1], 4e9), /from 3000000000 to 3000000000, not 4000000000/);
});

test('a module shares neither its arguments nor its shape with the caller', async () => {
  const source = 'function (a) { return 2 * a[this.thread.x]; }';
  const file = exported(source, 'twice.mjs', ['a=random:2', '--size', '2x1', '--for', 'cpu']);
  const { default: twice } = await import(pathToFileURL(file));
  const shared = new Float32Array(2);
  const tensor = { data: shared, shape: [2], at: (i) => shared[i] };
  for (let round = 0; round < 2; round++) {
    const results = await Promise.all(
      [shared, tensor, shared].map((argument, i) => {
        shared.fill(i + 1);
        return twice(argument);
      }),
    );
    assert.deepEqual(
      results.map(({ data, shape }) => [data[1], ...shape]),
      [2, 4, 6].map((value) => [value, 1, 2]),
    );
    results[0].shape.reverse();
  }
});

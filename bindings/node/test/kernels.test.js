'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { GPU, Texture, addonError, alias, input, loadImage, utils } = require('..');
const { MODES, NEEDS_ADDON, plain, revive } = require('./support');

function copy(a) {
  return a[this.thread.x];
}

function increment(a) {
  return a[this.thread.x] + 1;
}

const cpu = new GPU({ mode: 'cpu' });
const gl = new GPU({ mode: 'headlessgl' });

for (const mode of [...MODES, 'dev']) {
  const gpu = new GPU({ mode });

  test(`results are typed rows inside plain arrays (${mode})`, async () => {
    const kernel = gpu.createKernel(function () {
      return [this.thread.x, this.thread.y + 10 * this.thread.z];
    });
    const cell = (x, rest) => Float32Array.of(x, rest);
    assert.deepEqual(await kernel.setOutput({ x: 2, y: 1, z: 2 })(), [
      [[cell(0, 0), cell(1, 0)]],
      [[cell(0, 10), cell(1, 10)]],
    ]);
    assert.deepEqual(await kernel.setOutput([1])(), [cell(0, 0)]);
  });

  test(`images come in with the bottom row first, and leave as they came (${mode})`, async () => {
    const image = { width: 1, height: 2, data: Uint8ClampedArray.of(1, 2, 3, 4, 250, 0, 128, 255) };
    const draw = gpu.createKernel(
      function (picture) {
        const [r, g, b, a] = picture[this.thread.y][this.thread.x];
        this.color(r, g * 1000, b, a);
      },
      { graphical: true, output: [1, 2] },
    );
    assert.equal(await draw(image), undefined);
    assert.deepEqual(plain(await draw.getPixels()), [1, 255, 3, 4, 250, 0, 128, 255]);
    assert.deepEqual(plain(await draw.getPixels(true)), [250, 0, 128, 255, 1, 255, 3, 4]);
    assert.deepEqual([draw.canvas.width, draw.canvas.height], [1, 2]);
  });

  test(`a pipeline is traced once and takes its arguments at the call (${mode})`, async () => {
    const step = gpu.createKernel(increment, { output: [2] });
    let traces = 0;
    const pipeline = gpu.createPipeline(
      function (start) {
        traces++;
        let last = start;
        for (let i = 0; i < this.constants.steps; i++) last = step(last);
        return { first: step(start), last };
      },
      { constants: { steps: 5 } },
    );
    const values = Float32Array.of(0, 10);
    const pending = pipeline(values);
    values.fill(7);
    assert.deepEqual(await pending, {
      first: Float32Array.of(1, 11),
      last: Float32Array.of(5, 15),
    });
    assert.deepEqual(plain((await pipeline(values)).last), [12, 12]);
    assert.equal(traces, 1);
    assert.deepEqual(plain((await pipeline.setConstants({ steps: 1 })(values)).last), [8, 8]);
  });
}

for (const mode of MODES) {
  test(`a kernel map gives what each function returned (${mode})`, async () => {
    const { result, doubled, pair, unused } = await new GPU({ mode }).createKernelMap(
      { doubled: (x) => 2 * x, pair: (x) => [x, -x], unused: () => 1 },
      'function (a) { const v = a[this.thread.x]; if (v > 1) pair(v); return doubled(v) + 1; }',
    )([1, 2]);
    assert.deepEqual(plain([result, doubled, pair, unused]), [
      [3, 5],
      [2, 4],
      [
        [0, 0],
        [2, -2],
      ],
      [0, 0],
    ]);
  });
}

test('mode webgl has trigonometry and pixels', NEEDS_ADDON, () => {
  const gpu = new GPU({ mode: 'webgl' });
  const draw = gpu.createKernel('function (a) { this.color(Math.sin(a), 0, 1); }', {
    graphical: true,
    output: [1, 1],
  });
  draw(0.5);
  assert.deepEqual([draw.device, ...draw.getPixels()], ['gles20', 122, 0, 255, 255]);
  assert.throws(() => draw.setMath('default')(0.5), /gles20 cannot/);
});

test('a large result arrives whole', () => {
  const result = cpu.createKernel('function () { return this.thread.x; }', {
    output: [3_000_001],
  })();
  assert.ok(result.length === 3_000_001 && result.every((value, i) => value === i));
});

test('declared types say only that rows are vectors', () => {
  const kernel = cpu.createKernel(copy, { output: [1], argumentTypes: { a: 'Array2D(2)' } });
  assert.deepEqual(plain(kernel([[1, 2, 3]])), [[1, 2, 3]]);
  const vector = cpu.createKernel((v) => v, { output: [1], argumentTypes: ['Array(2)'] });
  assert.deepEqual(plain(vector([4, 5])), [[4, 5]]);
});

test('an input is read flat, and rows may lie anywhere', () => {
  assert.deepEqual(
    plain(cpu.createKernel(copy, { output: [4] })(input([1, 2, 3, 4], [2, 2]))),
    [1, 2, 3, 4],
  );
  const kernel = cpu.createKernel('function (a) { return a[this.thread.y][this.thread.x]; }');
  const all = Int16Array.of(9, 1, 2, 3, 4);
  assert.deepEqual(plain(kernel([all.subarray(1, 3), all.subarray(3)])), [
    [1, 2],
    [3, 4],
  ]);
  assert.deepEqual(plain(kernel([all.subarray(3), all.subarray(1, 3)])), [
    [3, 4],
    [1, 2],
  ]);
  assert.deepEqual(plain(kernel([all.subarray(3), Float64Array.of(0.5, 1)])), [
    [3, 4],
    [0.5, 1],
  ]);
});

test('one index reads a single row or column, but no wider array', () => {
  const kernel = cpu.createKernel('function (a) { return a[this.thread.x] + 1; }', { output: [2] });
  assert.deepEqual(plain([kernel([[1], [2]]), kernel([[3, 4]])]), [
    [2, 3],
    [4, 5],
  ]);
  assert.throws(
    () =>
      kernel([
        [1, 2],
        [3, 4],
      ]),
    /row of 'a'/,
  );
});

test('integer outputs and boundary rules', () => {
  const kernel = cpu.createKernel('function (a) { return a[this.thread.x - 1]; }', {
    outputType: Int32Array,
  });
  const ids = Int32Array.of(2 ** 30 + 1, 7);
  assert.deepEqual(kernel(ids), Int32Array.of(0, 2 ** 30 + 1));
  assert.deepEqual(kernel.setBoundary({ a: 'wrap' })(ids), Int32Array.of(7, 2 ** 30 + 1));
  assert.throws(() => kernel.setBoundary('mirror'), /mirror/);
});

test('loops are not capped, constants change and Infinity stays', () => {
  const kernel = gl.createKernel(
    function (n) {
      let count = 0;
      while (count < n) count++;
      return count / this.constants.divisor;
    },
    { output: [1], constants: { divisor: 1, unused: 'text' } },
  );
  assert.equal(kernel(5000)[0], 5000);
  assert.equal(kernel.setConstants({ divisor: 0 })(5000)[0], Infinity);
});

test('a mutable texture is overwritten, and its clones and users follow the rules', () => {
  const kernel = gl.createKernel(increment, { pipeline: true });
  const texture = kernel([1]);
  const clone = texture.clone();
  const reader = cpu.createKernel('function () { return this.constants.t[0]; }', {
    output: [1],
    constants: { t: texture },
  });
  assert.equal(reader()[0], 2);
  assert.equal(kernel([5]), texture);
  assert.deepEqual(plain([texture.toArray(), clone.toArray(), reader()]), [[6], [2], [6]]);
  assert.throws(() => kernel(texture), /immutable/);
  texture.clear();
  assert.deepEqual(plain([texture.toArray(), clone.toArray()]), [[0], [2]]);
  kernel.setImmutable(true);
  assert.deepEqual(plain(kernel(kernel(clone)).toArray()), [4]);
});

test('mode cpu pipelines plain arrays, and other modes textures', () => {
  const kernel = cpu.createKernel(increment, { pipeline: true });
  const first = kernel([1]);
  assert.equal(kernel([2]), first);
  assert.deepEqual(first, Float32Array.of(3));
  assert.ok(new GPU().createKernel(increment, { outputToTexture: true })([1]) instanceof Texture);
});

test('combined kernels pass textures and give arrays', () => {
  const kernel = gl.createKernel(increment);
  const twice = gl.combineKernels(kernel, (a) => {
    const between = kernel(a);
    assert.ok(between instanceof Texture);
    return kernel(between);
  });
  assert.deepEqual([twice([1]), kernel([1])], [Float32Array.of(3), Float32Array.of(2)]);
});

test('native functions choose their device, and win over helpers', () => {
  const gpu = new GPU()
    .addFunction('function pick() { return -1; }')
    .injectNative('float twice(float x) { return 2.0 * x; }')
    .addNativeFunction(
      'pick',
      'vec2 pick(bool big, int n) { return vec2(big ? twice(float(n)) : 0.0, isOdd(n)); }',
    )
    .addNativeFunction('isOdd', 'bool isOdd(int n) { return n % 2 == 1; }');
  const kernel = gpu.createKernel(
    'function (a) { return pick(a[this.thread.x] > 2, a[this.thread.x]); }',
  );
  assert.deepEqual(plain(kernel([1, 4.5])), [
    [0, 1],
    [8, 0],
  ]);
  if (addonError) return;
  assert.match(kernel.device, /^gles/);
  assert.throws(() => kernel.toString([1]), /shader language/);
  const other = gpu.createKernel(copy);
  other([1]);
  assert.equal(other.device, gpu.device);
});

test('a seed replays a sequence of calls on every device', () => {
  const draw = (gpu, randomSeed) => {
    const kernel = gpu.createKernel(() => Math.random(), { output: [3], randomSeed });
    return [kernel(), kernel()];
  };
  const [first, second] = draw(cpu, 0.25);
  assert.notDeepEqual(first, second);
  assert.notDeepEqual(draw(cpu, 0.5)[0], first);
  assert.deepEqual(draw(gl, 0.25), [first, second]);
  const exported = revive(
    cpu.createKernel(() => Math.random(), { output: [3], randomSeed: 0.25 }).toString(),
  );
  assert.deepEqual(plain([exported(), exported()]), plain([first, second]));
});

test('an exported kernel takes other numbers, sizes and array constants', () => {
  const kernel = cpu.createKernel(
    function (a, k) {
      return a[this.thread.x - 1] * k + this.constants.table[0];
    },
    { output: [2], constants: { table: [100] }, boundary: 'wrap' },
  );
  const text = kernel.toString(Uint8Array.of(1, 2), 2);
  assert.deepEqual(plain(revive(text)([1, 2, -3], 0.5)), [98.5, 100.5]);
  assert.deepEqual(plain(revive(text, { constants: { table: [7] } })([1], 1)), [8, 8]);
  assert.throws(() => revive(text)([[1]], 1), /levels/);
});

test('toJSON survives text', () => {
  const kernel = cpu.createKernel(
    'function () { return half(this.constants.ids[0] - 2 ** 30) + 1 / this.constants.big; }',
    {
      output: [1],
      functions: ['function half(x) { return x / 2; }'],
      constants: { ids: Int32Array.of(2 ** 30 + 1), big: Infinity },
    },
  );
  assert.equal(gl.createKernel(JSON.parse(JSON.stringify(kernel)))()[0], 0.5);
});

test('an asynchronous kernel leaves the event loop free', async () => {
  const kernel = cpu.createKernel(increment, { asyncMode: true });
  const values = Float32Array.of(1);
  let turned = false;
  setImmediate(() => (turned = true));
  const pending = kernel(values);
  values[0] = 50;
  assert.deepEqual(await pending, Float32Array.of(2));
  // Answers that come quickly enough are all taken in one turn.
  for (let i = 0; i < 5000 && !turned; i++) await kernel(values);
  assert.ok(turned);
});

test('a pipeline refuses what a trace cannot replay', async () => {
  const step = cpu.createKernel(increment);
  const refused = (orchestration, message) =>
    assert.rejects(cpu.createPipeline(orchestration)([1]), message);
  await refused((a) => a[0], /cannot be read/);
  await refused((a) => step(a + 1), /arithmetic/);
  await refused(() => step([Math.random()]), /random/);
  await refused((a) => gl.createKernel(increment)(a), /own GPU/);
  await refused(() => 1, /must return/);
});

test('old names of settings still work', () => {
  const kernel = gl.createKernel(increment).setDimensions([1]).setOutputToTexture(true);
  assert.deepEqual([kernel.output, kernel.pipeline, kernel.argumentNames], [[1], true, ['a']]);
});

test('helpers keep their names', () => {
  assert.equal(
    utils.getMinifySafeName(() => copy),
    'copy',
  );
  assert.equal(alias('other', copy).name, 'other');
  assert.throws(() => alias('a; b', copy), /name/);
});

test('loadImage reads a file', () => {
  const image = loadImage(path.join(__dirname, '../../../examples/spheres.jpg'));
  assert.equal(image.data.length, image.width * image.height * 4);
  assert.equal(image.data[3], 255);
  assert.throws(() => loadImage('missing.png'), /missing\.png/);
});

for (const mode of ['cpu', 'dev']) {
  test(`a vector that is not returned is all NaN, and a constant has a bare name (${mode})`, () => {
    const kernel = new GPU({ mode }).createKernel(
      'function () { if (this.thread.x > 0) return [1, scale]; }',
      { output: [2], constants: { scale: 5 } },
    );
    assert.deepEqual(plain(kernel()), [
      [NaN, NaN],
      [1, 5],
    ]);
  });
}

'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { GPU, input } = require('..');
const { MODES, QUICK_MODE, plain } = require('./support');

const INCREMENT = 'function (a) { return a[this.thread.x] + 1; }';

for (const mode of [...MODES, QUICK_MODE, 'dev']) {
  const gpu = new GPU({ mode });

  test(`results are read at any depth (${mode})`, async () => {
    for (const asyncMode of [false, true]) {
      const k = gpu.createKernel(INCREMENT, { asyncMode });
      const deep = (v) => ({ x: [k(v), { y: k(k(v)) }] });
      const expected = { x: [Float32Array.of(2), { y: Float32Array.of(3) }] };
      assert.deepEqual(await gpu.combineKernels(k, deep)([1]), expected);
      assert.deepEqual(await gpu.createPipeline(deep)([1]), expected);
    }
  });

  test(`a pipeline may call a combination (${mode})`, async () => {
    const k = gpu.createKernel(INCREMENT);
    const twice = gpu.combineKernels(k, (v) => k(k(v)));
    assert.deepEqual(plain(await gpu.createPipeline((v) => k(twice(v)))([1])), [4]);
  });

  test(`a combination may return a cycle (${mode})`, async () => {
    const k = gpu.createKernel(INCREMENT);
    const result = await gpu.combineKernels(k, (v) => {
      const node = { value: k(v) };
      return Object.assign(node, { self: node });
    })([1]);
    assert.deepEqual(result.self.value, Float32Array.of(2));
  });

  test(`each combined call has a result of its own (${mode})`, async () => {
    const k = gpu.createKernel(INCREMENT, { pipeline: true });
    const combined = gpu.combineKernels(k, (v) => [k(v), k([5]), k(k(v))]);
    assert.deepEqual(plain(await combined([1])), [[2], [6], [3]]);
  });

  test(`vectors stay vectors between kernels (${mode})`, async () => {
    const a = gpu.createKernel('function () { return [1, this.thread.x + 5]; }', { output: [3] });
    const b = gpu.createKernel('function (v) { return v[this.thread.x].g; }');
    assert.deepEqual(plain(await gpu.combineKernels(a, b, () => b(a()))()), [5, 6, 7]);
    assert.deepEqual(plain(await gpu.createPipeline(() => b(a()))()), [5, 6, 7]);
  });
}

for (const mode of ['cpu', 'dev']) {
  test(`rounds of a pipeline may differ through the program's state (${mode})`, async () => {
    const gpu = new GPU({ mode });
    const text = 'function (u, t, w) { return u[0] + t + 10 * w[0] + 100 * this.constants.c; }';
    const add = gpu.createKernel(text, { output: [1], constants: { c: 0 } });
    const weights = Float32Array.of(0);
    const rounds = (u) => {
      for (let t = 0; t < 4; t++) {
        weights[0] = t;
        if (t < 2) add.setConstants({ c: t });
        else add.constants.c = t;
        u = add(u, t, weights);
      }
      return u;
    };
    const pipeline = gpu.createPipeline(rounds);
    assert.deepEqual(plain(await pipeline([0])), [666]);
    assert.deepEqual(plain(await pipeline([1])), [667]);

    const halve = gpu.createKernel(
      'function (a) { const { x } = this.thread; return a[2 * x] + a[2 * x + 1]; }',
    );
    const pyramid = gpu.createPipeline((a) => [2, 1].map((n) => (a = halve.setOutput([n])(a))));
    assert.deepEqual(plain(await pyramid([1, 2, 3, 4])), [[3, 7], [10]]);
  });
}

test("a pipeline's steps go on with one seeded sequence when their settings change", async () => {
  const gpu = new GPU({ mode: 'cpu' });
  const draws = () => {
    const noise = gpu.createKernel('function () { return Math.random() + this.constants.c; }', {
      output: [3],
      randomSeed: 1,
      constants: { c: 0 },
    });
    return () => [1, 2, 3].map((c) => noise.setConstants({ c })());
  };
  assert.deepEqual(plain(await gpu.createPipeline(draws())()), plain(draws()()));
});

test('a pipeline takes a Buffer as it is at the call', async () => {
  const gpu = new GPU({ mode: 'cpu' });
  const increment = gpu.createKernel(INCREMENT, { output: [3] });
  const pipeline = gpu.createPipeline((a) => increment(a));
  for (const wrap of [(bytes) => bytes, (bytes) => input(bytes, [3])]) {
    const bytes = Buffer.from([1, 2, 3]);
    const result = pipeline(wrap(bytes));
    bytes.fill(9);
    assert.deepEqual(plain(await result), [2, 3, 4]);
  }
});

'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { GPU } = require('..');
const { MODES, plain } = require('./support');

const INCREMENT = 'function (a) { return a[this.thread.x] + 1; }';

for (const mode of [...MODES, 'reference', 'dev']) {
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

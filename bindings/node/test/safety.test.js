'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { GPU, input } = require('..');
const { QUICK_MODE, runAlone } = require('./support');

const COPY = 'function (a) { return a[this.thread.x]; }';

test('a bad argument is an error that names it', () => {
  const gpu = new GPU({ mode: QUICK_MODE });
  const kernel = gpu.createKernel(COPY, { output: [2] });
  const detached = new Float32Array(2);
  structuredClone(detached, { transfer: [detached.buffer] });
  const deleted = gpu.createKernel(COPY, { pipeline: true })([1]);
  deleted.delete();
  const cyclic = [];
  cyclic.push(cyclic);
  const image = { width: 2, height: 2, data: [0] };
  const bad = ['text', null, undefined, {}, 1n, [[1], [1, 2]], [[1], 2], [1, '2'], new Array(2)];
  for (const value of [...bad, detached, deleted, cyclic, image]) {
    assert.throws(() => kernel(value), /argument 'a'/);
  }
  assert.throws(() => kernel(input([[1, 2]], [1])), /needs 1 element/);
  assert.throws(() => deleted.toArray(), /deleted/);
  assert.deepEqual(kernel([1, 2]), Float32Array.of(1, 2));
});

test('bad settings are errors', () => {
  assert.throws(() => new GPU({ mode: 'auto' }), /auto/);
  assert.throws(() => new GPU({ mode: 'metal' }), /metal/);
  const gpu = new GPU({ mode: QUICK_MODE });
  for (const output of [[], [-1], [1.5], [1, 1, 1, 1, 1, 1, 1], 'x', { y: 1 }]) {
    assert.throws(() => gpu.createKernel(COPY, { output }), /output/);
  }
  assert.throws(() => gpu.createKernel(COPY, { output: [2 ** 40] })([1]), /too large/);
  assert.throws(() => gpu.createKernel(3), /must be a function/);
  assert.throws(() => input([1, 2, 3], [2, 2]), /does not match/);
});

test('destroy lets calls in flight end, and refuses later ones', async () => {
  const gpu = new GPU({ mode: 'async' });
  const kernel = gpu.createKernel(COPY);
  const pending = kernel([3]);
  await gpu.destroy();
  assert.deepEqual(await pending, Float32Array.of(3));
  await assert.rejects(kernel([3]), /destroyed/);
  assert.equal(gpu.kernels.length, 0);
});

test('a process may exit with work in flight', () => {
  const { status, errors } = runAlone((folder) => {
    const { GPU } = require(folder);
    const modes = ['cpu', 'headlessgl', ...(GPU.isWebGPUSupported ? ['webgpu'] : [])];
    for (const mode of modes) {
      const kernel = new GPU({ mode }).createKernel(() => Math.random(), {
        output: [1 << 20],
        asyncMode: true,
      });
      for (let i = 0; i < 4; i++) kernel();
    }
    process.exit(7);
  });
  assert.equal(status, 7, errors);
});

test("kernels still run in a listener for 'beforeExit'", () => {
  const { output, errors } = runAlone((folder) => {
    const kernel = new (require(folder).GPU)().createKernel((n) => n + 1, { output: [1] });
    kernel(1);
    process.once('beforeExit', () => console.log(`${kernel(2)}`));
  });
  assert.equal(output, '3', errors);
});

test('worker threads compute, and may be ended with work in flight', () => {
  // Dawn does not survive that, as the manual says.
  const variables = { CELLWISE_DEVICE: 'cpu' };
  const { status, output, errors } = runAlone(async (folder) => {
    const { Worker } = require('node:worker_threads');
    const work = async () => {
      const { parentPort, workerData } = require('node:worker_threads');
      const gpu = new (require(workerData.folder).GPU)({ mode: workerData.mode });
      const kernel = gpu.createKernel((n) => n + 1, { output: [1 << 16], asyncMode: true });
      parentPort.postMessage((await kernel(1))[0]);
      for (;;) await kernel(2);
    };
    const run = async (mode) => {
      const worker = new Worker(`(${work})()`, { eval: true, workerData: { folder, mode } });
      const [value] = await require('node:events').once(worker, 'message');
      await worker.terminate();
      return value;
    };
    console.log(
      [
        ...(await Promise.all(['cpu', 'headlessgl', 'cpu'].map(run))),
        await run('headlessgl'),
      ].join(),
    );
  }, variables);
  assert.deepEqual({ status, output }, { status: 0, output: '2,2,2,2' }, errors);
});

test('the collector frees textures', () => {
  const { output, errors } = runAlone(async (folder) => {
    const gpu = new (require(folder).GPU)({ mode: 'gpu' });
    const kernel = gpu.createKernel(() => 1, {
      output: [1 << 22],
      pipeline: true,
      immutable: true,
    });
    kernel();
    const before = process.memoryUsage.rss();
    // On Dawn about 0.6 GiB is always waiting for the collector, so a leak must be far larger.
    for (let i = 0; i < 192; i++) await new Promise(setImmediate).then(() => kernel());
    console.log((process.memoryUsage.rss() - before) / 2 ** 30);
  });
  assert.ok(Number.parseFloat(output) < 1.5, `${output} of 3 GiB stayed. ${errors}`);
});

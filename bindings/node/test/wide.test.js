'use strict';

// Accumulators, slices, views, and grids of any rank and size.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { GPU } = require('..');
const { plain } = require('./support');

const TABLE = [
  [1, 2, 3],
  [4, 5, 6],
];

function runningSum(line) {
  for (let i = 1; i < line.length; i++) line[i] += line[i - 1];
}

for (const mode of ['cpu', 'async']) {
  const gpu = new GPU({ mode });
  const upload = (value) =>
    gpu.createKernel('(a) => a[this.thread.y][this.thread.x]', { pipeline: true })(value);

  test(`accumulators come back by name (${mode})`, async () => {
    const survey = gpu.createKernel(
      function (least, values, counts) {
        const value = values[this.thread.x];
        counts[value % 2] += 1;
        least[value % 2] = Math.min(least[value % 2], value);
        return -value;
      },
      { accumulators: { counts: 'sum', least: 'min' } },
    );
    const counts = Int32Array.of(0, 10);
    const found = await survey([9, 9], [7, 4, 3], counts);
    assert.deepEqual(found, {
      result: Float32Array.of(-7, -4, -3),
      least: Float32Array.of(4, 3),
      counts: Int32Array.of(1, 12),
    });
    assert.deepEqual(counts, Int32Array.of(0, 10));
    assert.deepEqual(plain((await survey([9, 9], [], counts)).counts), [0, 10]);
  });

  test(`slices give the grid, and survive JSON (${mode})`, async () => {
    const down = gpu.createKernel(runningSum, { slices: { line: 0 } });
    assert.deepEqual(plain(await gpu.createKernel(down.toJSON())(TABLE))[1], [5, 7, 9]);
    assert.deepEqual(plain(await down.setSlices({ line: -1 })(TABLE))[1], [4, 9, 15]);
    assert.deepEqual(plain(await down([[1, 2, 3]])), [[1, 3, 6]]);
  });

  test(`a cell returns any count of numbers, in a grid of up to 6 axes (${mode})`, async () => {
    const five = gpu.createKernel('() => [this.thread.x, 1, 2, 3, 4]', { output: [2] });
    assert.deepEqual(plain(await five())[1], [1, 1, 2, 3, 4]);
    assert.deepEqual(plain(await five.setPlanar(true)()).slice(0, 2), [
      [0, 1],
      [1, 1],
    ]);
    const deep = gpu.createKernel('(a) => a[this.thread.w][0][0][0] + this.output[3]');
    assert.deepEqual(plain(await deep([[[[1]]], [[[2]]]])), [[[[3]]], [[[4]]]]);
    assert.deepEqual(await five.setPlanar(false).setOutput([0])(), []);
  });

  test(`scans take an axis, and transforms a spectrum (${mode})`, async () => {
    assert.deepEqual(plain(await gpu.scan(TABLE, { axis: 1, backward: true }))[1], [15, 11, 6]);
    assert.deepEqual(
      plain(await gpu.scan(TABLE, { axis: 0, combine: (a, b) => a * b }))[1],
      [4, 10, 18],
    );
    const large = Int32Array.of(2e9, 2e9);
    assert.deepEqual(plain(await gpu.scan([large], { axis: 1 })), [[2e9, 4e9]]);
    const half = await gpu.rfft([1, 2, 3, 4]);
    assert.deepEqual(
      plain(half)
        .flat()
        .map((part) => part + 0),
      [10, 0, -2, 2, -2, 0],
    );
    assert.deepEqual(plain(await gpu.irfft(half, 4)), [1, 2, 3, 4]);
    await assert.rejects(async () => gpu.fft([1, 2]), /takes pairs .* use rfft/);
    assert.deepEqual(
      plain(
        await gpu.ifft(
          await gpu.fft([
            [1, 2],
            [3, 4],
          ]),
        ),
      ),
      [
        [1, 2],
        [3, 4],
      ],
    );
  });

  test(`a texture has views (${mode})`, async () => {
    // Mode cpu leaves only an algorithm's result on the device.
    const sums = await gpu.scan(mode === 'cpu' ? TABLE : await upload(TABLE), {
      axis: 1,
      pipeline: true,
    });
    assert.deepEqual(plain(await sums.transposed().sliced(0, 2, 0, -1).toArray()), [
      [6, 15],
      [3, 9],
    ]);
    assert.deepEqual(plain(await sums.indexed(1, 0).broadcastTo([2, 2]).toArray()), [
      [1, 4],
      [1, 4],
    ]);
    assert.equal(await sums.indexed(0, 1).indexed(0, 2).toArray(), 15);
    assert.deepEqual(plain(await sums.sliced(0, 0, 0).toArray()), []);
    const scale = gpu.createKernel('(a, by) => a[this.thread.x] * by', { output: [2] });
    assert.deepEqual(
      plain(await scale(sums.indexed(1, 2), sums.indexed(0, 1).indexed(0, 0))),
      [24, 60],
    );
    assert.throws(() => sums.sliced(1, 0, 4), /out of range on axis 1/);
    assert.throws(() => sums.broadcastTo([4, 2]), /cannot broadcast \[2, 3\] to \[2, 4\]/);
  });
}

test('mistakes with written arrays are named', async () => {
  const gpu = new GPU({ mode: 'cpu' });
  const sum = (text, settings) =>
    gpu.createKernel(text, { output: [1], accumulators: { a: 'sum' }, ...settings });
  assert.throws(() => sum('(a) => a[0]')([1]), /'a\[i\] \+= value'/);
  assert.throws(() => sum('(b) => b[0]')([1]), /names 'a', which is no parameter/);
  assert.throws(() => sum('(a) => 0', { accumulators: { a: 'mean' } }), /'sum', 'min' or 'max'/);
  assert.throws(() => sum('(a) => 0', { slices: ['a'] }), /slices must be an object/);
  assert.throws(() => sum('(a) => { a[0] += 1; }').toString([1]), /accumulator/);
  assert.throws(
    () => gpu.createKernel('() => this.thread.w', { output: [1, 1, 1, 2] }).toString(),
    /axes/,
  );
  assert.throws(
    () => new GPU({ mode: 'dev' }).createKernel(runningSum, { slices: { line: 0 } }),
    /mode 'dev'/,
  );
  await assert.rejects(
    gpu.createPipeline((a) => sum('(a) => { a[0] += 1; }')(a))([1]),
    /combineKernels/,
  );
});

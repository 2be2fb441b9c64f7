'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { GPU, Texture } = require('..');
const { plain } = require('./support');

for (const mode of ['cpu', 'async']) {
  const gpu = new GPU({ mode });
  const values = [3, 1, 4, 2];

  test(`reductions give a number, or drop an axis (${mode})`, async () => {
    const results = [
      gpu.sum(values),
      gpu.min(values),
      gpu.max(values),
      gpu.argmin(values),
      gpu.argmax(values),
    ];
    assert.deepEqual(await Promise.all(results), [10, 1, 4, 1, 2]);
    assert.equal(await gpu.reduce(values, (a, b) => a * b), 24);
    assert.deepEqual(
      await gpu.sum(
        [
          [1, 2],
          [3, 4],
        ],
        { axis: 0 },
      ),
      Float32Array.of(4, 6),
    );
  });

  test(`scans, compaction, histograms and sorting (${mode})`, async () => {
    const is = async (result, expected) => assert.deepEqual(plain(await result), expected);
    await is(gpu.scan(values), [3, 4, 8, 10]);
    await is(gpu.scan(values, { exclusive: true }), [0, 3, 4, 8]);
    await is(
      gpu.compact(values, (x) => x > 2),
      [3, 4],
    );
    await is(gpu.compact(values, [0, 1, 0, 1]), [1, 2]);
    await is(gpu.histogram(values, { bins: 2, low: 1, high: 6 }), [3, 1]);
    await is(gpu.bincount(Int32Array.of(2, 0, 2), 3), [1, 0, 2]);
    await is(gpu.scatterAdd(Int32Array.of(1, 0, 1, 1), values, 2), [1, 9]);
    await is(gpu.sort(values, { descending: true }), [4, 3, 2, 1]);
    await is(gpu.argsort(values), [1, 3, 0, 2]);
    await is((await gpu.sortBy(values, [30, 10, 40, 20])).values, [10, 20, 30, 40]);
  });
}

test('results may stay on the device, and never share memory with an argument', () => {
  const gpu = new GPU({ mode: 'cpu' });
  const one = Float32Array.of(5);
  const textures = [
    gpu.sum(one, { pipeline: true }),
    gpu.sort(one, { pipeline: true }),
    gpu.scan(one, { pipeline: true }),
  ];
  one[0] = 0;
  assert.ok(textures[0] instanceof Texture);
  assert.deepEqual(
    textures.map((texture) => gpu.max(texture)),
    [5, 5, 5],
  );
});

test('bad operands are errors', () => {
  const gpu = new GPU({ mode: 'reference' });
  assert.throws(() => gpu.sum(3), /argument 1 of sum/);
  assert.throws(() => gpu.sum([1], { axis: 0.5 }), /axis/);
  assert.throws(() => gpu.sum([1], { axis: 2 }), /axis/);
  assert.throws(() => gpu.histogram([1], { bins: 2 }), /low and high/);
});

'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { GPU, Texture } = require('..');
const { MODES, NEEDS_ADDON, QUICK_MODE, plain } = require('./support');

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
  const gpu = new GPU({ mode: QUICK_MODE });
  assert.throws(() => gpu.sum(3), /argument 1 of sum/);
  assert.throws(() => gpu.sum([1], { axis: 0.5 }), /axis/);
  assert.throws(() => gpu.sum([1], { axis: 2 }), /axis/);
  assert.throws(() => gpu.histogram([1], { bins: 2 }), /low and high/);
});

const EXTREMES = new Map([
  [Int8Array, [-128, 127]],
  [Uint8Array, [0, 255]],
  [Uint8ClampedArray, [0, 255]],
  [Int16Array, [-32768, 32767]],
  [Uint16Array, [0, 65535]],
  [Int32Array, [-(2 ** 31), 2 ** 31 - 1]],
  [Uint32Array, [0, 2 ** 32 - 1]],
]);
/** Software GPUs are slow to compile. */
const typesFor = (mode) => [...EXTREMES].slice(mode === 'cpu' ? 0 : -2);
const add = (a, b) => a + b;

for (const mode of MODES.filter((name) => name !== 'webgl2')) {
  const gpu = new GPU({ mode });

  test(`sums of integers do not wrap (${mode})`, async () => {
    assert.equal(await gpu.sum(new Uint8Array(12e6).fill(200)), 2.4e9);
    for (const [Type, [low, high]] of typesFor(mode)) {
      assert.equal(await gpu.sum(Type.of(high, high)), 2 * high);
      assert.equal(await gpu.sum(new Type(1024).fill(high)), 1024 * high);
      const row = (value) => Type.from({ length: 70001 }, (_, i) => (i % 7 ? value : i));
      const rows = [row(low), row(high)];
      const totals = rows.map((each) => each.reduce(add));
      assert.equal(await gpu.sum(rows), totals[0] + totals[1]);
      assert.deepEqual(plain(await gpu.sum(rows, { axis: -1 })), totals);
      const indices = [0, 1].map((index) => new Int32Array(70001).fill(index));
      assert.deepEqual(plain(await gpu.scatterAdd(indices, rows, 2)), totals);
      let total = 0;
      const running = rows.flatMap((each) => Array.from(each, (value) => (total += value)));
      assert.deepEqual(plain(await gpu.scan(rows)).flat(), running);
      const exclusive = await gpu.scan(rows, { exclusive: true });
      assert.deepEqual(plain(exclusive).flat(), [0, ...running.slice(0, -1)]);
    }
  });

  test(`sums keep their type where it holds them (${mode})`, async () => {
    const rows = [Int32Array.of(2 ** 31 - 1, -5), Int32Array.of(-1, 2)];
    assert.deepEqual(await gpu.sum(rows, { axis: 0 }), Int32Array.of(2 ** 31 - 2, -3));
    assert.deepEqual(await gpu.scan(Uint32Array.of(1, 2)), Uint32Array.of(1, 3));
    assert.deepEqual(
      await gpu.scan(Uint32Array.of(2 ** 32 - 1, 2)),
      Float64Array.of(2 ** 32 - 1, 2 ** 32 + 1),
    );
  });
}

for (const mode of ['cpu', 'async', 'headlessgl']) {
  const gpu = new GPU({ mode });

  test(`functions take integers exactly (${mode})`, async () => {
    const tests = [
      (x) => x > 5,
      (x) => x % 2,
      (x) => x === 2147483646 || x === 4294967294 || x < -2147483647,
      (x) => (x >>> 1) & 1,
      (x) => x / 2 > 3.25,
      (x) => {
        let root = 0;
        while (root < 12 && root * root < x) root++;
        if (root * root === x) return true;
      },
    ];
    const joins = [add, (a, b) => Math.max(a, b), (a, b) => (a < b ? a : b), (a, b) => a ^ b];
    for (const [Type, [low, high]] of typesFor(mode)) {
      const values = Type.of(1, 9, high, 7, low, high - 1, low + 1, 6, 100);
      for (const keep of tests) {
        assert.deepEqual(
          plain(await gpu.compact(values, keep)),
          plain(values.filter(keep)),
          `${keep}`,
        );
      }
      for (const join of joins) {
        assert.equal(await gpu.reduce(values, join), values.reduce(join), `${Type.name} ${join}`);
      }
    }
  });

  test(`reduce goes past 32 bits, or says why it cannot (${mode})`, async () => {
    const rows = [Uint16Array.of(60000, 2), Uint16Array.of(60001, 3)];
    const times = (a, b) => a * b;
    assert.deepEqual(plain(await gpu.reduce(rows, times, { axis: 0 })), [3600060000, 6]);
    assert.equal(await gpu.reduce(Uint8Array.of(1, 1), (a, b) => Math.hypot(a, b)), Math.SQRT2);
    const kept = await gpu.reduce(rows, times, { axis: 1, pipeline: true });
    assert.deepEqual(await kept.toArray(), Int32Array.of(120000, 180003));
    const spoilt = await gpu.reduce(rows, times, { pipeline: true });
    await assert.rejects(async () => spoilt.toArray(), /does not fit int32/);
  });
}

test('sums of integers are exact in fragment shaders', NEEDS_ADDON, () => {
  assert.equal(
    new GPU({ mode: 'webgl2' }).sum(Int32Array.of(2 ** 31 - 1, 2 ** 31 - 1, -3)),
    2 ** 32 - 5,
  );
  assert.equal(new GPU({ mode: 'gles20' }).sum(Int32Array.of(70000, 2, -3)), 69999);
});

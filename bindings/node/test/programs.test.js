'use strict';

// What real gpu.js programs rely on.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { GPU } = require('..');
const { MODES, plain, revive } = require('./support');

const cpu = new GPU({ mode: 'cpu' });
const viaJson = (kernel) => cpu.createKernel(JSON.parse(JSON.stringify(kernel)));
const counting = (loop) => `function (n) { let count = 0; ${loop} return count; }`;

for (const mode of MODES) {
  const gpu = new GPU({ mode });

  test(`loopMaxIterations ends a loop that would not end (${mode})`, async () => {
    const halvings = gpu.createKernel(counting('while (this.thread.x <= n) { n /= 2; count++; }'), {
      output: [3],
      loopMaxIterations: 32,
    });
    assert.deepEqual(plain(await halvings(8)), [32, 4, 3]);
  });

  test(`a row meets a literal of its length (${mode})`, async () => {
    const rows = [
      [0, 1, 2],
      [3, 4, 5],
    ];
    for (const body of [
      'if (this.thread.x === 0) return [9, 9, 9]; return rows[this.thread.x];',
      'if (this.thread.x > 0) return rows[this.thread.x]; return [9, 9, 9];',
      'let c = rows[1]; if (this.thread.x === 0) c = [9, 9, 9]; return [c[0], c[1], c[2]];',
    ]) {
      const stamp = gpu.createKernel(`function (rows) { ${body} }`, { output: [2] });
      assert.deepEqual(plain(await stamp(rows)), [[9, 9, 9], rows[1]]);
      await assert.rejects(
        async () => stamp(rows.map((row) => [...row, 6])),
        /has 4 elements, where another value has 3/,
      );
    }
  });

  test(`a timestamp keeps its low digits (${mode})`, async () => {
    const kernel = gpu.createKernel('function (t) { return (t + this.thread.x) % 1000; }', {
      output: [2],
    });
    assert.deepEqual(plain(await kernel(1700000000123)), [123, 124]);
  });
}

test('loopMaxIterations applies to the loops that gpu.js applies it to', () => {
  for (const [loop, expected] of [
    ['while (count < n) count++;', 5],
    ['do count++; while (count < n);', 5],
    ['for (;;) count++;', 5],
    ['for (let i = 0; i < n; i++) count++;', 5],
    ['const end = n + 1; for (let i = 0; i < end; i++) { if (i === 1) continue; count++; }', 4],
    ['for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) count++;', 25],
    ['for (let i = 0; i < n - 97; i++) count++;', 3],
    ['for (let i = 0; i < 20; i++) count++;', 20],
    ['for (let i = 0; i < this.constants.m + this.thread.x; i++) count++;', 30],
  ]) {
    const settings = { output: [1], constants: { m: 30 }, loopMaxIterations: 5 };
    const kernel = cpu.createKernel(counting(loop), settings);
    assert.equal(kernel(100)[0], expected, loop);
    assert.equal(revive(kernel.toString(100))(100)[0], expected, loop);
  }
});

test('loops have no limit until one is set, in JSON too', () => {
  const kernel = cpu.createKernel(counting('while (count < n) count++;'), { output: [1] });
  assert.equal(kernel.loopMaxIterations, 1000);
  assert.deepEqual([kernel(5000)[0], viaJson(kernel)(5000)[0]], [5000, 5000]);
  kernel.setLoopMaxIterations(1000);
  assert.deepEqual([kernel(5000)[0], viaJson(kernel)(5000)[0]], [1000, 1000]);
});

test('each version of the JSON opens', () => {
  assert.deepEqual(
    plain(cpu.createKernel(require('./json/version-1.json'))(2000)),
    [4000.5, 12000.5],
  );
  assert.deepEqual(
    plain(cpu.createKernel(require('./json/version-2.json'))(2000)),
    [2000.5, 6000.5],
  );
  assert.throws(() => cpu.createKernel({ version: 3, source: '() => 1' }), /a later Cellwise/);
});

for (const mode of ['cpu', 'headlessgl', 'dev']) {
  const gpu = new GPU({ mode });
  const compute = (expression, settings) =>
    plain(
      gpu.createKernel(`function (x) { return ${expression}; }`, { output: [1], ...settings })(
        0.25,
      ),
    )[0];

  test(`a helper may be called through this (${mode})`, () => {
    const functions = [
      'function twice(v) { return v * 2; }',
      'function four(v) { return this.twice(twice(v)); }',
    ];
    assert.equal(compute('this.four(x)', { functions }), 1);
  });

  test(`GLSL's common functions are there (${mode})`, () => {
    for (const [expression, expected] of [
      ['mix(1, 3, x)', 1.5],
      ['[clamp(x, 0.5, 1), step(0.25, x), smoothstep(0, 0.5, x), fract(-x)]', [0.5, 1, 0.5, 0.75]],
      ['[mod(x - 1, 2), pow(x, 2), inversesqrt(x), roundEven(x * 10)]', [1.25, 0.0625, 2, 2]],
      ['[min(x, 0), abs(-x), atan(0, x), int(x * 10)]', [0, 0.25, 0, 2]],
      ['mix([0, 4], vec2(8), x)', [2, 5]],
      ['[dot([x, 1], [4, 2]), length(vec3([3, 4], 0)), distance(x, 1)]', [3, 5, 0.75]],
      ['normalize(cross([x, 0, 0], [0, 1, 0]))', [0, 0, 1]],
      ['[...reflect([x, -1], [0, 1]), ...refract([0, -1], [0, 1], x)]', [0.25, 1, 0, -1]],
    ]) {
      assert.deepEqual(compute(expression), expected, expression);
    }
    assert.equal(compute('mix(x)', { functions: ['function mix(v) { return -v; }'] }), -0.25);
  });
}

test('a native function may be called through this', () => {
  const gpu = new GPU({ mode: 'gpu' });
  gpu.addNativeFunction('thrice', 'float thrice(float v) { return v * 3.0; }');
  const kernel = gpu.createKernel('function () { return this.thrice(this.thread.x); }');
  assert.deepEqual(plain(kernel.setOutput([3])()), [0, 3, 6]);
});

test('errors count the blank lines above a function', () => {
  const call = (source, functions) => cpu.createKernel(source, { output: [1], functions })();
  assert.throws(() => call('\n\n  function () { return missing; }'), /:3:24: 'missing'/);
  assert.throws(() => call('\n\nk() {\nreturn missing; }'), /:4:8: 'missing'/);
  assert.throws(() => call('() => f()', ['\n\nfunction f() { return missing; }']), /:3:23: /);
  assert.throws(() => call('\n\nfunction f() {\nreturn missing; }', ['function f() {}']), /:4:8: /);
});

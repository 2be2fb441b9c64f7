import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readPasted } from '../playground/pasted.js';

const CREATE = 'const k = gpu.createKernel(function (a) { return a; });';
/** Declares v0 to v60, each from the one before. */
const chain = (first, next) =>
  `const v0 = ${first};` +
  Array.from({ length: 60 }, (_, i) => `const v${i + 1} = ${next(`v${i}`)};`).join('');

test('arguments are read as far as they are arithmetic on literals', () => {
  const { args } = readPasted(`const n = 4; ${CREATE} k([n * 2, -n], 2n ** 99999999999n, 'a' + 1)`);
  assert.deepEqual(args, [[8, -4], undefined, undefined]);
});

test('a program that is too long, too deep or means too much is refused', () => {
  assert.throws(() => readPasted(CREATE + ' '.repeat(2 ** 20)), /over 1048576 characters/);
  assert.throws(() => readPasted(`${CREATE} k${'.a'.repeat(200_000)}`), /nested too deeply/);
  for (const next of [(v) => `[${v}, ${v}]`, (v) => `${v} + ${v}`])
    assert.throws(() => readPasted(`${chain(1, next)} ${CREATE} k(v60)`), /over 1048576 values/);
});

test('an error shows its line, however the lines end', () => {
  for (const end of ['\n', '\r\n', '\r'])
    assert.throws(() => readPasted(`${CREATE}${end}k(;${end}`), /:2:3: .*\n {2}k\(;\n {4}\^/);
});

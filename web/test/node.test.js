// The npm package where its addon does not load.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { runAlone } from '../../bindings/node/test/support.js';
import { ROOT } from './browser.js';

/** Dawn refuses Mesa's software driver, but takes Chromium's. */
const VK_ICD_FILENAMES = process.env.SWIFTSHADER_ICD ?? '/usr/lib/chromium/vk_swiftshader_icd.json';
const ON_DAWN = { CELLWISE_ADDON: '0', CELLWISE_DEVICE: 'webgpu', VK_ICD_FILENAMES };

/** What the function returns, in a process that must end by itself. */
function resultOf(fn, variables, flags) {
  const report = `async (folder) => console.log(JSON.stringify(await (${fn})(folder)))`;
  const { status, output, errors } = runAlone(report, { CELLWISE_DEVICE: '', ...variables }, flags);
  assert.equal(status, 0, errors);
  return JSON.parse(output);
}

async function survey(folder) {
  const { GPU, addonError } = require(folder);
  const found = { addon: addonError?.message };
  for (const mode of ['gpu', 'async', 'cpu', 'webasm', 'wasm', 'headlessgl', 'webgpu', 'gles31']) {
    try {
      const gpu = new GPU({ mode });
      const result = await gpu.createKernel((n) => n + 1, { output: [1 << 20] })(1);
      found[mode] = result.every((cell) => cell === 2) && gpu.device;
    } catch (error) {
      found[mode] = error.message;
    }
  }
  return found;
}

const ON_WASM = {
  gpu: 'wasm',
  async: 'wasm',
  cpu: 'wasm',
  webasm: 'wasm',
  wasm: 'wasm',
  headlessgl: 'wasm',
};

test("the package's own tests pass on wasm and on Dawn", () => {
  const folder = `${ROOT}bindings/node/test/`;
  const files = readdirSync(folder).filter((name) => name.endsWith('.test.js'));
  const env = { ...process.env, ...ON_DAWN, NODE_TEST_CONTEXT: undefined };
  const { status, stdout } = spawnSync(process.execPath, ['--test', ...files], {
    cwd: folder,
    env,
  });
  assert.equal(status, 0, `${stdout}`);
  assert.match(`${stdout}`, /the language cases hold in mode webgpu/);
});

test('with the addon, only the mode wasm does without it', () => {
  const { addon, cpu, webasm, wasm, headlessgl } = resultOf(survey);
  assert.deepEqual(
    [addon, cpu, webasm, wasm, headlessgl],
    [undefined, 'cpu', 'cpu', 'wasm', 'gles31'],
  );
  const chosen = resultOf((folder) => new (require(folder).GPU)().device, {
    CELLWISE_DEVICE: 'wasm',
  });
  assert.equal(chosen, 'wasm');
});

test('with no addons at all, wasm serves, and errors say why', () => {
  const { addon, webgpu, gles31, ...rest } = resultOf(survey, {}, ['--no-addons']);
  assert.deepEqual(rest, ON_WASM);
  for (const message of [addon, webgpu, gles31])
    assert.match(message, /loading addons is disabled/);
});

test('a software adapter serves only where it is asked for', () => {
  const { addon, gles31, ...rest } = resultOf(survey, { ...ON_DAWN, CELLWISE_DEVICE: '' });
  assert.deepEqual(rest, { ...ON_WASM, webgpu: 'webgpu' });
  for (const message of [addon, gles31]) assert.match(message, /CELLWISE_ADDON is 0/);
  assert.equal(resultOf(survey, ON_DAWN).headlessgl, 'webgpu');
});

test('a device that is asked for and missing is an error', () => {
  const { gpu, cpu } = resultOf(survey, { ...ON_DAWN, VK_ICD_FILENAMES: 'missing.json' });
  assert.match(gpu, /no adapter.*from CELLWISE_DEVICE/);
  assert.equal(cpu, 'wasm');
});

test('wasm serves where the addon loads but finds no LLVM and no GPU', () => {
  const devices = resultOf((folder) => {
    const addon = require(`${folder}/cellwise.node`);
    const open = (name) => addon.open(name === 'fastest' ? 'reference' : 'missing');
    require.cache[`${folder}/cellwise.node`].exports = { ...addon, open };
    return ['gpu', 'cpu'].map((mode) => new (require(folder).GPU)({ mode }).device);
  });
  assert.deepEqual(devices, ['wasm', 'wasm']);
});

test('synchronous calls on Dawn may come between asynchronous ones, and run far ahead', () => {
  const results = resultOf(async (folder) => {
    const gpu = new (require(folder).GPU)();
    const increment = 'function (a) { return a[this.thread.x] + 1; }';
    const later = gpu.createKernel(increment, { asyncMode: true });
    const step = gpu.createKernel(increment, { pipeline: true, immutable: true });
    const pending = [later([10]), later([20])];
    let texture = step([0]);
    for (let i = 1; i < 5000; i++) {
      const next = step(texture);
      texture.delete();
      texture = next;
    }
    return [texture.toArray(), ...(await Promise.all(pending))].map(([cell]) => cell);
  }, ON_DAWN);
  assert.deepEqual(results, [5000, 11, 21]);
});

test('a long launch on Dawn is timed and cut into pieces', () => {
  const sums = resultOf((folder) => {
    const kernel = new (require(folder).GPU)().createKernel(
      'function (n) { let s = 0; for (let i = 0; i < n; i++) s += (i ^ this.thread.x) & 1; return s; }',
      { output: [1 << 18] },
    );
    return [...new Set(kernel(2000))];
  }, ON_DAWN);
  assert.deepEqual(sums, [1000]);
});

// Times workloads on WebGPU in headless Chromium, with arrays in and arrays out: Cellwise against the
// gpu.js in the folder that --peer names. Chromium runs on its software adapter.

import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT, launch, pageWithEntry } from '../test/browser.js';

/** Runs in the page. Both libraries get the same numbers. */
async function measure({ source, size, args, constants }) {
  let state = 1;
  const random = () => (state = (state * 16807) % 2147483647) / 2147483647;
  const row = (width) => new Float32Array(width).map(random);
  const arrays = Object.values(args).map(([width, height]) =>
    height ? Array.from({ length: height }, () => row(width)) : row(width),
  );
  const kernel = new GPU({ mode: 'webgpu' }).createKernel(source, { output: size, constants });
  const result = await kernel(...arrays);
  if (kernel.kernel.fallbackReason) throw new Error(kernel.kernel.fallbackReason);
  const times = [];
  while (times.length < 5) {
    const start = performance.now();
    await kernel(...arrays);
    times.push(performance.now() - start);
  }
  const { vendor, architecture } = (await navigator.gpu.requestAdapter()).info;
  const cells = [result].flat().map((each, y) => each[(y * 37) % each.length]);
  return { median: times.sort((a, b) => a - b)[2], cells, adapter: `${vendor} ${architecture}` };
}

const { values, positionals } = parseArgs({
  options: { peer: { type: 'string' } },
  allowPositionals: true,
});
if (!values.peer) throw new Error('usage: workloads.js --peer GPUJS_FOLDER [NAME]...');
const read = (name) => readFileSync(`${ROOT}bench/workloads/${name}`, 'utf8');
const workloads = JSON.parse(read('workloads.json'));
const print = (name, ...cells) =>
  console.log(name.padEnd(12) + cells.map((cell) => cell.padStart(14)).join(''));

const browser = await launch();
try {
  const ours = await pageWithEntry(browser);
  const theirs = await pageWithEntry(browser, path.resolve(values.peer, 'dist/gpu-browser.js'));
  print('', 'Cellwise, ms', 'gpu.js, ms', 'ratio');
  let adapter;
  for (const name of positionals.length > 0 ? positionals : ['matmul', 'convolve']) {
    const workload = { ...workloads[name].cpu, source: read(`${name}.js`) };
    const a = await ours.evaluate(measure, workload);
    const b = await theirs.evaluate(measure, workload);
    const agrees = (cell, i) => Math.abs(cell - a.cells[i]) <= 1e-3 * Math.abs(cell);
    if (!b.cells.every(agrees)) throw new Error(`${name}: the results differ`);
    print(name, ...[a.median, b.median, b.median / a.median].map((figure) => figure.toFixed(1)));
    adapter = a.adapter;
  }
  console.log(`Measured on a software adapter (${adapter}), in Chromium ${browser.version()}`);
} finally {
  await browser.close();
}

#!/usr/bin/env node
'use strict';

// Times the nine workloads with arrays in and arrays out: Cellwise's mode `cpu` against the threaded
// mode `webasm` of the gpu.js in the folder that --peer names.

const fs = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');

const FOLDER = path.join(__dirname, '../../../bench/workloads');
const LEAST_RUNS = 3;
const LEAST_MILLISECONDS = 1500;
/** A fused multiply-add moves the edge of the Mandelbrot set by a few cells. */
const SHARE_THAT_MAY_DIFFER = 0.005;

function randomArray([width, height]) {
  const row = () => new Float32Array(width).map(Math.random);
  return height ? Array.from({ length: height }, row) : row();
}

/** gpu.js takes a file's helpers apart from its kernel, which is the last function. */
function functionsOf(name) {
  const text = fs.readFileSync(path.join(FOLDER, `${name}.js`), 'utf8');
  const functions = text.match(/^function [^]*?^\}/gm);
  return { source: functions.pop(), functions };
}

async function measure({ GPU }, mode, name, { size, constants }, args) {
  const { source, functions } = functionsOf(name);
  const gpu = new GPU({ mode });
  const asyncMode = mode === 'webasm';
  const kernel = gpu.createKernel(source, { output: size, constants, functions, asyncMode });
  const result = await kernel(...args);
  if (kernel.kernel.fallbackReason) throw new Error(`${name}: ${kernel.kernel.fallbackReason}`);
  const cells = [result].flat().flatMap((row) => Array.from(row.subarray(0, 1 << 16)));
  let best = Infinity;
  for (let runs = 0, total = 0; runs < LEAST_RUNS || total < LEAST_MILLISECONDS; runs++) {
    const start = performance.now();
    await kernel(...args);
    const elapsed = performance.now() - start;
    best = Math.min(best, elapsed);
    total += elapsed;
  }
  await gpu.destroy();
  return { best, cells };
}

function checkAgreement(name, ours, theirs) {
  const scale = theirs.reduce((sum, cell) => sum + Math.abs(cell), 0) / theirs.length;
  const isClose = (cell, i) => Math.abs(cell - ours[i]) <= 1e-3 * (Math.abs(cell) + scale);
  const differing = theirs.length - theirs.filter(isClose).length;
  if (differing > SHARE_THAT_MAY_DIFFER * theirs.length) {
    throw new Error(`${name}: ${differing} of ${theirs.length} cells differ from gpu.js's`);
  }
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { peer: { type: 'string' } },
    allowPositionals: true,
  });
  if (!values.peer) throw new Error('usage: workloads.js --peer GPUJS_FOLDER [NAME]...');
  const peer = require(path.resolve(values.peer));
  const workloads = require(path.join(FOLDER, 'workloads.json'));
  const names = positionals.length > 0 ? positionals : Object.keys(workloads);
  const print = (name, ...cells) =>
    console.log(name.padEnd(16) + cells.map((cell) => cell.padStart(14)).join(''));

  print('', 'Cellwise, ms', 'gpu.js, ms', 'ratio');
  let logarithms = 0;
  for (const name of names) {
    if (!Object.hasOwn(workloads, name)) throw new Error(`there is no workload '${name}'`);
    const workload = workloads[name].cpu;
    const args = Object.values(workload.args).map(randomArray);
    const ours = await measure(require('..'), 'cpu', name, workload, args);
    const theirs = await measure(peer, 'webasm', name, workload, args);
    checkAgreement(name, ours.cells, theirs.cells);
    print(
      name,
      ...[ours.best, theirs.best, theirs.best / ours.best].map((figure) => figure.toFixed(1)),
    );
    logarithms += Math.log(theirs.best / ours.best);
  }
  print('geometric mean', '', '', Math.exp(logarithms / names.length).toFixed(1));
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});

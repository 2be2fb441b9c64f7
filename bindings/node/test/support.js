'use strict';

const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { GPU } = require('..');

const PACKAGE = path.join(__dirname, '..');

/** The modes that have a device here. CI must have them all. */
const MODES = [
  'cpu',
  'headlessgl',
  'webgl2',
  ...(process.env.CI || GPU.isWebGPUSupported ? ['webgpu'] : []),
];

/** Typed arrays as plain ones, at every level. */
function plain(value) {
  return typeof value === 'object' ? Array.from(value, plain) : value;
}

/** The kernel in the text that `toString` gave, in a realm that has only the standard library. */
function revive(text, settings) {
  return require('node:vm').runInNewContext(`(${text})`)(settings);
}

/** Runs a function in a process of its own, and gives it the package's path. */
function runAlone(fn) {
  const code = `(${fn})(${JSON.stringify(PACKAGE)})`;
  const { status, stdout, stderr } = spawnSync(process.execPath, ['-e', code], {
    encoding: 'utf8',
    timeout: 120_000,
  });
  return { status, output: stdout.trim(), errors: stderr };
}

module.exports = { MODES, plain, revive, runAlone };

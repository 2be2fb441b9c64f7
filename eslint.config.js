'use strict';

// The linter and its rules are installed in bindings/node.
const requireTool = require('node:module').createRequire(`${__dirname}/bindings/node/`);
const { node } = requireTool('globals');

module.exports = [
  requireTool('@eslint/js').configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022 },
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' },
  },
  {
    files: ['**/*.js'],
    languageOptions: { sourceType: 'commonjs' },
  },
  {
    ignores: ['bindings/node/src/gpujs/**'],
    languageOptions: { globals: node },
  },
  {
    // This layer also runs in browsers.
    files: ['bindings/node/src/gpujs/**'],
    languageOptions: { globals: { console: 'readonly' } },
  },
  {
    // A kernel file declares a function for Cellwise to call.
    files: ['bench/{workloads,variants}/*.js', 'examples/*.js'],
    rules: { 'no-unused-vars': ['error', { vars: 'local' }] },
    languageOptions: { sourceType: 'script' },
  },
];

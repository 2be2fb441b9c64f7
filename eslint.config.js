'use strict';

// The linter and its rules are installed in bindings/node.
const requireTool = require('node:module').createRequire(`${__dirname}/bindings/node/`);
const { browser, node } = requireTool('globals');

const readonly = (names) => Object.fromEntries(names.split(' ').map((name) => [name, 'readonly']));

module.exports = [
  requireTool('@eslint/js').configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022 },
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' },
  },
  {
    files: ['**/*.js'],
    ignores: ['web/**'],
    languageOptions: { sourceType: 'commonjs' },
  },
  {
    ignores: ['bindings/node/src/gpujs/**', 'web/{playground,runtime,src}/**'],
    languageOptions: { globals: node },
  },
  {
    // This layer also runs in browsers.
    files: ['bindings/node/src/gpujs/**'],
    languageOptions: { globals: { console: 'readonly' } },
  },
  {
    files: ['web/**'],
    languageOptions: { globals: { ...browser, ...readonly('GPUBufferUsage GPUShaderStage GPUMapMode GPUTextureUsage') } },
  },
  {
    // What these put into the page.
    files: ['web/{bench,test}/**'],
    languageOptions: { globals: readonly('GPU plain pixelsOf refusal sources imageData mode shipped scaled cornersOf doubler paint COPY DOUBLE') },
  },
  {
    // A kernel file declares a function for Cellwise to call.
    files: ['bench/*/*.js', 'examples/*.js'],
    rules: { 'no-unused-vars': ['error', { vars: 'local' }] },
    languageOptions: { sourceType: 'script' },
  },
];

'use strict';

// gpu.js's API, on whichever engine has been given to `useEngine`.

const { backends } = require('./backends');
const { alias } = require('./functions');
const { GPU } = require('./gpu');
const { Input, input } = require('./input');
const { Kernel } = require('./kernel');
const { Texture } = require('./texture');
const { utils } = require('./utils');

module.exports = { GPU, Input, Kernel, Texture, alias, input, utils, ...backends };

'use strict';

const { useEngine } = require('./src/gpujs/engine');
const { engine, loadImage } = require('./src/native');

useEngine(engine);

module.exports = { ...require('./src/gpujs'), loadImage };

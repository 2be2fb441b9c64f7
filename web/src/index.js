// The package's browser entry.

import { useEngine } from '../../bindings/node/src/gpujs/engine.js';
import api from '../../bindings/node/src/gpujs/index.js';
import { engine } from './engine.js';

useEngine(engine);

export const {
  GPU,
  Input,
  Texture,
  Kernel,
  CPUKernel,
  GLKernel,
  HeadlessGLKernel,
  WebGLKernel,
  WebGL2Kernel,
  WebGPUKernel,
  WebAssemblyKernel,
  alias,
  input,
  utils,
} = api;

export default api;

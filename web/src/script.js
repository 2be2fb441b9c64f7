// The entry for a script tag. As in gpu.js, both `new GPU()` and `new GPU.GPU()` work.

import api from './index.js';

Object.assign(globalThis, { GPU: Object.assign(api.GPU, api) });

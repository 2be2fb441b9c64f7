import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { SOFTWARE_GPU, launch, pageWithEntry } from './browser.js';

const browser = await launch();
after(() => browser.close());

const DOUBLE = 'function (a) { return 2 * a[this.thread.x]; }';

async function inPage(work, mode, where = browser) {
  const page = await pageWithEntry(where);
  await page.evaluate((source) => (window.DOUBLE = source), DOUBLE);
  return page.evaluate(work, mode).finally(() => page.close());
}

async function describeModes(modes) {
  const described = [];
  for (const mode of modes) {
    const kernel = new GPU({ mode }).createKernel(DOUBLE);
    const result = kernel([1, 2]);
    described.push([result instanceof Promise, plain(await result), kernel.device]);
  }
  return described;
}

test('WebGL and the CPU answer at once, and WebGPU with a promise', async () => {
  assert.deepEqual(await inPage(describeModes, ['gpu', 'webgl', 'cpu', 'async', 'webgpu']), [
    [false, [2, 4], 'gles30'],
    [false, [2, 4], 'gles20'],
    [false, [2, 4], 'cpu'],
    [true, [2, 4], 'webgpu'],
    [true, [2, 4], 'webgpu'],
  ]);
});

test('a page with no GPU computes on the CPU, and says what it lacks', async (t) => {
  const bare = await launch(['--disable-3d-apis', '--disable-gpu']);
  t.after(() => bare.close());
  assert.deepEqual(await inPage(describeModes, ['gpu', 'async'], bare), [
    [false, [2, 4], 'cpu'],
    [true, [2, 4], 'cpu'],
  ]);
  await assert.rejects(inPage(describeModes, ['webgl2'], bare), /the browser has no WebGL 2/);
  await assert.rejects(inPage(describeModes, ['webgpu'], bare), /no WebGPU/);
});

for (const mode of ['webgpu', 'webgl2', 'webgl', 'cpu']) {
  test(`textures, maps, pipelines and reductions work as promises in mode ${mode}`, async () => {
    const results = await inPage(async (name) => {
      const gpu = new GPU({ mode: name });
      const step = gpu.createKernel(DOUBLE, { output: [5000], pipeline: true, asyncMode: true });
      const start = new Float32Array(5000).map((_, i) => i);
      const first = step(start);
      start.fill(0);
      const texture = await step(await first);
      const map = gpu.createKernelMap(
        {
          half: function half(x) {
            return x / 2;
          },
        },
        'function (a) { return half(a[this.thread.x]) + 1; }',
        { asyncMode: true },
      );
      const { result, half } = await map([2, 4]);
      const double = gpu.createKernel(DOUBLE, { output: [2] });
      const twice = gpu.createPipeline((a) => double(double(a)));
      const combined = gpu.combineKernels(double, (a) => double(double(a)));
      return plain([
        await gpu.max(texture),
        result,
        half,
        await twice([1, 2]),
        await combined([1, 2]),
      ]);
    }, mode);
    assert.deepEqual(results, [19996, [2, 3], [1, 2], [4, 8], [4, 8]]);
  });

  test(`a fault is an error at the read, and the device goes on, in mode ${mode}`, async () => {
    const [message, after] = await inPage(async (name) => {
      const gpu = new GPU({ mode: name });
      const faulty = gpu.createKernel(
        'function (a) { const few = [1, 2]; few[a[0]] = 3; return few[0]; }',
      );
      return [await refusal(() => faulty([40])), plain(await gpu.createKernel(DOUBLE)([3]))];
    }, mode);
    assert.match(message, /failed|few/);
    assert.deepEqual(after, [6]);
  });
}

/** A kernel that can fault, and adds up its inputs in each of its outputs. */
async function fillSlots([mode, inputs, outputs]) {
  const isWebGpu = mode === 'webgpu';
  const context = isWebGpu ? await (await navigator.gpu.requestAdapter()).requestDevice() : null;
  const names = (prefix, count) => Array.from({ length: count }, (_, i) => prefix + i);
  const helpers = names('f', outputs - 1);
  const kernel = new GPU({ mode, context }).createKernelMap(
    helpers.map((name, i) => `function ${name}(x) { return x + ${i + 1}; }`),
    `function (${names('a', inputs)}) {
      const few = [0, 0];
      few[a0[8]] = ${names('a', inputs)
        .map((name) => `${name}[this.thread.x]`)
        .join(' + ')};
      ${helpers.map((name) => `${name}(few[1]);`).join('')}
      return few[1];
    }`,
    { output: [8] },
  );
  const call = async (at) => kernel(...names('a', inputs).map(() => [1, 1, 1, 1, 1, 1, 1, 2, at]));
  const { result, ...recorded } = await call(1);
  return [[result, ...Object.values(recorded)].map((row) => row[7]), await refusal(() => call(40))];
}

for (const [mode, inputs, outputs] of [
  ['webgpu', 7, 1],
  ['webgpu', 7, 3],
  ['webgpu', 1, 8],
  ['webgl2', 1, 6],
  ['webgl2', 1, 8],
  ['webgl2', 15, 20],
  ['webgl', 1, 8],
]) {
  test(`${inputs} inputs and ${outputs} outputs leave room for faults in mode ${mode}`, async () => {
    const [cells, message] = await inPage(fillSlots, [mode, inputs, outputs]);
    assert.deepEqual(
      cells,
      Array.from({ length: outputs }, (_, i) => 2 * inputs + i),
    );
    assert.match(message, /few/);
  });
}

test('more inputs than a GPUDevice can bind beside an output are refused', async () => {
  await assert.rejects(inPage(fillSlots, ['webgpu', 8, 1]), /needs 9 arrays .* is 8/);
});

test('arrays may lie in buffers that can change their length', async () => {
  const shared = await launch([...SOFTWARE_GPU, '--enable-features=Vulkan,SharedArrayBuffer']);
  const results = await inPage(
    async () => {
      const seen = [];
      for (const mode of ['webgpu', 'webgl2', 'webgl', 'cpu']) {
        const kernel = new GPU({ mode }).createKernel(DOUBLE);
        await kernel([0]);
        for (const Buffer of [ArrayBuffer, SharedArrayBuffer]) {
          for (const Type of [Float32Array, Uint8Array]) {
            const array = new Type(new Buffer(16, { maxByteLength: 64 })).fill(3);
            seen.push((await kernel(array)).at(-1));
          }
        }
      }
      return seen;
    },
    null,
    shared,
  ).finally(() => shared.close());
  assert.deepEqual(results, Array(16).fill(6));
});

for (const mode of ['webgpu', 'webgl2', 'webgl']) {
  test(`a launch that may be long is submitted in pieces in mode ${mode}`, async () => {
    const { pieces, wrong, message } = await inPage(async (name) => {
      const seen = { pieces: 0 };
      for (const [{ prototype }, method] of [
        [GPUComputePassEncoder, 'dispatchWorkgroups'],
        [WebGL2RenderingContext, 'scissor'],
        [WebGLRenderingContext, 'scissor'],
      ]) {
        const original = prototype[method];
        prototype[method] = function (...args) {
          // Setting our state also sets a box, of one pixel.
          if (`${args}` !== '0,0,1,1') seen.pieces++;
          return original.apply(this, args);
        };
      }
      const make = () =>
        new GPU({ mode: name }).createKernel(
          `function (a) {
            const few = [this.thread.y * 2100 + this.thread.x, 0];
            for (let i = 0; i < 100000; i++) {
              if (i >= a[0]) break;
              few[few[0] === a[1] ? a[2] : 1] += 1;
            }
            return few[0] + few[1];
          }`,
          { output: [2100, 1050] },
        );
      const rows = await make()([1, -1, 1]);
      seen.wrong = rows.findIndex((row, y) => row.some((cell, x) => cell !== y * 2100 + x + 1));
      return { ...seen, message: await refusal(() => make()([1, 1400000, 9])) };
    }, mode);
    // On WebGL 1, the marks of faults take a second draw.
    assert.ok(pieces > (mode === 'webgl' ? 2 : 1), `${pieces} pieces`);
    assert.equal(wrong, -1);
    assert.match(message, /few/);
  });
}

test('a size past 32 bits of bytes is refused, and does not wrap', async () => {
  const message = await inPage(() =>
    refusal(new GPU().createKernel('function () { return 1; }', { output: [32768, 32769] })),
  );
  assert.match(message, /too large/);
});

test('WebGPU sorts and scans', async () => {
  const results = await inPage(async () => {
    const gpu = new GPU({ mode: 'webgpu' });
    return plain(await Promise.all([gpu.sort([3, 1, 2]), gpu.scan([3, 1, 2])]));
  });
  assert.deepEqual(results, [
    [1, 2, 3],
    [3, 4, 6],
  ]);
});

for (const mode of ['webgl2', 'webgl']) {
  test(`the application's ${mode} context keeps its state, which does not reach the kernel`, async () => {
    const { before, after, result, pixels, error } = await inPage(async (name) => {
      const gl = document.createElement('canvas').getContext(name);
      const objects = [gl.createTexture(), gl.createBuffer(), gl.createFramebuffer()];
      gl.bindTexture(gl.TEXTURE_2D, objects[0]);
      gl.activeTexture(gl.TEXTURE3);
      gl.bindBuffer(gl.ARRAY_BUFFER, objects[1]);
      gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
      gl.enableVertexAttribArray(1);
      gl.bindFramebuffer(gl.FRAMEBUFFER, objects[2]);
      for (const feature of [gl.BLEND, gl.SCISSOR_TEST, gl.CULL_FACE]) gl.enable(feature);
      gl.cullFace(gl.FRONT_AND_BACK);
      gl.scissor(0, 0, 0, 0);
      gl.colorMask(false, true, false, true);
      gl.viewport(1, 2, 3, 4);
      gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, true);
      gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
      const state = () => {
        const names = [
          'ACTIVE_TEXTURE',
          'BLEND',
          'SCISSOR_TEST',
          'SCISSOR_BOX',
          'COLOR_WRITEMASK',
          'VIEWPORT',
          'UNPACK_FLIP_Y_WEBGL',
          'CURRENT_PROGRAM',
        ];
        const values = [
          ...names.map((each) => `${gl.getParameter(gl[each])}`),
          gl.getVertexAttrib(0, gl.VERTEX_ATTRIB_ARRAY_SIZE),
        ];
        gl.activeTexture(gl.TEXTURE0);
        const bindings = [gl.TEXTURE_BINDING_2D, gl.ARRAY_BUFFER_BINDING, gl.FRAMEBUFFER_BINDING];
        values.push(...bindings.map((each) => objects.indexOf(gl.getParameter(each))));
        gl.activeTexture(gl.TEXTURE3);
        return values;
      };
      const seen = { before: state() };
      const gpu = new GPU({ context: gl });
      seen.result = (
        await gpu.createKernel(DOUBLE, { asyncMode: true })(
          new Float32Array(20000).map((_, i) => i / 3),
        )
      ).at(-1);
      gpu.createKernel('function () { this.color(1, 0, 0.2); }', {
        graphical: true,
        output: [1, 1],
      })();
      return { ...seen, pixels: pixelsOf(gl.canvas), after: state(), error: gl.getError() };
    }, mode);
    assert.deepEqual(after, before);
    assert.deepEqual([result, pixels, error], [2 * Math.fround(19999 / 3), [255, 0, 51, 255], 0]);
  });

  test(`a lost ${mode} context is an error, and a new GPU object starts afresh`, async () => {
    const [call, read, fresh] = await inPage(async (name) => {
      const kernel = new GPU({ mode: name }).createKernel(DOUBLE, {
        pipeline: true,
        immutable: true,
      });
      const texture = kernel([1]);
      kernel.context.getExtension('WEBGL_lose_context').loseContext();
      const again = new GPU({ mode: name }).createKernel(DOUBLE);
      return [
        await refusal(() => kernel([1])),
        await refusal(() => texture.toArray()),
        plain(again([4])),
      ];
    }, mode);
    assert.match(call, /the WebGL context was lost/);
    assert.match(read, /the WebGL context was lost/);
    assert.deepEqual(fresh, [8]);
  });
}

test("the application's WebGPU device and canvas are used, and their loss is an error", async () => {
  const [pixels, isKept, lost, wrongMode] = await inPage(async () => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    const context = document.createElement('canvas').getContext('webgpu');
    context.configure({ device, format: 'rgba8unorm' });
    const gpu = new GPU({ mode: 'webgpu', context });
    await gpu.createKernel('function () { this.color(0, 1, 0.2); }', {
      graphical: true,
      output: [1, 1],
    })();
    const seen = [pixelsOf(context.canvas), context.getConfiguration().device === device];
    const other = await refusal(() => new GPU({ context: device }));
    device.destroy();
    return [...seen, await refusal(() => gpu.createKernel(DOUBLE)([1])), other];
  });
  assert.deepEqual([pixels, isKept], [[0, 255, 51, 255], true]);
  assert.match(lost, /the WebGPU device was lost/);
  assert.match(wrongMode, /the context is a GPUDevice, which needs the mode 'webgpu'/);
});

test('a hand-written shader runs between kernels on WebGL 2', async () => {
  const [result, ...messages] = await inPage(async () => {
    const gpu = new GPU({ mode: 'webgl2' });
    const shader = gpu.createShader(
      `#version 300 es
      precision highp float;
      uniform sampler2D a;
      uniform vec2 gain;
      in vec2 uv;
      out vec4 color;
      void main() { color = vec4(gain * texture(a, uv).x, floor(gl_FragCoord.xy)); }`,
      { output: [3, 2] },
    );
    const a = gpu.createKernel('function () { return 10 * this.thread.y + this.thread.x; }', {
      output: [3, 2],
      pipeline: true,
    })();
    const last = gpu.createKernel('function (a) { return a[1][2]; }', { output: [1] });
    return [
      plain(last(shader({ a, gain: [2, -1] }))),
      await refusal(() => shader({ a })),
      await refusal(() => shader({ a, gain: 1 })),
      await refusal(() => shader({ a, gain: [1, 1], other: 1 })),
      await refusal(() => gpu.createShader('void main() { oops; }', { output: [1] })),
      await refusal(() => new GPU({ mode: 'cpu' }).createShader('', { output: [1] })),
    ];
  });
  assert.deepEqual(result, [[24, -12, 2, 1]]);
  const expected = [
    /'gain' has no value/,
    /'gain' takes 2 numbers, not 1/,
    /no uniform 'other'/,
    /oops/,
    /mode 'webgl2' or 'webgl'/,
  ];
  messages.forEach((message, i) => assert.match(message, expected[i]));
});

test('a hand-written shader unpacks and packs floats on WebGL 1', async () => {
  const result = await inPage(() => {
    const shader = new GPU({ mode: 'webgl' }).createShader(
      `uniform sampler2D a;
      varying vec2 uv;
      void main() { gl_FragColor = cw_pack(-2.0 * cw_unpack(texture2D(a, uv))); }`,
      { output: [2, 2] },
    );
    return plain(
      shader({
        a: [
          [1, 2.5],
          [-3, 1e10],
        ],
      }).toArray(),
    );
  });
  assert.deepEqual(result, [
    [-2, -5],
    [6, -2e10],
  ]);
});

for (const mode of ['webgpu', 'webgl2', 'webgl', 'cpu']) {
  test(`a long table of floats is read in mode ${mode}`, async () => {
    const picked = await inPage(async (name) => {
      const table = Array.from({ length: 100 }, (_, i) => i + 0.5);
      const source = `function (a) { const T = [${table}]; return T[a[this.thread.x]]; }`;
      return plain(await new GPU({ mode: name }).createKernel(source)([1, 2, 70]));
    }, mode);
    assert.deepEqual(picked, [1.5, 2.5, 70.5]);
  });
}

for (const mode of ['webgpu', 'webgl2']) {
  test(`an empty array serves a kernel that was compiled for any size, in mode ${mode}`, async () => {
    const sums = await inPage(async (name) => {
      const gpu = new GPU({ mode: name });
      const add = gpu.createKernel('function (a, n) { return a[this.thread.x] + n; }', {
        output: [2],
        boundary: 'zero',
      });
      const ones = await gpu.createKernel('() => 1', { output: [80], pipeline: true })();
      for (const end of [4, 5, 6, 7, 3, 20, 33, 70, 2, 1]) await add(ones.sliced(0, 0, end), 0.5);
      return plain(await add(new Float32Array(0), 9.5));
    }, mode);
    assert.deepEqual(sums, [9.5, 9.5]);
  });
}

test('a strict sum accumulates on WebGPU', async () => {
  const totals = await inPage(async () => {
    const source = 'function (a, h) { h[this.thread.x % 2] += a[this.thread.x]; }';
    const settings = { output: [4], accumulators: { h: 'sum' }, math: 'strict' };
    const tally = new GPU({ mode: 'webgpu' }).createKernel(source, settings);
    return plain(await tally([1, 2, 3, 4.5], new Float32Array(2)));
  });
  assert.deepEqual(totals, [4, 6.5]);
});

test('a failed allocation on WebGPU spoils what follows from it, and nothing else', async () => {
  const [spoilt, accumulated, later] = await inPage(async () => {
    const { createBuffer } = GPUDevice.prototype;
    let fails = false;
    GPUDevice.prototype.createBuffer = function (descriptor) {
      const isFailing = fails && descriptor.size >= 4000;
      fails &&= !isFailing;
      return createBuffer.call(this, isFailing ? { ...descriptor, usage: 0 } : descriptor);
    };
    const gpu = new GPU({ mode: 'webgpu' });
    const fives = gpu.createKernel('() => 5', { output: [3000], pipeline: true, immutable: true });
    fails = true;
    const bad = await fives();
    const copy = await gpu.createKernel(DOUBLE, { output: [2], pipeline: true })(bad);
    const count = gpu.createKernel('function (h) { h[0] += 1; }', {
      output: [4],
      accumulators: { h: 'sum' },
    });
    const errors = [await refusal(() => bad.toArray()), await refusal(() => count(copy))];
    bad.delete();
    return [...errors, (await (await fives()).toArray())[0]];
  });
  assert.match(spoilt, /WebGPU failed/);
  assert.match(accumulated, /WebGPU failed/);
  assert.equal(later, 5);
});

test('WebGPU is asked for again after it has failed to open', async () => {
  const [first, second] = await inPage(async () => {
    const run = () => new GPU({ mode: 'webgpu' }).createKernel(DOUBLE)([1]);
    navigator.gpu.requestAdapter = async () => null;
    const message = await refusal(run);
    delete navigator.gpu.requestAdapter;
    return [message, plain(await run())];
  });
  assert.match(first, /no WebGPU adapter/);
  assert.deepEqual(second, [2]);
});

// Native functions in GLSL where there is no OpenGL, against a driver that has it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { GPU } from '../../bindings/node/index.mjs';

const INPUTS = [-7.5, -1, 0, 0.25, 3, 70000];

function run(mode, source, injected = '', call = 'f(a[this.thread.x], this.thread.x)') {
  const gpu = new GPU({ mode }).injectNative(injected).addNativeFunction('f', source);
  gpu.addFunction('function mix() { return -1; }');
  const kernel = gpu.createKernel(`function (a) { return ${call} }`);
  return kernel(INPUTS).flatMap((cell) => [...cell]);
}

const vec4 = (body) => `vec4 f(float x, int n) {\n${body}\n}`;

const BODIES = {
  'integers divide, wrap and shift': `int i = int(x); uint u = uint(n) - 2u;
    return vec4(abs(i) / 2 + n % 4, (i * i * 65537) >> 20, u >> 28 | 010u, ~i & 0x1e ^ -n << 2);`,
  'unsigned integers divide': `uint u = 0xfffffff0u + uint(n);
    return vec4(u / 1000000u, u % 7u, u * 3u >> 24, u > 5u);`,
  'floats keep their fractions': `float y = float(n) / 2.; y -= - -x; y *= 1e-1;
    return vec4(y, .5 / 4.0, float(16777217 + 2 * n) - 16777216.0 > 0., 2. - x - 1. * -3.);`,
  'vectors meet vectors and scalars': `vec3 v = vec3(x, vec2(n)) * 2. - vec3(1);
    ivec2 k = abs(ivec2(v)) / ivec2(2, 3); return -vec4(1. / (2. + abs(v.zy)), k);`,
  'a vector is a value': `vec4 v = vec4(1, 2, 3, x), w = v; w.zx = w.xz; w.ba.x += 10.;
    int i = n % 4; w[i] *= 2.; v.y++; return w + v.wzyx * v[i];`,
  'steps give the old or the new value': `int i = n; ivec2 k = ivec2(i++); k--; int j = --i * 10;
    float a, b; a = b = x; return vec4(k.y, j, (i += 2, i), a + b);`,
  'a name is visible after its initializer': `float y = x; { float y = y + 1.; x = y; }
    for (int n = 0; n < 2; n++) y += 1.; float Math = 2., let = 3.; return vec4(x, y, n, Math * let);`,
  'control flow': `int a = 0, b = 0, c = 0;
    for (int i = 0; ; ++i) { if (i == 1) continue; else if (i > n) break; a += i; }
    while (b < n) b += 2; do c++; while (c < n);
    switch (n) { case 0: c += 10; case 1: c += 100; break; default: c = -c; }
    if (x < 0.) return vec4(a, b, c, 0); return vec4(a, b, c, n > 3 ? 1 : n > 2 ? 2 : 3);`,
  booleans: `bool p = x > 0., q = bool(n % 2); bvec2 both = bvec2(p, q);
    return vec4(p ^^ q, !p || q && false, both.x == true ^^ both.y, vec2(x, n) != vec2(0, 2));`,
  'built-in functions': `vec3 v = normalize(vec3(x, n, 1));
    return vec4(mix(v.xy, vec2(4), 0.25) + clamp(v.yz, 0.1, 0.6) + mod(x, 2.), length(cross(v, v.zxy)),
      step(0., x) + smoothstep(0., 4., x) + dot(v, reflect(v, v.yxz)) + float(max(n, 2)));`,
};

function assertAlike(...args) {
  const [ours, drivers] = ['wasm', 'gles31'].map((mode) => run(mode, ...args));
  const agree = drivers.every(
    (value, i) => Math.abs(ours[i] - value) <= 1e-5 * (1 + Math.abs(value)),
  );
  assert.ok(agree, `${ours} is not ${drivers}`);
}

for (const [name, body] of Object.entries(BODIES)) test(name, () => assertAlike(vec4(body)));

test('injected text may have macros, constants, prototypes and overloads', () => {
  const injected = `precision highp float;
    #define SUM 1. + 2. // Not (1. + 2.)
    const vec2 K = vec2(SUM * 2., 4); /* float g() { */
    float g(float); float none(void) { return 9.; }
    mediump float g(const in vec2 v) { return g(v.x) + v.y; }
    float g(float v) { v *= 2.; return v; }`;
  assertAlike(vec4('return vec4(g(x), x, g(K), none());'), injected);
});

test('arguments are converted, and counted', () => {
  const source = 'vec2 f(ivec2 v, bool b) { return vec2(v / 2) + float(b); }';
  assertAlike(source, '', 'f([Math.abs(a[this.thread.x]), 5.5], this.thread.x > 2)');
  assertAlike('vec2 f() { return vec2(1, 2); }', '', 'f()');
  assert.throws(() => run('wasm', vec4('return vec4(x);'), '', 'f(1, 2, 3)'), /takes_2_arguments/);
  assert.throws(() => run('wasm', source, '', 'f([1, 2, 3], true)'), /takes_a_ivec2/);
  assert.throws(() => run('wasm', vec4('return vec4(x);'), '', 'f(1)'), /takes_2_arguments/);
});

test('the rest of GLSL, and mistakes, are refused with their line', () => {
  for (const [line, message, injected] of [
    ['mat2 m;', /'mat2' is not supported/],
    ['float list[2];', /';' is expected, and not '\['/],
    ['x = dFdx(x);', /no 'dFdx' for \(float\)/],
    ['x = x + n;', /no '\+' for \(float, int\)/],
    ['x = n;', /'float' is expected, and not 'int'/],
    ['x = vec2(x).z;', /no '\.z' for \(vec2\)/],
    ['x = max(x);', /no 'max' for \(float\)/],
    ['x = y;', /'y' is not known/],
    ['continue;', /'continue' is outside a loop/],
    ['switch (n) { x = 1.; }', /'case' is expected/],
    ['#ifdef FAST', /'#ifdef FAST' is not known/],
    ['seed += 1.;', /cannot be assigned/, 'float seed = 0.;'],
  ]) {
    assert.throws(
      () => run('wasm', vec4(`${line}\nreturn vec4(x);`), injected),
      (error) => message.test(error.message) && error.message.includes(`\n  ${line}\n`),
      line,
    );
  }
  const out = 'void g(out float y) { y = 1.; }';
  assert.throws(() => run('wasm', vec4('return vec4(x);'), out), /'out' is not supported/);
});

test('a text that is too long or too deep is refused', () => {
  const macros = Array.from({ length: 60 }, (_, i) => `#define M${i + 1} M${i} M${i}`);
  const doubling = `#define M0\n${macros.join('\n')}`;
  assert.throws(() => run('wasm', vec4('M60 return vec4(x);'), doubling), /200000 tokens/);
  const deep = `return vec4(${'('.repeat(20000)}x${')'.repeat(20000)});`;
  assert.throws(() => run('wasm', vec4(deep)), /nested too deeply/);
});

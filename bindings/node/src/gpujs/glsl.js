'use strict';

// gpu.js's GL modes pass a call that they do not know on to the shader, so programs call GLSL's
// built-in functions. These are the common ones as helpers, by the formulas in section 8 of the GLSL
// ES 3.00 specification. They are texts, which no bundler renames.

/** @import { Helper } from './functions' */

const SAME_IN_MATH =
  'abs acos acosh asin asinh atanh ceil cos cosh exp floor log log2 sign sin sinh sqrt tan tanh trunc';

/** Functions of the numbers x, y and z, which apply to each component of vectors. */
const COMPONENTWISE = {
  ...Object.fromEntries(SAME_IN_MATH.split(' ').map((name) => [name, `Math.${name}(x)`])),
  atan: 'y === undefined ? Math.atan(x) : Math.atan2(x, y)',
  clamp: 'Math.min(Math.max(x, y), z)',
  degrees: 'x * (180 / Math.PI)',
  exp2: '2 ** x',
  float: '+x',
  fract: 'x - Math.floor(x)',
  int: 'x | 0',
  inversesqrt: '1 / Math.sqrt(x)',
  max: 'Math.max(x, y)',
  min: 'Math.min(x, y)',
  mix: 'x * (1 - z) + y * z',
  mod: 'x - y * Math.floor(x / y)',
  pow: 'x ** y',
  radians: 'x * (Math.PI / 180)',
  round: 'Math.round(x)',
  roundEven: 'x - Math.floor(x) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)',
  smoothstep: '((t) => t * t * (3 - 2 * t))(Math.min(Math.max((z - x) / (y - x), 0), 1))',
  step: 'y < x ? 0 : 1',
};

/** @param {number} length */
const vector = (length) => `(a, b = a, c = b, d = c) => {
  const list = (part) => (Array.isArray(part) ? part : [part]);
  return [...list(a), ...list(b), ...list(c), ...list(d)].slice(0, ${length});
}`;

/** @type {Record<string, string>} */
const SOURCES = {
  $each: `(f, x, y, z) => {
    const shape = Array.isArray(x) ? x : Array.isArray(y) ? y : z;
    if (!Array.isArray(shape)) return f(x, y, z);
    const at = (v, i) => (Array.isArray(v) ? v[i] : v);
    return Array.from(shape, (_, i) => f(at(x, i), at(y, i), at(z, i)));
  }`,
  $dot: `(a, b) => {
    if (!Array.isArray(a)) return a * b;
    let sum = 0;
    for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
    return sum;
  }`,
  ...Object.fromEntries(
    Object.entries(COMPONENTWISE).map(([name, formula]) => [
      name,
      `(a, b, c) => $each((x, y, z) => ${formula}, a, b, c)`,
    ]),
  ),
  cross: `(a, b) =>
    [a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]]`,
  distance: `(a, b) => {
    const apart = $each((x, y) => x - y, a, b);
    return Math.sqrt($dot(apart, apart));
  }`,
  dot: '(a, b) => $dot(a, b)',
  faceforward: '(n, i, reference) => $each((x, y) => (y < 0 ? x : -x), n, $dot(reference, i))',
  length: '(a) => Math.sqrt($dot(a, a))',
  normalize: '(a) => $each((x, y) => x / y, a, Math.sqrt($dot(a, a)))',
  reflect: '(i, n) => $each((x, y, z) => x - 2 * z * y, i, n, $dot(n, i))',
  refract: `(i, n, eta) => {
    const cosine = $dot(n, i);
    const k = 1 - eta * eta * (1 - cosine * cosine);
    return $each((x, y) => (k < 0 ? 0 : eta * x - (eta * cosine + Math.sqrt(k)) * y), i, n);
  }`,
  vec2: vector(2),
  vec3: vector(3),
  vec4: vector(4),
};

/** A name before a parenthesis, unless it is a property's. */
const CALLED = /(?<![\w$]|(?<!\.\.)\.\s*)[\w$]+(?=\s*\()/g;

/**
 * Those that the texts call, but for any whose name the program has given a meaning of its own.
 * @param {string[]} texts
 * @param {(name: string) => boolean} isTaken
 * @returns {Helper[]}
 */
function glslHelpers(texts, isTaken) {
  const names = new Set(texts.flatMap((text) => text.match(CALLED) ?? []));
  const helpers = [];
  for (const name of names) {
    if (!Object.hasOwn(SOURCES, name) || isTaken(name)) continue;
    helpers.push({ name, source: SOURCES[name] });
    for (const inner of SOURCES[name].match(CALLED) ?? []) names.add(inner);
  }
  return helpers;
}

module.exports = { glslHelpers };

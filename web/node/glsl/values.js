// GLSL's values and operations as JavaScript. A vector is an array that is never changed, so it
// needs no copying. An operation on types that it does not take gives undefined.

/**
 * @typedef {'float' | 'int' | 'uint' | 'bool' | 'void'} Base
 * @typedef {{ base: Base, size: number }} Type
 * @typedef {Type & { code: string, store?: (code: string) => string }} Value
 *   Its code is safe as an operand. `store` gives an expression that assigns to it.
 */

/** @type {Record<string, Base>} */
const BASE_OF_VECTOR = { vec: 'float', ivec: 'int', uvec: 'uint', bvec: 'bool' };

/** How many arguments each takes. Their formulas are in the gpu.js layer. */
const ARITIES = Object.entries({
  1: `abs acos acosh asin asinh atan atanh ceil cos cosh degrees exp exp2 floor fract inversesqrt
    length log log2 normalize radians round roundEven sign sin sinh sqrt tan tanh trunc`,
  2: 'atan cross distance dot max min mod pow reflect step',
  3: 'clamp faceforward mix refract smoothstep',
}).flatMap(([count, names]) => names.split(/\s+/).map((name) => `${name}/${count}`));

/**
 * @param {string} name
 * @returns {Type | undefined}
 */
export function typeNamed(name) {
  const [, vector, size] = /^([iub]?vec)([2-4])$/.exec(name) ?? [];
  if (vector) return { base: BASE_OF_VECTOR[vector], size: Number(size) };
  const isScalar = /^(float|u?int|bool|void)$/.test(name);
  return isScalar ? { base: /** @type {Base} */ (name), size: 1 } : undefined;
}

/** @param {Type} type */
export const nameOf = ({ base, size }) =>
  size === 1 ? base : `${base === 'float' ? '' : base[0]}vec${size}`;

/** @param {Type} type */
const isWhole = ({ base }) => base === 'int' || base === 'uint';

/** @param {Type} type */
const isNumeric = (type) => type.base === 'float' || isWhole(type);

/**
 * Any JavaScript number or boolean as a scalar of that kind.
 * @param {Base} base
 * @param {string} code
 */
export function converted(base, code) {
  if (base === 'float') return `Math.fround(${code})`;
  return `((${code}) ${base === 'bool' ? '!= 0' : base === 'int' ? '| 0' : '>>> 0'})`;
}

/**
 * Computes each operand once, and a value from their components.
 * @param {Base} base
 * @param {Value[]} operands
 * @param {(components: string[][]) => string[]} formulas
 * @returns {Value}
 */
function fromComponents(base, operands, formulas) {
  const names = operands.map((_, i) => `$${i}`);
  const parts = formulas(
    operands.map(({ size }, i) =>
      size === 1 ? [names[i]] : Array.from({ length: size }, (_, at) => `${names[i]}[${at}]`),
    ),
  );
  const result = parts.length === 1 ? parts[0] : `[${parts}]`;
  const code = `((${names}) => ${result})(${operands.map(({ code }) => code)})`;
  return { base, size: parts.length, code };
}

/**
 * The size of the vectors, if the operands have one base and any others are scalars.
 * @param {Type[]} operands
 */
function commonSize(operands) {
  const most = Math.max(...operands.map(({ size }) => size));
  const agree = operands.every(
    ({ base, size }) => base === operands[0].base && [1, most].includes(size),
  );
  return agree ? most : undefined;
}

/**
 * @param {Value[]} operands
 * @param {(...scalars: string[]) => string} formula
 * @returns {Value | undefined}
 */
function componentwise(operands, formula) {
  const [{ base }] = operands;
  const size = commonSize(operands);
  if (!size) return undefined;
  if (size === 1) return { base, size, code: formula(...operands.map(({ code }) => code)) };
  return fromComponents(base, operands, (all) =>
    Array.from({ length: size }, (_, i) => formula(...all.map((each) => each[i] ?? each[0]))),
  );
}

/**
 * @param {string} sign
 * @param {Value} a
 */
export function unary(sign, a) {
  if (sign === '!') return nameOf(a) === 'bool' ? componentwise([a], (x) => `(!${x})`) : undefined;
  if (isWhole(a)) return componentwise([a], (x) => converted(a.base, `${sign}${x}`));
  if (a.base !== 'float' || sign === '~') return undefined;
  return componentwise([a], (x) => `(${sign}${x})`);
}

/**
 * @param {string} sign
 * @param {Value} a
 * @param {Value} b
 * @returns {Value | undefined}
 */
export function binary(sign, a, b) {
  if (['==', '!=', '<', '>', '<=', '>=', '&&', '||', '^^'].includes(sign)) return test(sign, a, b);
  if (a.base === 'float') {
    return '+-*/'.includes(sign)
      ? componentwise([a, b], (x, y) => `(${x} ${sign} ${y})`)
      : undefined;
  }
  if (!isWhole(a) || !isWhole(b)) return undefined;
  const isShift = sign === '<<' || sign === '>>';
  const own = sign === '>>' && a.base === 'uint' ? '>>>' : sign;
  return componentwise([a, isShift ? { ...b, base: a.base } : b], (x, y) =>
    converted(a.base, sign === '*' ? `Math.imul(${x}, ${y})` : `${x} ${own} ${y}`),
  );
}

/**
 * A comparison or a logical operation.
 * @type {typeof binary}
 */
function test(sign, a, b) {
  if (nameOf(a) !== nameOf(b)) return undefined;
  if (sign === '==' || sign === '!=') {
    return fromComponents('bool', [a, b], ([xs, ys]) => [
      xs.map((x, i) => `${x} ${sign} ${ys[i]}`).join(sign === '==' ? ' && ' : ' || '),
    ]);
  }
  if (a.size > 1 || !(/[<>]/.test(sign) ? isNumeric(a) : a.base === 'bool')) return undefined;
  return { base: 'bool', size: 1, code: `(${a.code} ${sign.replace('^^', '!=')} ${b.code})` };
}

/**
 * @param {Type} type
 * @param {Value[]} args
 */
export function construct({ base, size }, args) {
  const count = args.reduce((sum, each) => sum + each.size, 0);
  const hasSpare = count - (args.at(-1)?.size ?? 0) >= size;
  if ((count < size && count !== 1) || hasSpare) return undefined;
  return fromComponents(base, args, (all) => {
    const parts = all.flat();
    return Array.from({ length: size }, (_, i) => converted(base, parts[i] ?? parts[0]));
  });
}

/**
 * @param {string} name
 * @param {Value[]} args
 * @returns {Value | undefined}
 */
export function callBuiltIn(name, args) {
  const size = ARITIES.includes(`${name}/${args.length}`) && commonSize(args);
  if (!size) return undefined;
  const [{ base }] = args;
  const takesWhole = ['abs', 'sign', 'min', 'max', 'clamp'].includes(name);
  if (base !== 'float' && !(takesWhole && isWhole(args[0]))) return undefined;
  const isGeometric = ['cross', 'distance', 'dot', 'faceforward', 'reflect'].includes(name);
  if (isGeometric && args.some((each) => each.size !== (name === 'cross' ? 3 : size)))
    return undefined;
  const code = `${name}(${args.map(({ code }) => code)})`;
  return { base, size: ['length', 'distance', 'dot'].includes(name) ? 1 : size, code };
}

/**
 * @param {Value} vector
 * @param {string} letters
 * @returns {Value | undefined}
 */
export function swizzle(vector, letters) {
  const places = ['xyzw', 'rgba', 'stpq']
    .map((set) => [...letters].map((letter) => set.slice(0, vector.size).indexOf(letter)))
    .find((found) => !found.includes(-1));
  if (!places || places.length > 4) return undefined;
  const picked = fromComponents(vector.base, [vector], ([all]) => places.map((at) => all[at]));
  if (new Set(places).size < places.length) return picked;
  return withStore(picked, vector, (old, i, parts) => parts[places.indexOf(i)] ?? old);
}

/**
 * @param {Value} vector
 * @param {Value} index
 * @returns {Value | undefined}
 */
export function element(vector, index) {
  if (vector.size === 1 || index.size > 1 || !isWhole(index)) return undefined;
  const picked = { base: vector.base, size: 1, code: `${vector.code}[${index.code}]` };
  // A store repeats the index, which therefore must have no effects.
  if (!/^[\w$]+$/.test(index.code)) return picked;
  return withStore(picked, vector, (old, i, [part]) => `${index.code} === ${i} ? ${part} : ${old}`);
}

/**
 * @param {Value} part
 * @param {Value} vector
 * @param {(old: string, i: number, stored: string[]) => string} merge Gives a new component.
 * @returns {Value}
 */
function withStore(part, vector, merge) {
  const { store } = vector;
  if (!store) return part;
  /** @param {string} code */
  const merged = (code) =>
    fromComponents(vector.base, [{ ...part, code }, vector], ([stored, all]) =>
      all.map((old, i) => merge(old, i, stored)),
    );
  return { ...part, store: (code) => `(($) => (${store(merged('$').code)}, $))(${code})` };
}

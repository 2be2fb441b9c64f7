'use strict';

// gpu.js takes a native function as bare text, and the compiler wants its language and its types.

/** @import { Element, Native } from './engine' */
/** @import { Helper } from './functions' */

const { namesIn } = require('./functions');

/** @param {string} source */
function withoutComments(source) {
  return source.replace(/\/\*[^]*?\*\/|\/\/.*/g, ' ');
}

/** @param {string} source */
function languageOf(source) {
  const code = withoutComments(source);
  if (/\bfunction\b|=>/.test(code)) return 'js';
  return /\bfn\s/.test(code) ? 'wgsl' : 'glsl';
}

/**
 * @param {string} type In GLSL or WGSL.
 * @param {string} name The function's.
 * @returns {Element}
 */
function elementOf(type, name) {
  if (!/^(float|int|bool|[fi]32|i?vec[2-4]([fi]|<[fi]32>)?)$/.test(type)) {
    throw new Error(`the native function '${name}' cannot take or give '${type}'`);
  }
  const storage = /^i|i$|i32|bool/.test(type) ? 'int32' : 'float32';
  return { storage, components: Number(/vec(\d)/.exec(type)?.[1] ?? 1) };
}

/**
 * The types of the result and then of each parameter.
 * @param {Helper} native
 * @param {'glsl' | 'wgsl'} language
 */
function typesOf({ name, source }, language) {
  const definitions =
    language === 'glsl'
      ? /(?<result>\w+)\s+(?<name>\w+)\s*\((?<list>[^()]*)\)\s*\{/g
      : /fn\s+(?<name>\w+)\s*\((?<list>[^()]*)\)\s*->\s*(?<result>[\w<>]+)/g;
  const found = [...withoutComments(source).matchAll(definitions)]
    .map((match) => match.groups)
    .find((groups) => groups?.name === name);
  if (!found) throw new Error(`the text of the native function '${name}' does not define it`);
  const parameters = found.list.split(',').filter((text) => !/^\s*(void)?\s*$/.test(text));
  /** @type {(parameter: string) => string} */
  const typeOf = (parameter) =>
    language === 'glsl'
      ? parameter.replace(/\b(const|in|lowp|mediump|highp)\b|\w+\s*$/g, '').trim()
      : parameter.replace(/^[^:]*:|\s/g, '');
  return [found.result, ...parameters.map(typeOf)];
}

/**
 * Booleans cross as integers, through a shader function and a helper that convert them.
 * @param {Native} native
 * @param {string[]} types
 * @returns {{ native: Native, helper: Helper }}
 */
function withBooleans(native, [result, ...parameters]) {
  const isGlsl = native.language === 'glsl';
  const integer = isGlsl ? 'int' : 'i32';
  const bridge = `bridgeTo${native.name}`;
  /** @type {(format: (name: string, type: string) => string) => string} */
  const list = (format) => parameters.map((type, i) => format(`p${i}`, type)).join(', ');
  /** @type {(type: string) => string} */
  const crossing = (type) => (type === 'bool' ? integer : type);

  const head = isGlsl
    ? `${crossing(result)} ${bridge}(${list((p, type) => `${crossing(type)} ${p}`)})`
    : `fn ${bridge}(${list((p, type) => `${p}: ${crossing(type)}`)}) -> ${crossing(result)}`;
  const inner = `${native.name}(${list((p, type) => `${type}(${p})`)})`;
  const outer = `${bridge}(${list((p, type) => (type === 'bool' ? `${p} ? 1 : 0` : p))})`;
  return {
    native: {
      ...native,
      name: bridge,
      source: `${native.source}\n${head} { return ${crossing(result)}(${inner}); }`,
    },
    helper: {
      name: native.name,
      source: `(${list((p) => p)}) => ${outer}${result === 'bool' ? ' !== 0' : ''}`,
    },
  };
}

/**
 * @param {Helper[]} given In shader languages.
 * @param {string} injected Shader text that goes before them.
 */
function toNatives(given, injected) {
  /** @type {Native[]} */
  const natives = [];
  /** @type {Helper[]} */
  const bridges = [];
  const seen = new Set();
  // A shader declares a function before its callers.
  const add = (/** @type {Helper} */ each) => {
    if (seen.has(each)) return;
    seen.add(each);
    const { name } = each;
    given.filter((other) => namesIn(each.source).includes(other.name)).forEach(add);

    const language = languageOf(each.source) === 'wgsl' ? 'wgsl' : 'glsl';
    const types = typesOf(each, language);
    const [result, ...parameters] = types.map((type) => elementOf(type, name));
    const source = natives.length === 0 ? `${injected}\n${each.source}` : each.source;
    /** @type {Native} */
    const native = { name, language, source, parameters, result };
    const bridged = types.includes('bool') ? withBooleans(native, types) : null;
    natives.push(bridged?.native ?? native);
    if (bridged) bridges.push(bridged.helper);
  };
  given.forEach(add);
  return { natives, bridges };
}

module.exports = { languageOf, toNatives };

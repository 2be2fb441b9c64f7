'use strict';

// The text of kernels and helpers.

/**
 * @typedef {object} Helper
 * @property {string} name
 * @property {string} source
 * @property {Function} [original] What mode `dev` calls.
 */

const NAME = String.raw`[\p{ID_Start}$_][\p{ID_Continue}$]*`;
const NAMED_FUNCTION = new RegExp(String.raw`^(\s*function\s+)(${NAME})(?=\s*\()`, 'u');
const METHOD = new RegExp(String.raw`^\s*(?!function\b|async\b)(?=${NAME}\s*\()`, 'u');
const FIRST_NAME = new RegExp(String.raw`^\s*(${NAME})`, 'u');
const NAMES = new RegExp(NAME, 'gu');

/** @param {unknown} value */
function isCode(value) {
  return typeof value === 'function' || typeof value === 'string';
}

/**
 * @param {unknown} fn A function or its text.
 * @param {string} label
 */
function sourceOf(fn, label) {
  if (!isCode(fn)) throw new TypeError(`${label} must be a function or its text`);
  // What stands before the function stays, since errors give lines and columns.
  return String(fn).trimEnd().replace(METHOD, '$&function ');
}

/** @param {string} source */
function declaredName(source) {
  return NAMED_FUNCTION.exec(source)?.[2];
}

/**
 * @param {string} source
 * @param {string} name
 */
function renamed(source, name) {
  return source.replace(
    new RegExp(String.raw`^(\s*function)\b(\s*)(?:${NAME})?`, 'u'),
    (_, keyword, space) => `${keyword}${space || ' '}${name}`,
  );
}

/**
 * Every word of the text that could be a name, so a superset of those that it uses.
 * @param {string} source
 * @returns {string[]}
 */
function namesIn(source) {
  return source.match(NAMES) ?? [];
}

/**
 * For mode `dev`, which cannot ask the compiler. A pattern has the name ''.
 * @param {string} source
 */
function parameterNames(source) {
  const head = source.replace(/\/\*[^]*?\*\/|\/\/.*/g, '').replace(/^[^(=]*\(/, '');
  const names = [];
  let depth = 0;
  let start = 0;
  for (const { 0: mark, index = 0 } of head.matchAll(/[()[\]{},]|=>/g)) {
    if ('([{'.includes(mark)) depth++;
    else if (depth > 0) depth -= Number(')]}'.includes(mark));
    else {
      names.push(FIRST_NAME.exec(head.slice(start, index))?.[1] ?? '');
      if (mark !== ',') break;
      start = index + 1;
    }
  }
  return names;
}

/**
 * @param {any} given A function, its text, or `{ source, name, settings }`.
 * @param {string} [fallbackName]
 * @returns {Helper}
 */
function toHelper(given, fallbackName) {
  const fn = given?.source ?? given;
  const source = sourceOf(fn, 'a helper');
  const chosen = given.source ? (given.settings?.name ?? given.name) : undefined;
  const name = chosen ?? declaredName(source) ?? fallbackName ?? fn.name;
  if (!name) throw new Error(`this helper needs a name: ${source.slice(0, 60)}`);
  const original = typeof fn === 'function' ? fn : given.original;
  return { ...(given.source && given), name, source, original };
}

/**
 * What `addFunction` is given.
 * @param {any} given
 * @param {object} [settings]
 */
function toHelperWith(given, settings) {
  return toHelper({ ...(given?.source ? given : { source: given }), ...settings });
}

/**
 * The text that declares a helper under its name.
 * @param {Helper} helper
 */
function declaration({ name, source }) {
  return declaredName(source) === name ? source : `const ${name} = ${source}`;
}

/**
 * A copy of a function under another name.
 * @param {string} name
 * @param {Function} fn
 * @returns {Function}
 */
function alias(name, fn) {
  if (namesIn(name)[0] !== name) throw new Error(`'${name}' cannot be a function's name`);
  return new Function(
    `const ${name} = ${renamed(sourceOf(fn, 'what is aliased'), name)}; return ${name};`,
  )();
}

/**
 * The name that a minifier has left to `f`, from `() => f`.
 * @param {Function} reference
 */
function getMinifySafeName(reference) {
  const pattern = new RegExp(String.raw`(?:=>|\breturn\b)\s*(${NAME})[\s;}]*$`, 'u');
  const name = pattern.exec(String(reference))?.[1];
  if (!name)
    throw new Error("getMinifySafeName takes '() => name' or 'function () { return name; }'");
  return name;
}

module.exports = {
  alias,
  declaration,
  declaredName,
  getMinifySafeName,
  isCode,
  namesIn,
  parameterNames,
  renamed,
  sourceOf,
  toHelper,
  toHelperWith,
};

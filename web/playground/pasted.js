// Finds the kernel in a pasted gpu.js program. The program is only read, since a link may bring it.

import { declaredIn, isFunction, memberName, nodesIn, treeOf } from './syntax.js';

/**
 * @typedef {object} Pasted
 * @property {string} source
 * @property {{ name: string, source: string }[]} functions
 * @property {Record<string, any>} settings
 * @property {unknown[]} args Those of the kernel's call that are written out.
 */

const MOST_CHARACTERS = 2 ** 20;
/** A name can stand for a value many times over, so a short text can mean a huge one. */
const MOST_VALUES = 2 ** 20;

/** The other settings change no number. */
const SETTINGS = [
  'output',
  'constants',
  'argumentTypes',
  'loopMaxIterations',
  'boundary',
  'math',
  'outputType',
  'randomSeed',
];

/** @type {Record<string, (a: number, b: number) => number>} */
const OPERATORS = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '**': (a, b) => a ** b,
  '<<': (a, b) => a << b,
};

/** @type {(operator: string, a: unknown, b: unknown) => number | undefined} */
const operate = (operator, a, b) =>
  typeof a === 'number' && typeof b === 'number' ? OPERATORS[operator]?.(a, b) : undefined;

/** @param {any} property */
const keyOf = ({ key }) => key?.name ?? key?.value;

/** @param {any} node */
const methodOf = ({ callee }) => callee?.name ?? memberName(callee);

/**
 * An error in the compiler's form.
 * @param {string} text
 * @param {{ line: number, column: number }} place
 * @param {string} problem
 */
function errorAt(text, { line, column }, problem, remedy = '') {
  const excerpt = `  ${text.split(/\r\n|[\n\r\u2028\u2029]/)[line - 1].replaceAll('\t', ' ')}\n  ${' '.repeat(column)}^`;
  return new Error(`program:${line}:${column + 1}: ${problem}\n${excerpt}\n${remedy}`.trimEnd());
}

class Reader {
  #text;
  #nodes;
  #declared;
  #values = 0;

  /**
   * @param {string} text
   * @param {any[]} nodes
   */
  constructor(text, nodes) {
    this.#text = text;
    const kernels = nodes.filter((node) => methodOf(node) === 'createKernel');
    const inKernels = new Set(kernels.flatMap((call) => call.arguments.flatMap(nodesIn)));
    this.#nodes = nodes.filter((node) => !inKernels.has(node));
    this.#declared = declaredIn(this.#nodes);
  }

  /**
   * @param {any} creation A call of `createKernel`.
   * @returns {Pasted}
   */
  read(creation) {
    const [kernel, given] = creation.arguments;
    const { functions, ...written } = this.#settingsOf(creation, given);
    const added = this.#nodes.filter((node) => methodOf(node) === 'addFunction');
    const helpers = [
      ...added.map((call) => call.arguments[0]),
      ...(this.#resolved(functions)?.elements ?? []),
    ];
    const settings = SETTINGS.filter((name) => written[name]).map((name) => [
      name,
      // The playground has a size of its own to give.
      name === 'output' ? this.#valueOf(written[name]) : this.#required(written[name], name),
    ]);
    const call = this.#nodes.find((node) => this.#isKernel(node.callee, creation));
    return {
      source: this.#sourceOf(kernel ?? creation),
      functions: helpers.map((node) => ({
        name: node?.name ?? node?.id?.name,
        source: this.#sourceOf(node ?? creation),
      })),
      settings: Object.fromEntries(settings),
      args: call?.arguments.map((/** @type {any} */ node) => this.#valueOf(node)) ?? [],
    };
  }

  /**
   * The expression of each setting, from the object and from calls such as `setOutput`.
   * @param {any} creation
   * @param {any} given
   */
  #settingsOf(creation, given) {
    /** @type {any[]} */
    const properties = this.#resolved(given)?.properties ?? [];
    const settings = Object.fromEntries(properties.map((each) => [keyOf(each), each.value]));
    for (const node of this.#nodes) {
      const [, first, rest] = /^set(.)(.*)/.exec(memberName(node.callee) ?? '') ?? [];
      if (first && this.#isKernel(node.callee.object, creation)) {
        settings[first.toLowerCase() + rest] = node.arguments[0];
      }
    }
    return settings;
  }

  /**
   * @param {any} given
   * @param {any} creation
   */
  #isKernel(given, creation) {
    let node = this.#resolved(given);
    while (/^(set|add)/.test(memberName(node?.callee) ?? '')) node = node.callee.object;
    return node === creation;
  }

  /**
   * What a name stands for. Only a function may be declared later, which rules out circles.
   * @param {any} node
   * @returns {any}
   */
  #resolved(node) {
    if (node?.type !== 'Identifier') return node;
    const value = this.#declared.get(node.name);
    return isFunction(value) || value?.end <= node.start ? this.#resolved(value) : undefined;
  }

  /**
   * A function's text, moved to its place in the program so that errors point there.
   * @param {any} given
   */
  #sourceOf(given) {
    const node = this.#resolved(given);
    if (!isFunction(node)) {
      const remedy = 'The playground does not run the program, so write the function out.';
      throw errorAt(this.#text, given.loc.start, 'there is no function here', remedy);
    }
    const before = this.#text.slice(0, node.start).replace(/[^\n]/g, ' ');
    return before + this.#text.slice(node.start, node.end);
  }

  /**
   * @param {any} node
   * @param {string} name
   */
  #required(node, name) {
    const value = this.#valueOf(node);
    if (value !== undefined) return value;
    const remedy = 'The playground does not run the program, so write the values out.';
    throw errorAt(this.#text, node.loc.start, `the setting '${name}' is computed`, remedy);
  }

  /**
   * Undefined unless the expression is made of literals.
   * @param {any} given
   * @returns {any}
   */
  #valueOf(given) {
    if (++this.#values > MOST_VALUES)
      throw new Error(`the program's settings and arguments have over ${MOST_VALUES} values`);
    const node = this.#resolved(given);
    /** @type {(parts: any[], join: (values: any[]) => unknown) => unknown} */
    const from = (parts, join) => {
      const values = parts.map((part) => this.#valueOf(part));
      return values.includes(undefined) ? undefined : join(values);
    };
    switch (node?.type) {
      case 'Literal':
        return node.value;
      case 'UnaryExpression':
        return from([node.argument], ([value]) => operate(node.operator, 0, value));
      case 'BinaryExpression':
        return from([node.left, node.right], ([a, b]) => operate(node.operator, a, b));
      case 'MemberExpression':
        return node.object.name === 'Math' ? Object(Math)[node.property.name] : undefined;
      case 'ArrayExpression':
        // An empty array is one that the program fills.
        return node.elements.length > 0 ? from(node.elements, (values) => values) : undefined;
      case 'ObjectExpression':
        return from(
          node.properties.map((/** @type {any} */ { value }) => value),
          (values) =>
            Object.fromEntries(values.map((each, i) => [keyOf(node.properties[i]), each])),
        );
    }
  }
}

/**
 * The last kernel that the text creates, or null if it creates none.
 * @param {string} text
 */
export function readPasted(text) {
  if (!/\bcreateKernel\s*\(/.test(text)) return null;
  if (text.length > MOST_CHARACTERS)
    throw new Error(`the program has over ${MOST_CHARACTERS} characters`);
  try {
    const nodes = nodesIn(treeOf(text));
    const creation = nodes.filter((node) => methodOf(node) === 'createKernel').pop();
    return creation ? new Reader(text, nodes).read(creation) : null;
  } catch (/** @type {any} */ error) {
    if (error instanceof RangeError)
      throw new Error('the program is nested too deeply', { cause: error });
    throw error.loc ? errorAt(text, error.loc, error.message.replace(/ \(\d+:\d+\)$/, '')) : error;
  }
}

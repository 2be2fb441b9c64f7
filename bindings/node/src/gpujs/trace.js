'use strict';

// Records the kernel calls that a pipeline's function makes.

/** @import { Kernel, Owner } from './kernel' */

const { intercept } = require('./kernel');
const { mapMembers } = require('./members');
const { Texture } = require('./texture');
const { isList, snapshot } = require('./uploads');

/**
 * Slots are numbered: the pipeline's arguments, and then one for each step.
 * @typedef {{ slot: number } | { value: unknown }} Operand
 * @typedef {{ kernel: Kernel, operands: Operand[], lastReads: number[] }} Step
 * @typedef {ReturnType<Kernel['freeze']>} Frozen
 * @typedef {{ argumentCount: number, steps: Step[], result: unknown }} Plan
 */

let tracesOpen = 0;

function isTracing() {
  return tracesOpen > 0;
}

/** Stands for a slot in a plan's result. */
class SlotReference {
  /** @param {number} slot */
  constructor(slot) {
    this.slot = slot;
  }
}

/** @returns {never} */
function refuseRead() {
  throw new Error('pipeline intermediate results cannot be read during orchestration');
}

/** @type {ProxyHandler<object>} */
const OPAQUE = {
  get(_, key) {
    if (key !== Symbol.toPrimitive) refuseRead();
    throw new Error('pipeline intermediate results cannot be used in arithmetic or conditions');
  },
  set: refuseRead,
  has: refuseRead,
  ownKeys: refuseRead,
};

/**
 * @template T
 * @param {() => T} body
 */
function whileTracing(body) {
  const { random } = Math;
  Math.random = () => {
    throw new Error(
      'Math.random() cannot be called during orchestration: every call would replay its value',
    );
  };
  tracesOpen++;
  try {
    return body();
  } finally {
    tracesOpen--;
    Math.random = random;
  }
}

/**
 * Compares members down to `depth` levels, and identities below that.
 * @param {any} a
 * @param {any} b
 * @param {number} depth
 * @returns {boolean}
 */
function isAlike(a, b, depth) {
  if (Object.is(a, b)) return true;
  if (depth === 0 || !a || !b || typeof a !== 'object' || a.constructor !== b.constructor)
    return false;
  if (a instanceof Texture) return false;
  /** @type {(_: unknown, key: string | number) => boolean} */
  const agrees = (_, key) => isAlike(a[key], b[key], depth - 1);
  if (isList(a)) return a.length === b.length && a.every(agrees);
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => agrees(a, key));
}

/**
 * Where the function changed a kernel's settings after a call, that step gets a copy of the kernel
 * as it was. The other steps use the kernel itself, and so follow what is set later.
 * @param {Step[]} steps
 * @param {Frozen[]} versions One for each step.
 */
function keepSettings(steps, versions) {
  /** @type {Map<Kernel, { settings: object, kernel: Kernel }[]>} */
  const known = new Map();
  steps.forEach((step, i) => {
    const { kernel } = step;
    const { settings, copy } = versions[i];
    const kept = known.get(kernel) ?? [{ settings: kernel.freeze().settings, kernel }];
    known.set(kernel, kept);
    const same = kept.find((each) => isAlike(each.settings, settings, 2));
    step.kernel = same?.kernel ?? copy();
    if (!same) kept.push({ settings, kernel: step.kernel });
  });
}

/**
 * Notes in each step the earlier steps' slots that nothing needs after it.
 * @param {Plan} plan
 */
function markLastReads({ argumentCount, steps, result }) {
  const needed = new Set();
  mapMembers(result, ({ slot }) => needed.add(slot));
  for (let i = steps.length - 1; i >= 0; i--) {
    const read = steps[i].operands.flatMap((operand) => ('slot' in operand ? [operand.slot] : []));
    for (const slot of [argumentCount + i, ...read]) {
      if (slot >= argumentCount && !needed.has(slot)) steps[i].lastReads.push(slot);
      needed.add(slot);
    }
  }
}

/**
 * @param {Function} orchestration
 * @param {number} argumentCount
 * @param {object} constants
 * @param {Owner} owner
 * @returns {Plan}
 */
function trace(orchestration, argumentCount, constants, owner) {
  /** @type {Map<unknown, number>} */
  const slots = new Map();
  const newHandle = () => {
    const handle = new Proxy(Object.create(null), OPAQUE);
    slots.set(handle, slots.size);
    return handle;
  };
  /** @type {Map<unknown, unknown>} */
  const frozen = new Map();
  /** @type {(value: unknown) => Operand} */
  const toOperand = (value) => {
    const slot = slots.get(value);
    if (slot !== undefined) return { slot };
    if (typeof value !== 'object') return { value };
    // The function may change an array between two calls. While it does not, they share an upload.
    const now = snapshot(value, 'a value in the pipeline');
    if (!isAlike(frozen.get(value), now, Infinity)) frozen.set(value, now);
    return { value: frozen.get(value) };
  };

  /** @type {Step[]} */
  const steps = [];
  /** @type {Frozen[]} */
  const versions = [];
  const handles = Array.from({ length: argumentCount }, newHandle);
  const returned = intercept(
    (kernel, args) => {
      kernel.checkForPipeline(owner);
      steps.push({ kernel, operands: args.map(toOperand), lastReads: [] });
      versions.push(kernel.freeze());
      return newHandle();
    },
    () => whileTracing(() => orchestration.apply({ constants }, handles)),
  );
  const result = mapMembers(returned, (member) => {
    const slot = slots.get(member);
    if (slot !== undefined) return new SlotReference(slot);
    throw new Error('a pipeline must return a handle, or an array or object of handles');
  });
  keepSettings(steps, versions);
  const plan = { argumentCount, steps, result };
  markLastReads(plan);
  return plan;
}

module.exports = { isTracing, trace };

'use strict';

// Records the kernel calls that a pipeline's function makes.

/** @import { Kernel, Owner } from './kernel' */

const { intercept } = require('./kernel');
const { mapMembers } = require('./members');
const { snapshot } = require('./uploads');

/**
 * Slots are numbered: the pipeline's arguments, and then one for each step.
 * @typedef {{ slot: number } | { value: unknown }} Operand
 * @typedef {{ kernel: Kernel, operands: Operand[], lastReads: number[] }} Step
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
    if (!frozen.has(value)) frozen.set(value, snapshot(value, 'a value in the pipeline'));
    return { value: typeof value === 'object' ? frozen.get(value) : value };
  };

  /** @type {Step[]} */
  const steps = [];
  const handles = Array.from({ length: argumentCount }, newHandle);
  const returned = intercept(
    (kernel, args) => {
      kernel.checkForPipeline(owner);
      steps.push({ kernel, operands: args.map(toOperand), lastReads: [] });
      return newHandle();
    },
    () => whileTracing(() => orchestration.apply({ constants }, handles)),
  );
  const result = mapMembers(returned, (member) => {
    const slot = slots.get(member);
    if (slot !== undefined) return new SlotReference(slot);
    throw new Error('a pipeline must return a handle, or an array or object of handles');
  });
  const plan = { argumentCount, steps, result };
  markLastReads(plan);
  return plan;
}

module.exports = { isTracing, trace };

'use strict';

/** @import { Owner } from './kernel' */
/** @import { Plan } from './trace' */

const { Callable } = require('./callable');
const { mapMembers, readMembers } = require('./members');
const { INTERMEDIATE, Texture } = require('./texture');
const { trace } = require('./trace');
const { Uploads, snapshot, toIntermediate } = require('./uploads');

/** @param {unknown} value */
function discard(value) {
  if (value instanceof Texture) value.delete();
}

/** Several kernel calls, recorded once and replayed with their results left on the device. */
class Pipeline extends Callable {
  #orchestration;
  #owner;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #isDestroyed = false;

  /** @type {Plan | null} */
  plan = null;
  executorKind = 'generic';
  fallbackReason = null;

  /**
   * @param {Function} orchestration
   * @param {{ constants?: object }} settings
   * @param {Owner} owner
   */
  constructor(orchestration, { constants = {} }, owner) {
    super();
    if (typeof orchestration !== 'function') throw new TypeError('a pipeline must be a function');
    this.#orchestration = orchestration;
    this.#owner = owner;
    this.constants = { ...constants };
    this.backend = owner.mode.name;
  }

  /** @param {object} constants */
  setConstants(constants) {
    this.constants = { ...constants };
    this.plan = null;
    return this;
  }

  /** @param {unknown[]} args */
  async run(...args) {
    if (this.#isDestroyed) throw new Error('the pipeline has been destroyed');
    if (this.plan?.argumentCount !== args.length) {
      this.plan = trace(this.#orchestration, args.length, this.constants, this.#owner);
    }
    const { plan } = this;
    const slots = args.map((value, i) => snapshot(value, `argument ${i + 1} of the pipeline`));
    const done = this.#queue.then(() => this.#replay(plan, slots));
    this.#queue = done.then(
      () => {},
      () => {},
    );
    return done;
  }

  /** Calls that have been made still end. */
  async destroy() {
    this.#isDestroyed = true;
    this.plan = null;
    await this.#queue;
    this.#owner.forget(this);
  }

  /**
   * @param {Plan} plan
   * @param {unknown[]} slots
   */
  async #replay({ steps, result }, slots) {
    const uploads = new Uploads();
    try {
      for (const { kernel, operands, lastReads } of steps) {
        const args = operands.map((operand) =>
          'slot' in operand ? slots[operand.slot] : operand.value,
        );
        slots.push(
          this.#owner.mode.device
            ? (await kernel.launchAsync(args, uploads, INTERMEDIATE))[0]
            : toIntermediate(kernel.emulate(args)),
        );
        for (const slot of lastReads) discard(slots[slot]);
      }
      return await readMembers(mapMembers(result, ({ slot }) => slots[slot]));
    } finally {
      uploads.release();
      slots.forEach(discard);
    }
  }
}

module.exports = { Pipeline };

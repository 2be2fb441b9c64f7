/** Counts what needs a device, so that it can be closed when the last of them has gone. */
export class Users {
  #count = 0;
  #onNone;
  #collected = new FinalizationRegistry(() => this.#leave());

  /** @param {() => void} onNone */
  constructor(onNone) {
    this.#onNone = onNone;
  }

  /** Counts until the function that it gives is called. */
  retain() {
    this.#count++;
    return () => this.#leave();
  }

  /** @param {object} user Counts until it is removed or collected. */
  add(user) {
    this.#count++;
    this.#collected.register(user, null, user);
  }

  /** @param {object} user */
  remove(user) {
    if (this.#collected.unregister(user)) this.#leave();
  }

  #leave() {
    if (--this.#count === 0) this.#onNone();
  }
}

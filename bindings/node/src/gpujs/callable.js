'use strict';

/** The base of objects that are functions too. Calling one calls its `run`. */
class Callable {
  constructor() {
    /** @type {any} */
    const self = (/** @type {unknown[]} */ ...args) => self.run(...args);
    return Object.setPrototypeOf(self, new.target.prototype);
  }
}

Object.setPrototypeOf(Callable.prototype, Function.prototype);

module.exports = { Callable };

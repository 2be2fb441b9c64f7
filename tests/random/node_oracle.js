// Runs kernels as plain JavaScript. Reads a JSON array of launches, and prints the bytes of each
// one's output in hexadecimal, a line each, with dashes for the cells outside its region.

'use strict';

const fs = require('node:fs');
const vm = require('node:vm');

const arrayType = (storage) => globalThis[`${storage[0].toUpperCase()}${storage.slice(1)}Array`];

/** An array as a kernel sees it: any index has a value, by the boundary rule. */
function view({ shape, components, boundary }, numbers, indices = []) {
  if (indices.length === shape.length) {
    let position = 0;
    shape.forEach((extent, axis) => {
      let index = indices[axis];
      if (boundary === 'clamp') index = Math.min(Math.max(index, 0), extent - 1);
      if (boundary === 'wrap') index = ((index % extent) + extent) % extent;
      const isOutside = boundary === 'zero' && !(index >= 0 && index < extent);
      position = isOutside ? NaN : position * extent + index;
    });
    const at = (component) => numbers[position * components + component] ?? 0;
    return components === 1 ? at(0) : Array.from({ length: components }, (_, i) => at(i));
  }
  const get = (_, key) =>
    key === 'length'
      ? shape[indices.length]
      : view({ shape, components, boundary }, numbers, [...indices, Math.trunc(key)]);
  return new Proxy({}, { get });
}

function argument(parameter) {
  const Type = arrayType(parameter.storage);
  const numbers = new Type(Uint8Array.from(parameter.bytes).buffer);
  if (parameter.shape.length > 0) return view(parameter, numbers);
  return numbers.length === 1 ? numbers[0] : [...numbers];
}

// In a kernel, a read outside a local array gives zero.
const realm = vm.createContext();
vm.runInContext('Object.setPrototypeOf(Array.prototype, new Proxy({}, { get: () => 0 }))', realm);

for (const launch of JSON.parse(fs.readFileSync(0, 'utf8'))) {
  const { source, size, begin, end, parameters, output } = launch;
  const kernel = vm.runInContext(`(${source})`, realm);
  const args = parameters.map(argument);
  const stored = new (arrayType(output.storage))(output.components);
  const axes = ([x, y, z]) => ({ x, y, z });
  let line = '';
  for (let cell = 0; cell < size[0] * size[1] * size[2]; cell++) {
    const row = Math.floor(cell / size[0]);
    const at = [cell % size[0], row % size[1], Math.floor(row / size[1])];
    if (at.every((coordinate, axis) => coordinate >= begin[axis] && coordinate < end[axis])) {
      stored.set([kernel.apply({ thread: axes(at), output: axes(size) }, args)].flat());
      line += Buffer.from(stored.buffer).toString('hex');
    } else {
      line += '--'.repeat(stored.byteLength);
    }
  }
  console.log(line);
}

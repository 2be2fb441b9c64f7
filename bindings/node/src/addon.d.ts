// What addon/addon.cpp exports.

import type { Argument, DeviceArray, Element, Operation, Source, TypedArray } from './gpujs/engine';

/** A device, an array or a kernel, which lives until it is released or collected. */
type Handle = unknown;

export interface Addon {
  open(name: string): { handle: Handle; name: string; model: string };
  upload(device: Handle, data: TypedArray, shape: number[], element: Element): DeviceArray;
  borrow(device: Handle, data: TypedArray, shape: number[], element: Element): DeviceArray;
  share(array: Handle): DeviceArray;
  release(handle: Handle): void;
  read(array: Handle, destination: TypedArray): void;
  wait(array: Handle): Promise<void>;
  load(device: Handle, path: string): DeviceArray;
  compile(device: Handle, source: Source): Handle;
  parameters(kernel: Handle): string[];
  run(kernel: Handle, args: Argument[], shape: number[], seed?: bigint): DeviceArray[];
  runAsync(
    kernel: Handle,
    args: Argument[],
    shape: number[],
    seed?: bigint,
  ): Promise<DeviceArray[]>;
  apply(operation: Operation): DeviceArray[];
  applyAsync(operation: Operation): Promise<DeviceArray[]>;
  print(kernel: Handle, args: Argument[]): string;
}

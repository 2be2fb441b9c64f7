// What the compiler tells the runtime (src/codegen/web_plan.cpp and src/runtime/web.cpp), and what
// a driver offers.

export type Storage = 'float32' | 'int32' | 'uint32' | 'int16' | 'uint16' | 'int8' | 'uint8';

export interface Element {
  storage: Storage;
  components: number;
}

export interface Parameter extends Element {
  name: string;
  /** 0 for a number or a vector. */
  rank: number;
  /** Each number takes three words: floats that add up to it. See src/ir/wide.hpp. */
  wide?: boolean;
}

export interface Signature {
  parameters: Parameter[];
  outputs: Element[];
}

/** See src/codegen/launch_plan.hpp. */
export interface ComputePlan {
  bindings: ['inputs' | 'outputs' | 'faults' | 'scratch', number][];
  /** The outputs after so many are the kernel's accumulators and slices. */
  yielded: number;
  firstGroup: number;
  vectors: number;
  cells: number[];
  rowLength: number;
  scratchWords: number;
  /** If not 0, the scratch buffer has room for one row of this many work groups. */
  mostAtOnce: number;
  source: string;
}

/** See src/codegen/fragment/draw_plan.hpp. */
export interface FragmentPlan {
  outputs: Element[];
  wholeWords: number[];
  searches: string[];
  draws: { outputs: number[]; inputs: number[]; canFault: boolean; source: string }[];
}

/** See src/codegen/js.hpp. */
export interface CpuPlan {
  signature: Signature;
  source: string | Function;
}

/** See src/codegen/wasm.hpp. */
export interface WasmPlan {
  /** Of one work group. */
  cells: number[];
  rowLength: number;
  /** For each output. Null where work groups may read and write anywhere in them. */
  cellBytes: number[] | null;
  /** Only one thread at a time may run it, since it updates accumulators without atomics. */
  isSerial?: boolean;
  frameBytes: number;
  sharingByte: number;
  /** Hexadecimal. */
  binary: string;
}

/** An array's place in the WebAssembly memory. */
export interface Block {
  start: number;
  end: number;
  /** Stands for what the block holds now, and is replaced when that changes. */
  contents: object;
  /** Its array, and the queued work that touches it. */
  users: number;
  /** The last queued work that writes to it. */
  writing?: Promise<unknown>;
  failure?: { reason: unknown };
}

/** A launch of WebAssembly, in a form that can be posted. Work groups are numbered with x fastest. */
export interface Job {
  id: number;
  module: WebAssembly.Module;
  /** The next group to take, how many are done, and the first fault record. A trap raises -1. */
  board: Int32Array;
  end: number;
  /** How many groups a thread takes at a time. */
  step: number;
  /** Along x, y and z: the groups, the cells of each, and all cells. */
  groups: number[];
  cells: number[];
  size: number[];
  /** The words that a frame begins with. */
  header: Int32Array;
  /** The address of the first thread's frame. */
  frame: number;
  frameBytes: number;
  outputs: [address: number, bytes: number, cellBytes?: number][];
}

/** What a worker is sent: either the memory, or copies of the arrays that it lacks. */
export interface Errand {
  job: Job;
  /** The memory's size. */
  bytes: number;
  memory?: WebAssembly.Memory;
  copies?: [address: number, bytes: Uint8Array<ArrayBuffer>][];
  isAwaited?: boolean;
}

/** A worker's results, where memory is not shared. */
export interface Reply {
  board: Int32Array;
  /** The start and the end, in turn, of each stretch of memory that `packed` holds. */
  edges: number[];
  packed: Uint8Array;
}

/** A platform's workers. */
export interface Threads {
  count: number;
  canShare: boolean;
  /** `code` is the text of a function, which the worker calls with its port. */
  start(
    code: string,
    onMessage: (message: any) => void,
    onError: () => void,
  ): {
    post(message: unknown, transfer: ArrayBuffer[]): void;
    stop(): void;
    /** Whether the thread keeps the process from ending. */
    keepAlive?(isWanted: boolean): void;
  };
}

/** An array's bytes on a device. The driver gives it a resource when it is first written. */
export interface Memory<Resource = any> {
  /** A multiple of 16. */
  bytes: number;
  resource?: Resource;
}

export interface Launch {
  /** One for each parameter; null for scalars. */
  inputs: (Memory | null)[];
  outputs: Memory[];
  /** The fault record alone, or null. */
  faults: (Memory | null)[];
  /** See src/ir/uniforms.hpp. */
  words: number[];
  /** The part to run now, out of `countSlices`. */
  slices: [begin: number, end: number];
  /** Whether a driver on the CPU should leave the calling thread free. */
  isAsync?: boolean;
  /** Ends such a launch. Reading its results then throws the signal's reason. */
  signal?: AbortSignal;
}

export interface Executable {
  /** Into how many parts a launch can be cut, each of about a work group. */
  countSlices(words: number[]): number;
  launch(launch: Launch): void;
  free(): void;
}

/** An array of four floats a cell, to be shown. */
export interface Picture {
  memory: Memory;
  width: number;
  height: number;
  isTopFirst: boolean;
  /** What codegen::presenting gave, for WebGL. */
  shader: string;
}

export type Canvas = HTMLCanvasElement | OffscreenCanvas;
export type WebGl = WebGLRenderingContext | WebGL2RenderingContext;
export type DriverName = 'webgpu' | 'gles30' | 'gles20' | 'cpu' | 'wasm';

/** Work takes effect in the order of the calls. */
export interface Driver {
  name: DriverName;
  isLost?: boolean;
  /** Whether `read` can wait for queued work. */
  canWait?: boolean;
  write(memory: Memory, data: ArrayBufferView): void;
  copy(to: Memory, from: Memory, bytes: number): void;
  /** The result may be longer than was asked. */
  read(memory: Memory, bytes: number): ArrayBuffer;
  readAsync(memory: Memory, bytes: number): Promise<ArrayBuffer>;
  /** Until the memory is computed. Rejects if the driver failed to. */
  wait(memory: Memory): Promise<void>;
  /** Waits for all queued work. */
  finish?(): void;
  /** Of a driver in another thread, which cannot be looked at. */
  limits?: unknown;
  free(memory: Memory): void;
  compile(plan: any): Executable;
  /** Gives up a WebGL context, or workers. */
  close?(): void;
}

export interface FlatArray {
  data: any;
  shape: number[];
}

/** An argument or a constant in an exported file. Numbers are float64. */
export interface Embedded {
  shape?: number[];
  /** Whether each byte stands for a float from 0 to 1. */
  levels?: boolean;
  /** Base64. */
  bytes: string;
}

export interface ExportedKernel {
  name: string;
  signature: Signature;
  /** The parameters after these are constants. */
  argumentCount: number;
  /** The arrays of which neither a cell nor a size is read. */
  unused: number[];
  shape: number[] | null;
  seed: number[];
  /** The ranges of words that the code assumes. */
  limits: [slot: number, low: number, high: number, name: string][];
  /** `laterPlans` run after `plan`; see src/passes/memory/split_launch.hpp. */
  devices: {
    name: DriverName;
    /** Differs from the name for the first of the two that serve `cpu`. */
    opener: DriverName;
    faults: string[];
    present: string;
    plan: any;
    laterPlans: any[];
    /** The bits of the arrays that follow the constants; see src/runtime/constant_tables.hpp. */
    tables: [Element['storage'], number[]][];
  }[];
}

export interface Shipment {
  kernel: ExportedKernel;
  constants: Embedded[];
  openers: Record<DriverName, (name: any, context: any) => Driver | Promise<Driver>>;
  compute?: Function;
  /** Where the kernel gives four floats. */
  present?: (driver: Driver, picture: Picture, canvas: Canvas) => void;
  /** Where a parameter has the form of an image. */
  readImage?: (value: unknown, isNeeded: boolean) => FlatArray | undefined;
}

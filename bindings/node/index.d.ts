// The names of gpu.js's types are kept, so that its TypeScript programs compile unchanged.

export type GPUMode = 'gpu' | 'async' | 'cpu' | 'dev';
export type GPUInternalMode = 'headlessgl' | 'webgl' | 'webgl2' | 'webgpu' | 'webasm';
/** Such as `gles31`, `reference` or `webgpu:1`. */
export type DeviceName = string & {};

export type Precision = 'single' | 'unsigned' | 'double';
export type Tactic = 'speed' | 'balanced' | 'precision';
/** What a read outside an array gives. */
export type Boundary = 'zero' | 'clamp' | 'wrap' | 'flat';

export type Listing =
  'ir' | 'schedule' | 'llvm' | 'ptx' | 'wasm' | 'js' | 'wgsl' | 'gles31' | 'gles30' | 'gles20';

export type GPUTextureType =
  'NumberTexture' | 'MemoryOptimizedNumberTexture' | `ArrayTexture(${1 | 2 | 3 | 4})`;
export type GPUVariableType =
  | 'Number'
  | 'Float'
  | 'Integer'
  | 'Boolean'
  | 'Array'
  | `Array${'' | '1D' | '2D' | '3D'}(${2 | 3 | 4})`
  | 'Input'
  | 'ImageData'
  | 'ImageBitmap'
  | 'OffscreenCanvas'
  | `HTML${'Image' | 'ImageArray' | 'Video' | 'Canvas'}`
  | GPUTextureType;

export type NumberArray =
  Float32Array | Int32Array | Uint32Array | Int16Array | Uint16Array | Int8Array | Uint8Array;
export type Rows<Row> = Row | Row[] | Row[][] | Row[][][] | Row[][][][] | Row[][][][][];
export type OutputType =
  | `${'Float32' | 'Float64' | `${'Int' | 'Uint'}${8 | 16 | 32}`}Array`
  | (new (length: number) => NumberArray | Float64Array);

/** Of ImageData's shape: RGBA bytes, with the top row first. */
export interface Image {
  width: number;
  height: number;
  data: ArrayLike<number>;
}

export interface Pixel {
  r: number;
  g: number;
  b: number;
  a: number;
}

/** In a page: an image, video or canvas element, an `OffscreenCanvas` or an `ImageBitmap`. */
export interface PageImage {
  readonly width: number;
  readonly height: number;
}

/** In a page: a `VideoFrame`. */
export interface PageFrame {
  readonly displayWidth: number;
  readonly displayHeight: number;
}

export type ArrayVariable = Rows<ArrayLike<number>> | Input | Texture;
export type KernelVariable =
  | boolean
  | number
  | ArrayVariable
  | Image
  | Image[]
  | PageImage
  | PageImage[]
  | PageFrame
  | PageFrame[];
export type ThreadKernelVariable =
  boolean | number | Rows<ArrayLike<number>> | Pixel | Pixel[][] | Pixel[][][];
export type ThreadFunctionResult = boolean | number | number[] | number[][] | Pixel | void;
export type TextureArrayOutput = Rows<number[]> | Rows<NumberArray>;
export type KernelOutput = void | number | TextureArrayOutput | Texture;

export interface IKernelXYZ {
  x: number;
  y?: number;
  z?: number;
}
export type OutputDimensions = ArrayLike<number> | IKernelXYZ;

export type TextureDimensions = [number] | [number, number] | [number, number, number];

export interface IConstants {
  [name: string]: KernelVariable;
}
export interface IConstantsThis {
  [name: string]: ThreadKernelVariable;
}

type Axes = Required<IKernelXYZ> & { w: number; [axis: number]: number };

export interface IKernelFunctionThis<Constants = {}> {
  /** `w` is the fourth axis, and `[0]` to `[5]` are all of them, with x first. */
  thread: Axes;
  output: Axes;
  constants: Constants;
  color(r: number, g: number, b: number, a?: number): void;
}

export type KernelFunction<Args extends any[] = any[], Constants = any> = (
  this: IKernelFunctionThis<Constants>,
  ...args: Args
) => ThreadFunctionResult;
export type ThreadFunction<Args extends any[] = any[], Constants = any> = KernelFunction<
  Args,
  Constants
>;
export type GPUFunction<Args extends any[] = any[], Constants = any> =
  ThreadFunction<Args, Constants> | IGPUFunction | string;

export interface ITypesList {
  [name: string]: GPUVariableType;
}
export type IGPUArgumentTypes = ITypesList;

export interface IGPUFunctionSettings {
  name?: string;
  argumentTypes?: ITypesList | string[];
  returnType?: GPUVariableType;
}
export interface IGPUFunction extends IGPUFunctionSettings {
  source: string | ThreadFunction;
}
export type IFunction = IGPUFunction;
export type IFunctionSettings = IGPUFunctionSettings;
export type INativeFunction = IGPUNativeFunction;
export interface IGPUNativeFunction extends IGPUFunctionSettings {
  name: string;
  /** GLSL, WGSL or JavaScript. */
  source: string;
  settings?: IGPUFunctionSettings;
}
export interface ISubKernel {
  name: string;
  source: string;
  property: string | number;
}
export interface ISubKernelObject {
  [property: string]: ThreadFunction;
}
export type ISubKernelArray = ThreadFunction[];

export interface IGPUSettings {
  mode?: GPUMode | GPUInternalMode | DeviceName | null;
  canvas?: object;
  context?: object;
  functions?: GPUFunction[];
  nativeFunctions?: IGPUNativeFunction[];
}

/** A kernel has a property and a chainable setter for each. */
interface Settings {
  output: OutputDimensions;
  constants: object;
  constantTypes: ITypesList;
  argumentTypes: ITypesList | string[];
  functions: GPUFunction[];
  nativeFunctions: IGPUNativeFunction[];
  injectedNative: string;
  subKernels: ISubKernel[];
  pipeline: boolean;
  immutable: boolean;
  graphical: boolean;
  asyncMode: boolean;
  randomSeed: number | null;
  canvas: any;
  context: any;
  debug: boolean;
  /** The typed array that results come in. Integers are truncated and wrapped. */
  outputType: OutputType;
  /** For every array, or for arguments and constants by name. Mode `dev` refuses it. */
  boundary: Boundary | Record<string, Boundary>;
  /** How much freedom the compiler has with floating-point arithmetic. */
  math: 'default' | 'strict' | 'fast';
  /** The arguments that cells contribute to, as in `grid[y][x] += weight`. */
  accumulators: Record<string, 'sum' | 'min' | 'max'>;
  /** The arguments of which each cell writes its own slice, and the axes that the slice spans. */
  slices: Record<string, number | number[]>;
  /** Makes an array that the kernel returns the result's outermost axis. */
  planar: boolean;
  /** Cancels the kernel's asynchronous calls, which then reject with the signal's reason. */
  signal: AbortSignal | null;
  precision: Precision;
  optimizeFloatMemory: boolean;
  dynamicOutput: boolean;
  dynamicArguments: boolean;
  /** Once it is set, loops end after this many iterations, as in gpu.js. Until then none does. */
  loopMaxIterations: number;
  returnType: GPUVariableType;
  tactic: Tactic;
  strictIntegers: boolean;
  useLegacyEncoder: boolean;
  fixIntegerDivisionAccuracy: boolean;
  warnVarUsage: boolean;
  poolSize: number;
}
type Setters<Self> = {
  [Name in keyof Settings as `set${Capitalize<Name>}`]: <Value extends Settings[Name]>(
    value: Value,
  ) => Self;
};

export interface IKernelSettings extends Partial<Settings> {}
export interface IGPUKernelSettings extends IKernelSettings {}

export interface IKernelJSON {
  source: string;
  settings: object;
}
export type IJSON = IKernelJSON;

export interface IKernelRunShortcutBase<Result = KernelOutput>
  extends Omit<Settings, 'output'>, Setters<IKernelRunShortcutBase<Result>> {
  (...args: KernelVariable[]): Result;
  output: number[];
  readonly kernel: this;
  readonly source: string;
  readonly built: boolean;
  readonly argumentNames: string[];
  readonly fallbackReason: null;
  /** The name of the device that the kernel runs on, or null in mode `dev`. */
  readonly device: string | null;
  run(...args: KernelVariable[]): Result;
  exec(...args: KernelVariable[]): Promise<Awaited<Result>>;
  build(...args: KernelVariable[]): void;
  addFunction(source: GPUFunction, settings?: IGPUFunctionSettings): this;
  addNativeFunction(name: string, source: string): this;
  addSubKernel(subKernel: ISubKernel): this;
  /** The highest y first, unless `flip` is set. A promise in the modes `webgpu` and `async`. */
  getPixels(flip?: boolean): Uint8ClampedArray;
  toJSON(): IKernelJSON;
  /** The text of a function that takes `{ constants }` and gives the kernel, in plain JavaScript. */
  toString(...args: KernelVariable[]): string;
  /** The kernel as the compiler prints it for these arguments. */
  listing(form: Listing, ...args: KernelVariable[]): string;
  destroy(): void;
}
export interface IKernelRunShortcut extends IKernelRunShortcutBase {}

export type IMappedKernelResult<SubKernels = ISubKernelObject> = {
  result: KernelOutput;
} & (SubKernels extends any[]
  ? Record<number, KernelOutput>
  : Record<keyof SubKernels, KernelOutput>);
export interface IKernelMapRunShortcut<
  SubKernels = ISubKernelObject,
> extends IKernelRunShortcutBase<IMappedKernelResult<SubKernels>> {}

export interface IPipelineSettings<Constants = any> {
  constants?: Constants;
  threads?: boolean;
}
export interface IPipelineRunShortcut<Constants = any> {
  (...args: KernelVariable[]): Promise<any>;
  readonly backend: string;
  readonly executorKind: string;
  readonly fallbackReason: string | null;
  /** Null until the first call. */
  readonly plan: object | null;
  setConstants(constants: Constants): this;
  destroy(): Promise<void>;
}

export type IPipeline = IPipelineRunShortcut;

/** With `pipeline`, results stay on the device as textures. */
export interface AlgorithmOptions {
  pipeline?: boolean;
  /** Cancels an asynchronous call. */
  signal?: AbortSignal;
}
export interface ReductionOptions extends AlgorithmOptions {
  /** The axis to remove: 0 is the outermost, and -1 the last. Without it the result is one element. */
  axis?: number;
}
export interface SortOptions extends AlgorithmOptions {
  descending?: boolean;
}

export interface AxisScanOptions extends AlgorithmOptions {
  axis: number;
  backward?: boolean;
  /** An associative function, in place of the sum. */
  combine?: (a: number, b: number) => number;
}
export interface FftOptions extends AlgorithmOptions {
  /** Without it, all of them. */
  axes?: number[];
  /** What plain arrays are computed in. A texture keeps its own. */
  precision?: 'single' | 'double';
}

export interface DerivativeOptions {
  /** Leaves the results on the device. */
  pipeline?: boolean;
  /** What plain arrays are differentiated in. A texture keeps its own. */
  precision?: 'single' | 'double';
}
export interface GradientOptions extends DerivativeOptions {
  /** The arguments that the gradient is with respect to. Without it, the first. */
  argnums?: number | number[];
  /** The function returns a pair: its value, and further textures. */
  hasAux?: boolean;
}
/** From a cotangent like the result, where null stands for zeros, to one for each argument. */
export interface Pullback {
  (cotangent: unknown): any;
  /** Lets go of the arrays that it holds. */
  destroy(): void;
}

export interface DrawOptions {
  /** From 0 to 1. Multiplies the picture's own. */
  alpha?: number;
  /** Puts row 0 at the bottom, as graphical kernels do. */
  flip?: boolean;
}

export interface Shader {
  (uniforms?: Record<string, KernelVariable>): Texture;
  destroy(): void;
}

export class GPU {
  static readonly isGPUSupported: boolean;
  static readonly isKernelMapSupported: boolean;
  static readonly isSinglePrecisionSupported: boolean;
  static readonly isHeadlessGLSupported: boolean;
  static readonly isWebGLSupported: boolean;
  static readonly isWebGL2Supported: boolean;
  static readonly isWebGPUSupported: boolean;
  static readonly isWebAssemblySupported: boolean;
  static readonly isCanvasSupported: boolean;
  static readonly isOffscreenCanvasSupported: boolean;
  static readonly isGPUHTMLImageArraySupported: boolean;
  static isWebGPUAvailable(): Promise<boolean>;
  static disableValidation(): void;
  static enableValidation(): void;

  constructor(settings?: IGPUSettings);

  readonly mode: string;
  /** The name of the device that the mode has chosen, or null in mode `dev`. */
  readonly device: string | null;
  canvas: any;
  context: any;
  functions: IGPUFunction[];
  nativeFunctions: IGPUNativeFunction[];
  kernels: IKernelRunShortcut[];

  createKernel<Args extends any[] = any[], Constants = any>(
    kernel: KernelFunction<Args, Constants> | string | IKernelJSON,
    settings?: IGPUKernelSettings,
  ): IKernelRunShortcut;
  createKernel<Fn extends KernelFunction>(
    kernel: Fn,
    settings?: IGPUKernelSettings,
  ): ((...args: Parameters<Fn>) => Rows<ReturnType<Fn>[]> | Texture | void) & IKernelRunShortcut;
  createKernelMap<
    Args extends any[] = any[],
    Constants = any,
    SubKernels extends ISubKernelObject | ISubKernelArray = ISubKernelObject,
  >(
    subKernels: SubKernels,
    root: KernelFunction<Args, Constants> | string,
    settings?: IGPUKernelSettings,
  ): IKernelMapRunShortcut<SubKernels>;
  /** Kernels, and then the function that calls them. */
  combineKernels(...kernels: Function[]): (...args: KernelVariable[]) => KernelOutput;
  createPipeline<Constants = any>(
    orchestration: (this: { constants: Constants }, ...handles: any[]) => unknown,
    settings?: IPipelineSettings<Constants>,
  ): IPipelineRunShortcut<Constants>;
  /** The same textures, which every derivative takes for constants. */
  stopGradient<Value>(value: Value): Value;
  /** `backward` gets the arguments, the result and its cotangent, and gives the arguments'. */
  withDerivative<Fn extends (...args: any[]) => unknown>(
    fn: Fn,
    backward: (...args: any[]) => unknown,
  ): Fn;
  /** A hand-written fragment shader, in a page on WebGL. */
  createShader(source: string, settings: { output: OutputDimensions }): Shader;
  /** Shows [height, width] or [height, width, 1, 3 or 4]. A promise in the modes `async` and `webgpu`. */
  draw(picture: KernelVariable, canvas: object, options?: DrawOptions): void | Promise<void>;
  addFunction<Args extends any[] = any[], Constants = any>(
    source: GPUFunction<Args, Constants>,
    settings?: IGPUFunctionSettings,
  ): this;
  setFunctions(functions: GPUFunction[]): this;
  addNativeFunction(name: string, source: string, settings?: IGPUFunctionSettings): this;
  setNativeFunctions(functions: IGPUNativeFunction[]): this;
  injectNative(source: string): this;
  destroy(): Promise<void>;

  // What these give depends on the options, and is a promise in the modes `async` and `webgpu`.
  grad<Result = TextureArrayOutput>(
    fn: (...args: any[]) => unknown,
    options?: GradientOptions,
  ): (...args: unknown[]) => Result;
  valueAndGrad<Result = [number, TextureArrayOutput]>(
    fn: (...args: any[]) => unknown,
    options?: GradientOptions,
  ): (...args: unknown[]) => Result;
  vjp<Result = [TextureArrayOutput, Pullback]>(
    fn: (...args: any[]) => unknown,
    args: unknown[],
    options?: DerivativeOptions,
  ): Result;
  jvp<Result = [TextureArrayOutput, TextureArrayOutput]>(
    fn: (...args: any[]) => unknown,
    args: unknown[],
    tangents: unknown[],
    options?: DerivativeOptions,
  ): Result;
  sum<Result = number>(array: ArrayVariable, options?: ReductionOptions): Result;
  min<Result = number>(array: ArrayVariable, options?: ReductionOptions): Result;
  max<Result = number>(array: ArrayVariable, options?: ReductionOptions): Result;
  argmin<Result = number>(array: ArrayVariable, options?: ReductionOptions): Result;
  argmax<Result = number>(array: ArrayVariable, options?: ReductionOptions): Result;
  /** `combine` must be associative. */
  reduce<Result = number>(
    array: ArrayVariable,
    combine: (a: number, b: number) => number,
    options?: ReductionOptions,
  ): Result;
  scan<Result = NumberArray>(
    array: ArrayVariable,
    options?: (AlgorithmOptions & { exclusive?: boolean }) | AxisScanOptions,
  ): Result;
  compact<Result = NumberArray>(
    values: ArrayVariable,
    keep: ArrayVariable | ((value: number) => boolean | number),
    options?: AlgorithmOptions,
  ): Result;
  histogram<Result = Int32Array>(
    values: ArrayVariable,
    options: AlgorithmOptions & { bins: number; low: number; high: number },
  ): Result;
  bincount<Result = Int32Array>(
    indices: ArrayVariable,
    bins: number,
    options?: AlgorithmOptions,
  ): Result;
  scatterAdd<Result = NumberArray>(
    indices: ArrayVariable,
    values: ArrayVariable,
    size: number,
    options?: AlgorithmOptions,
  ): Result;
  sort<Result = NumberArray>(keys: ArrayVariable, options?: SortOptions): Result;
  sortBy<Result = { keys: NumberArray; values: NumberArray }>(
    keys: ArrayVariable,
    values: ArrayVariable,
    options?: SortOptions,
  ): Result;
  argsort<Result = Int32Array>(keys: ArrayVariable, options?: SortOptions): Result;
  // A complex number is an innermost row of two.
  fft<Result = TextureArrayOutput>(complex: ArrayVariable, options?: FftOptions): Result;
  ifft<Result = TextureArrayOutput>(complex: ArrayVariable, options?: FftOptions): Result;
  rfft<Result = TextureArrayOutput>(real: ArrayVariable, options?: FftOptions): Result;
  irfft<Result = TextureArrayOutput>(
    complex: ArrayVariable,
    length: number,
    options?: FftOptions,
  ): Result;
}

export class Texture {
  private constructor();
  readonly type: GPUTextureType;
  /** The extents, with x first. */
  readonly output: number[];
  /** The same, always three. */
  readonly dimensions: Int32Array;
  readonly isDeleted: boolean;
  /** A promise in mode `webgpu`, and in a page's mode `async` where that runs on WebGPU. */
  toArray(): TextureArrayOutput;
  clone(): Texture;
  // These give views, and copy nothing. Axis 0 is the outermost, and -1 the last.
  sliced(axis: number, begin: number, end: number, step?: number): Texture;
  indexed(axis: number, index: number): Texture;
  transposed(axes?: number[]): Texture;
  broadcastTo(output: OutputDimensions): Texture;
  /** A view's contents in memory of their own. */
  materialized(): Texture;
  clear(): void;
  delete(): void;
}

export class Input {
  constructor(value: ArrayLike<number>, size: OutputDimensions);
  value: ArrayLike<number>;
  size: Int32Array;
  toArray(): TextureArrayOutput;
}

interface KernelClass {
  readonly prototype: IKernelRunShortcut;
  readonly mode: string;
  readonly isSupported: boolean;
  readonly features: Readonly<Record<string, boolean | number>>;
  [Symbol.hasInstance](value: unknown): boolean;
}
export type Kernel = IKernelRunShortcut;
export const Kernel: Pick<KernelClass, 'prototype' | typeof Symbol.hasInstance>;
export const GLKernel: Omit<KernelClass, 'isSupported'>;
export const CPUKernel: KernelClass;
export const HeadlessGLKernel: KernelClass;
export const WebGLKernel: KernelClass;
export const WebGL2Kernel: KernelClass;
export const WebGPUKernel: KernelClass;
export const WebAssemblyKernel: KernelClass;

/** A flat array with a size. x varies fastest. */
export function input(value: ArrayLike<number>, size: OutputDimensions): Input;
/** A copy of a function under another name. */
export function alias<F extends Function>(name: string, fn: F): F;
/** Why the addon is not in use, or null if it is. Only in Node. */
export const addonError: Error | null;
/** Reads a PNG or JPEG file. Only in Node. */
export function loadImage(path: string): Image & { data: Uint8ClampedArray };

export const utils: {
  /** The name that a minifier has left to `f`, from `() => f`. */
  getMinifySafeName(reference: () => unknown): string;
  getFunctionNameFromString(source: string): string | null;
  isFunction(value: unknown): value is Function;
  isArray(value: unknown): value is ArrayLike<unknown>;
  getDimensions(value: ArrayVariable, pad?: boolean): Int32Array;
  flattenTo(array: Rows<ArrayLike<number>>, target: NumberArray): void;
  splitArray<Row extends NumberArray>(array: Row, length: number): Row[];
};

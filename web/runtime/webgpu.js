// Runs launch plans on WebGPU. Its errors arrive late, so each memory carries the promise of
// whatever went wrong on the way to its contents.

/** @import { ComputePlan, Memory } from './plan' */

import { memoryFor, padded, productOf, uploadableBytes } from './memory.js';

/**
 * @typedef {Promise<GPUError | null | undefined>} Failure
 * @typedef {{ buffer: GPUBuffer, allocation: Failure, isInvalid?: boolean, failure?: Failure }} GpuResource
 */

const WANTED_LIMITS = /** @type {const} */ ([
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxTextureDimension2D',
]);

/**
 * @param {string} _name
 * @param {GPUDevice} [device] The application's.
 */
export async function openWebGpu(_name, device) {
  if (device) return new WebGpuDriver(device);
  if (!navigator.gpu) throw new Error('this page has no WebGPU, which also needs a secure origin');
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('the browser has no WebGPU adapter');
  return openAdapter(adapter);
}

/** @param {GPUAdapter} adapter */
export async function openAdapter(adapter) {
  const limits = WANTED_LIMITS.map((name) => [name, adapter.limits[name]]);
  return new WebGpuDriver(
    await adapter.requestDevice({ requiredLimits: Object.fromEntries(limits) }),
  );
}

export class WebGpuDriver {
  name = /** @type {const} */ ('webgpu');
  isLost = false;

  /** @param {GPUDevice} device */
  constructor(device) {
    this.device = device;
    device.lost.then(() => (this.isLost = true));
  }

  /**
   * @param {() => void} work
   * @param {(Failure | undefined)[]} [earlier]
   * @returns {Failure}
   */
  watch(work, earlier = []) {
    const kinds = /** @type {const} */ (['validation', 'out-of-memory', 'internal']);
    for (const kind of kinds) this.device.pushErrorScope(kind);
    try {
      work();
    } finally {
      earlier.push(...kinds.map(() => this.device.popErrorScope()));
    }
    return Promise.all(earlier).then((errors) => errors.find(Boolean));
  }

  /**
   * Queues commands that make `outputs` from what may have failed `earlier`.
   * @param {Memory[]} outputs
   * @param {(Failure | undefined)[]} earlier
   * @param {() => void} work
   */
  produce(outputs, earlier, work) {
    // A pool hands memory out again, so an allocation that failed is tried anew.
    for (const memory of outputs) if (memory.resource?.isInvalid) memory.resource = undefined;
    const resources = outputs.map((memory) => this.#resourceOf(memory));
    const failure = this.watch(work, [...earlier, ...resources.map((each) => each.allocation)]);
    for (const resource of resources) resource.failure = failure;
  }

  /**
   * @param {Memory} memory
   * @returns {GpuResource}
   */
  #resourceOf(memory) {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    return (memory.resource ??= this.make(memory.bytes, usage));
  }

  /** @param {(encoder: GPUCommandEncoder) => void} encode */
  submit(encode) {
    const encoder = this.device.createCommandEncoder();
    encode(encoder);
    this.device.queue.submit([encoder.finish()]);
  }

  /**
   * @param {GPUBindGroupLayout} layout
   * @param {GPUBindingResource[]} resources
   */
  bind(layout, resources) {
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    return this.device.createBindGroup({ layout, entries });
  }

  /**
   * Each has a submission of its own, so that short ones never add up to a long one.
   * @param {GPUComputePipeline} pipeline
   * @param {GPUBindGroup} group
   * @param {number[]} counts
   */
  dispatch(pipeline, group, [x, y, z]) {
    this.submit((encoder) => {
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(x, y, z);
      pass.end();
    });
  }

  /**
   * @param {Memory} memory
   * @param {ArrayBufferView} data
   */
  write(memory, data) {
    const bytes =
      data.byteLength % 4 ? padded(uploadableBytes(data), memory.bytes) : uploadableBytes(data);
    this.produce([memory], [], () =>
      this.device.queue.writeBuffer(memory.resource.buffer, 0, bytes),
    );
  }

  /**
   * @param {Memory} to
   * @param {Memory} from
   * @param {number} bytes
   */
  copy(to, from, bytes) {
    const resource = this.#resourceOf(from);
    const size = Math.ceil(bytes / 4) * 4;
    this.produce([to], [resource.failure], () =>
      this.submit((encoder) =>
        encoder.copyBufferToBuffer(resource.buffer, 0, to.resource.buffer, 0, size),
      ),
    );
  }

  /** @returns {never} */
  read() {
    throw new Error('an array on WebGPU cannot be read at once: await its toArray() first');
  }

  /**
   * @param {Memory} memory
   * @param {number} bytes
   */
  async readAsync(memory, bytes) {
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    const staging = { bytes, resource: this.make(Math.ceil(bytes / 4) * 4, usage) };
    const { buffer } = staging.resource;
    try {
      this.copy(staging, memory, bytes);
      const mapped = buffer.mapAsync(GPUMapMode.READ);
      await this.#check(staging, mapped);
      await mapped;
      return buffer.getMappedRange().slice(0);
    } finally {
      buffer.destroy();
    }
  }

  /** @param {Memory} memory */
  wait(memory) {
    return this.#check(memory, this.device.queue.onSubmittedWorkDone());
  }

  /** @param {Memory<GpuResource>} memory */
  free({ resource }) {
    resource?.buffer.destroy();
  }

  /** @param {ComputePlan} plan */
  compile(plan) {
    const { device } = this;
    const block = new Int32Array(plan.vectors * 4);
    const { buffer: uniforms } = this.make(
      block.byteLength,
      GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
    );
    const scratch = memoryFor(plan.scratchWords * 4);
    /** @type {GPUBindGroupLayout} */
    let layout;
    /** @type {GPUComputePipeline} */
    let pipeline;
    const failure = this.watch(() => {
      /** @type {GPUBufferBindingType[]} */
      const types = plan.bindings.map(([role]) =>
        role === 'inputs' ? 'read-only-storage' : 'storage',
      );
      types.push('uniform');
      layout = device.createBindGroupLayout({
        entries: types.map((type, binding) => ({
          binding,
          visibility: GPUShaderStage.COMPUTE,
          buffer: { type },
        })),
      });
      pipeline = device.createComputePipeline({
        layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: { module: device.createShaderModule({ code: plan.source }), entryPoint: 'main' },
      });
    });
    return {
      /** @param {number[]} words */
      countSlices: (words) => productOf(countGroups(plan, words)),
      /** @param {import('./plan').Launch} launch */
      launch: (launch) => {
        // Accumulators and slices go on from their contents, as does a launch's later piece.
        const kept = launch.outputs.slice(launch.slices[0] > 0 ? 0 : plan.yielded);
        const sources = [...launch.inputs, ...kept, ...launch.faults].map(
          (each) => each?.resource?.failure,
        );
        const bound = plan.bindings.map(([role, i]) =>
          role === 'scratch' ? scratch : /** @type {Memory} */ (launch[role][i]),
        );
        const written = bound.filter((memory) => !launch.inputs.includes(memory));
        this.produce(written, [failure, ...sources], () => {
          const buffers = bound.map((memory) => this.#resourceOf(memory).buffer);
          const group = this.bind(
            layout,
            [...buffers, uniforms].map((buffer) => ({ buffer })),
          );
          block.set(launch.words);
          const totals = countGroups(plan, launch.words);
          for (const [first, counts] of this.#dispatches(totals, launch.slices, plan.mostAtOnce)) {
            block.set(first, plan.firstGroup);
            device.queue.writeBuffer(uniforms, 0, block);
            this.dispatch(pipeline, group, counts);
          }
        });
      },
      free: () => {
        uniforms.destroy();
        this.free(scratch);
      },
    };
  }

  /**
   * @param {number} size
   * @param {number} usage
   */
  make(size, usage) {
    const resource = /** @type {GpuResource} */ ({});
    resource.allocation = this.watch(
      () => (resource.buffer = this.device.createBuffer({ size, usage })),
    );
    resource.allocation.then((error) => (resource.isInvalid = !!error));
    return resource;
  }

  /**
   * @param {Memory} memory
   * @param {Promise<unknown>} done
   */
  async #check(memory, done) {
    const { failure } = this.#resourceOf(memory);
    const [{ status }] = await Promise.allSettled([done]);
    const error = await failure;
    if (error) throw new Error(`WebGPU failed: ${error.message}`);
    if (status === 'fulfilled' && !this.isLost) return;
    const { message } = await this.device.lost;
    throw new Error(`the WebGPU device was lost, and its arrays with it: ${message}`);
  }

  /**
   * Covers a range of groups, in row-major order, with boxes that a dispatch can hold. Gives the
   * first group of each, and its number of groups along each axis.
   * @param {number[]} totals
   * @param {number[]} range
   * @param {number} mostAtOnce
   */
  *#dispatches(totals, [next, end], mostAtOnce) {
    const most = this.device.limits.maxComputeWorkgroupsPerDimension;
    while (next < end) {
      const first = [];
      /** @type {number[]} */
      const counts = [];
      let stride = 1;
      for (const total of totals) {
        const from = Math.floor(next / stride) % total;
        // A box can grow along an axis only if it spans those before.
        const room = productOf(counts) < stride ? 1 : Math.floor((end - next) / stride);
        first.push(from);
        const limit = mostAtOnce ? (counts.length > 0 ? 1 : mostAtOnce) : most;
        counts.push(Math.min(total - from, limit, room));
        stride *= total;
      }
      yield [first, counts];
      next += productOf(counts);
    }
  }
}

/**
 * @param {ComputePlan} plan
 * @param {number[]} words
 */
export function countGroups({ cells, rowLength }, words) {
  const grid = rowLength ? [rowLength, words[0] / rowLength, 1] : words;
  return cells.map((count, axis) => Math.ceil(grid[axis] / count));
}

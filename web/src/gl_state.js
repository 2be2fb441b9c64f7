// The application can reach our WebGL context, or owns it. So our work first sets the state that it
// expects and, in the application's context, leaves the state as it was.

/** @import { WebGl } from '../runtime/plan' */

/**
 * A piece of state: its name, the value that we need, and how to set it. Switches are booleans.
 * @typedef {[name: number, ours: unknown, set: (value: any) => void]} Setting
 */

/**
 * @param {WebGL2RenderingContext} gl
 * @returns {Setting[]}
 */
function settingsOf(gl) {
  /** @type {(name: number) => Setting} */
  const disabled = (name) => [name, false, (on) => (on ? gl.enable(name) : gl.disable(name))];
  /** @type {(name: number, ours?: number) => Setting} */
  const storing = (name, ours = 0) => [name, ours, (value) => gl.pixelStorei(name, value)];
  /** @type {(name: number, target: number) => Setting} */
  const buffer = (name, target) => [name, null, (value) => gl.bindBuffer(target, value)];
  /** @type {(name: number, target: number) => Setting} */
  const framebuffer = (name, target) => [name, null, (value) => gl.bindFramebuffer(target, value)];
  const common = /** @type {Setting[]} */ ([
    ...[gl.BLEND, gl.CULL_FACE, gl.DEPTH_TEST, gl.DITHER, gl.SCISSOR_TEST, gl.STENCIL_TEST].map(
      disabled,
    ),
    ...[gl.SAMPLE_ALPHA_TO_COVERAGE, gl.SAMPLE_COVERAGE].map(disabled),
    storing(gl.PACK_ALIGNMENT, 4),
    storing(gl.UNPACK_ALIGNMENT, 4),
    storing(gl.UNPACK_FLIP_Y_WEBGL),
    storing(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL),
    storing(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.BROWSER_DEFAULT_WEBGL),
    buffer(gl.ARRAY_BUFFER_BINDING, gl.ARRAY_BUFFER),
    [gl.COLOR_WRITEMASK, [true, true, true, true], ([r, g, b, a]) => gl.colorMask(r, g, b, a)],
    [gl.COLOR_CLEAR_VALUE, [0, 0, 0, 0], ([r, g, b, a]) => gl.clearColor(r, g, b, a)],
    [gl.VIEWPORT, [0, 0, 1, 1], ([x, y, width, height]) => gl.viewport(x, y, width, height)],
    [gl.SCISSOR_BOX, [0, 0, 1, 1], ([x, y, width, height]) => gl.scissor(x, y, width, height)],
    [gl.CURRENT_PROGRAM, null, (program) => gl.useProgram(program)],
    [gl.ACTIVE_TEXTURE, gl.TEXTURE0, (unit) => gl.activeTexture(unit)],
  ]);
  if (!gl.createVertexArray) {
    const arrays = /** @type {WebGLRenderingContext} */ (gl).getExtension(
      'OES_vertex_array_object',
    );
    if (!arrays) throw new Error('WebGL has no vertex arrays (OES_vertex_array_object)');
    return [
      ...common,
      framebuffer(gl.FRAMEBUFFER_BINDING, gl.FRAMEBUFFER),
      [
        arrays.VERTEX_ARRAY_BINDING_OES,
        arrays.createVertexArrayOES(),
        (array) => arrays.bindVertexArrayOES(array),
      ],
    ];
  }
  return [
    ...common,
    disabled(gl.RASTERIZER_DISCARD),
    ...[gl.PACK_ROW_LENGTH, gl.PACK_SKIP_PIXELS, gl.PACK_SKIP_ROWS].map((name) => storing(name)),
    ...[gl.UNPACK_ROW_LENGTH, gl.UNPACK_SKIP_PIXELS, gl.UNPACK_SKIP_ROWS].map((name) =>
      storing(name),
    ),
    buffer(gl.PIXEL_PACK_BUFFER_BINDING, gl.PIXEL_PACK_BUFFER),
    buffer(gl.PIXEL_UNPACK_BUFFER_BINDING, gl.PIXEL_UNPACK_BUFFER),
    framebuffer(gl.DRAW_FRAMEBUFFER_BINDING, gl.DRAW_FRAMEBUFFER),
    framebuffer(gl.READ_FRAMEBUFFER_BINDING, gl.READ_FRAMEBUFFER),
    [gl.VERTEX_ARRAY_BINDING, gl.createVertexArray(), (array) => gl.bindVertexArray(array)],
  ];
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {number} unit
 * @returns {() => void} Restores it.
 */
function takeUnit(gl, unit) {
  gl.activeTexture(gl.TEXTURE0 + unit);
  const texture = gl.getParameter(gl.TEXTURE_BINDING_2D);
  const sampler = gl.SAMPLER_BINDING && gl.getParameter(gl.SAMPLER_BINDING);
  if (sampler) gl.bindSampler(unit, null);
  return () => {
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    if (sampler) gl.bindSampler(unit, sampler);
  };
}

/**
 * @param {WebGl} context
 * @param {boolean} isOurs Then nothing is saved, since reading state waits for the GPU's process.
 * @returns {<T>(work: () => T) => T}
 */
export function isolation(context, isOurs) {
  const gl = /** @type {WebGL2RenderingContext} */ (context);
  /** @type {Setting[] | undefined} */
  let settings;
  let units = 0;
  return (work) => {
    settings ??= settingsOf(gl);
    if (isOurs) {
      for (const [, ours, set] of settings) set(ours);
      return work();
    }
    units ||= gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS);
    const theirs = settings.map(([name, ours]) =>
      ours === false ? gl.isEnabled(name) : gl.getParameter(name),
    );
    const restorers = Array.from({ length: units }, (_, unit) => takeUnit(gl, unit));
    for (const [, ours, set] of settings) set(ours);
    try {
      return work();
    } finally {
      for (const restore of restorers) restore();
      for (const [i, [, , set]] of settings.entries()) set(theirs[i]);
    }
  };
}

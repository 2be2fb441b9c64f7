import { GPU } from '../src/index.js';
import { Editor } from './editor.js';
import { EXAMPLES } from './examples.js';

const LISTINGS = { webgpu: 'wgsl', gles30: 'gles30', gles20: 'gles20', cpu: 'js' };
const TIMED_FRAMES = 9;

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

const editor = new Editor(element('editor'));
let image = new Image();
let latestRun = 0;

/** @param {() => Promise<unknown>} work */
async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Draws until the timings have settled or, if the kernel takes `time`, until another run begins.
 * @param {InstanceType<typeof GPU>} gpu
 * @param {() => boolean} isCurrent
 */
async function show(gpu, isCurrent) {
  await image.decode();
  const output = [image.naturalWidth, image.naturalHeight];
  const settings = { output, asyncMode: true, boundary: 'clamp' };
  /** @type {(text: string, more: object) => any} */
  const kernelOf = (text, more) => gpu.createKernel(text, { ...settings, ...more });
  const kernel = kernelOf(editor.text, { graphical: true });
  /** @type {string[]} */
  const names = kernel.argumentNames;
  const unknown = names.find((name) => name !== 'image' && name !== 'time');
  if (unknown) throw new Error(`there is no value for '${unknown}': take only image and time`);

  const copy = kernelOf('function (image) { return image[this.thread.y][this.thread.x]; }', {
    pipeline: true,
  });
  const pixels = element('mode').value === 'cpu' ? image : await copy(image);
  const start = performance.now();
  const args = () =>
    names.map((name) => (name === 'time' ? (performance.now() - start) / 1000 : pixels));
  const frame = () => milliseconds(() => kernel(...args()));
  try {
    const first = await frame();
    if (!isCurrent()) return;
    element('picture').replaceChildren(kernel.canvas);
    element('code').textContent = kernel.listing(Object(LISTINGS)[kernel.device], ...args());
    const times = [];
    while (isCurrent() && (times.length < TIMED_FRAMES || names.includes('time'))) {
      if (times.push(await frame()) > TIMED_FRAMES) times.shift();
      const median = [...times].sort((a, b) => a - b)[times.length >> 1];
      element('timings').textContent =
        `${output.join(' × ')} on ${kernel.device}: ${median.toFixed(1)} ms a frame, ` +
        `and ${first.toFixed(0)} ms for the first, which compiles`;
      await new Promise(requestAnimationFrame);
    }
  } finally {
    pixels.delete?.();
  }
}

async function run() {
  const own = ++latestRun;
  const isCurrent = () => own === latestRun;
  editor.report('');
  let gpu;
  try {
    gpu = new GPU({ mode: element('mode').value });
    await show(gpu, isCurrent);
  } catch (error) {
    if (isCurrent()) editor.report(/** @type {Error} */ (error).message);
  } finally {
    await gpu?.destroy();
  }
}

/** @param {File | undefined} file */
async function useImage(file) {
  if (!file) return;
  const chosen = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  try {
    await chosen.decode();
  } catch {
    return editor.report(`${file.name} is not an image that this browser can read`);
  }
  image = chosen;
  await run();
}

function useExample() {
  const name = element('example').value;
  editor.text = sessionStorage.getItem(name) ?? Object(EXAMPLES)[name];
  run();
}

element('example').append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
element('example').onchange = useExample;
element('editor').oninput = () => sessionStorage.setItem(element('example').value, editor.text);
element('mode').onchange = element('run').onclick = run;
element('file').onchange = () => useImage(element('file').files?.[0]);
document.onkeydown = (event) => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) run();
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  useImage(event.dataTransfer?.files[0]);
};
image.src = 'spheres.jpg';
useExample();

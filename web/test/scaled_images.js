// Images whose pixels are not as many as they report, and what a kernel must see of them.

import assert from 'node:assert/strict';

/** The size that each kind reports. */
export const SCALED_SIZES = {
  dense: [32, 16],
  sparse: [128, 64],
  picture: [32, 16],
  svgShrunk: [64, 32],
  svgGrown: [64, 32],
  svgWithViewBox: [300, 150],
  svgWithNoSize: [300, 150],
  exifDense: [32, 16],
  exifTurnedAndShrunk: [32, 64],
  wideFrame: [128, 32],
  croppedFrame: [32, 16],
  wideVideo: [128, 32],
};

/** Each has red, green, blue and white quarters, in reading order. */
export function installScaledImages() {
  const COLORS = ['#f00', '#0f0', '#00f', '#fff'];
  const painted = (order = [0, 1, 2, 3]) => {
    const context = new OffscreenCanvas(64, 32).getContext('2d');
    order.forEach((color, i) => {
      context.fillStyle = COLORS[color];
      context.fillRect((i % 2) * 32, (i >> 1) * 16, 32, 16);
    });
    return context.canvas;
  };
  const png = async () => URL.createObjectURL(await painted().convertToBlob());
  const svg = (attributes) => {
    const quarter = (color, i) =>
      `<rect x="${(i % 2) * 50}%" y="${(i >> 1) * 50}%" width="50%" height="50%" fill="${color}"/>`;
    const text = `<svg xmlns="http://www.w3.org/2000/svg" ${attributes}>${COLORS.map(quarter).join('')}</svg>`;
    return `data:image/svg+xml,${encodeURIComponent(text)}`;
  };
  const jpeg = async (canvas, orientation, density) => {
    const short = (n) => [n >> 8, n & 255];
    const long = (n) => [0, 0, ...short(n)];
    const field = (tag, type, value) => [
      ...[...short(tag), ...short(type), ...long(1)],
      ...(type === 3 ? [...short(value), 0, 0] : long(value)),
    ];
    const folder = (...fields) => [...short(fields.length), ...fields.flat(), ...long(0)];
    const tiff = [
      ...[77, 77, 0, 42, ...long(8)],
      ...folder(
        field(0x112, 3, orientation),
        field(0x11a, 5, 74),
        field(0x11b, 5, 74),
        field(0x128, 3, 2),
        field(0x8769, 4, 82),
      ),
      ...[...long(72 * density), ...long(1)],
      ...folder(field(0xa002, 3, 64 / density), field(0xa003, 3, 32 / density)),
    ];
    const file = await canvas.convertToBlob({ type: 'image/jpeg', quality: 1 });
    const marker = Uint8Array.of(255, 225, ...short(tiff.length + 8));
    const parts = [file.slice(0, 2), marker, 'Exif\0\0', Uint8Array.from(tiff), file.slice(2)];
    return URL.createObjectURL(new Blob(parts, { type: file.type }));
  };
  const loaded = async (properties, image = new Image()) => {
    await new Promise((onload) => Object.assign(image, { onload }, properties));
    return image;
  };
  const frame = (settings) => new VideoFrame(painted(), { timestamp: 0, ...settings });
  const wideFrame = () => frame({ displayWidth: 128, displayHeight: 32 });

  window.scaled = {
    dense: async () => loaded({ srcset: `${await png()} 2x` }),
    sparse: async () => loaded({ srcset: `${await png()} 0.5x` }),
    async picture() {
      const picture = document.createElement('picture');
      picture.innerHTML = `<source srcset="${await png()} 64w" sizes="32px"><img>`;
      return loaded({}, picture.lastChild);
    },
    svgShrunk: () => loaded({ src: svg('width="64" height="32"'), width: 16, height: 8 }),
    svgGrown: () => loaded({ src: svg('width="64" height="32"'), width: 256, height: 128 }),
    svgWithViewBox: () => loaded({ src: svg('viewBox="0 0 2 1"') }),
    svgWithNoSize: () => loaded({ src: svg('') }),
    exifDense: async () => loaded({ src: await jpeg(painted(), 1, 2) }),
    exifTurnedAndShrunk: async () =>
      loaded({ src: await jpeg(painted([1, 3, 0, 2]), 6, 1), width: 8, height: 16 }),
    wideFrame,
    croppedFrame: () => frame({ visibleRect: { x: 16, y: 8, width: 32, height: 16 } }),
    async wideVideo() {
      const track = new MediaStreamTrackGenerator({ kind: 'video' });
      const writer = track.writable.getWriter();
      const video = document.createElement('video');
      Object.assign(video, { muted: true, srcObject: new MediaStream([track]) });
      const timer = setInterval(() => writer.write(wideFrame()), 20);
      await video.play();
      await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
      clearInterval(timer);
      return video;
    },
  };

  /** The size, and the colours near the corners, of RGBA bytes with the top row first. */
  window.cornersOf = (bytes, width, height) => ({
    size: [width, height],
    colors: [1, height - 2].flatMap((y) =>
      [1, width - 2].map((x) => {
        const at = (y * width + x) * 4;
        // JPEG is not exact.
        return Array.from(bytes.slice(at, at + 4), (byte) => Math.round(byte / 51) / 5).join();
      }),
    ),
  });
}

export function assertWhole(corners, kind) {
  const colors = ['1,0,0,1', '0,1,0,1', '0,0,1,1', '1,1,1,1'];
  assert.deepEqual({ kind, ...corners }, { kind, size: SCALED_SIZES[kind], colors });
}

const REACH = 16;

function banded(band, b) {
  const { x, y } = this.thread;
  const first = Math.max(0, y - REACH), last = Math.min(b.length - 1, y + REACH);
  let sum = 0;
  for (let k = first; k <= last; k++) sum += band[y][k - y + REACH] * b[k][x];
  return sum;
}

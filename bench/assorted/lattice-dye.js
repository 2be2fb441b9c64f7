const STEPS = [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]];
const OPPOSITE = [0, 2, 1, 4, 3];

function latticeDye(dye, wind) {
  const { x, y, z } = this.thread;
  const incoming = STEPS.map(([dx, dy], q) => {
    const wall = x - dx < 0 || x - dx >= this.output.x || y - dy < 0 || y - dy >= this.output.y;
    return wall ? dye[OPPOSITE[q]][y][x] : dye[q][y - dy][x - dx];
  });
  const amount = incoming.reduce((sum, part) => sum + part, 0);
  const drift = STEPS[z][0] * wind[0][y][x] + STEPS[z][1] * wind[1][y][x];
  const settled = (z === 0 ? 1 / 3 : 1 / 6) * amount * (1 + 3 * drift);
  return 0.2 * incoming[z] + 0.8 * settled;
}

function rmsNorm(batch, gain) {
  const { x, y, z } = this.thread;
  let squares = 0;
  for (const v of batch[z][y]) squares += v * v;
  return (gain[x] * batch[z][y][x]) / Math.sqrt(squares / this.output.x + 1e-6);
}

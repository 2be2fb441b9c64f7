function batchNorm(batch) {
  const { x, y, z } = this.thread;
  const count = this.output.z;
  let mean = 0;
  for (let n = 0; n < count; n++) mean += batch[n][y][x];
  mean /= count;
  let variance = 0;
  for (let n = 0; n < count; n++) {
    const d = batch[n][y][x] - mean;
    variance += d * d;
  }
  return (batch[z][y][x] - mean) / Math.sqrt(variance / count + 1e-5);
}

function batchedMatmul(left, right) {
  const { x, y, z } = this.thread;
  const a = left[z], b = right[z];
  let sum = 0;
  for (let k = 0; k < b.length; k++) sum += a[y][k] * b[k][x];
  return sum;
}

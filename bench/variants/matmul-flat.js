function matmul(a, b) {
  const y = Math.floor(this.thread.x / this.constants.width);
  const x = this.thread.x % this.constants.width;
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) {
    sum += a[y * this.constants.n + i] * b[i * this.constants.width + x];
  }
  return sum;
}

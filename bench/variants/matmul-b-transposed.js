function matmul(a, b) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) {
    sum += a[this.thread.y][i] * b[this.thread.x][i];
  }
  return sum;
}

function matmul(a, b) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) {
    sum = b[i][this.thread.x] * a[this.thread.y][i] + sum;
  }
  return sum;
}

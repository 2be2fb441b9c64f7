function matmul(a, b) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) {
    sum += a[i][this.thread.y] * b[i][this.thread.x];
  }
  return sum;
}

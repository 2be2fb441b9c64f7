function matvec(a, v) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) {
    sum += a[this.thread.x * this.constants.n + i] * v[i];
  }
  return sum;
}

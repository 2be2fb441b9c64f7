function matvec(a, v) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) {
    sum += v[i] * a[i][this.thread.x];
  }
  return sum;
}

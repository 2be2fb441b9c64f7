function distance(a, v) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) {
    sum += Math.abs(a[this.thread.x][i] - v[i]);
  }
  return sum;
}

function squaredDistance(a, b) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) {
    const difference = a[this.thread.y][i] - b[i][this.thread.x];
    sum += difference * difference;
  }
  return sum;
}

function minPlus(a, b) {
  let least = Infinity;
  for (let i = 0; i < this.constants.n; i++) {
    least = Math.min(least, a[this.thread.y][i] + b[i][this.thread.x]);
  }
  return least;
}

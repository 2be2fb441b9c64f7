function box(a) {
  let sum = 0;
  for (let j = -1; j <= 1; j++) {
    for (let i = -1; i <= 1; i++) sum += a[this.thread.y + j][this.thread.x + i];
  }
  return sum;
}

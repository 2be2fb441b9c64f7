function stencil(a) {
  let sum = 0;
  for (let j = 0; j < 3; j++) {
    for (let i = 0; i < 3; i++) {
      sum += ((3 * j + i + 1) / 45) * a[this.thread.y + j - 1][this.thread.x + i - 1];
    }
  }
  return sum;
}

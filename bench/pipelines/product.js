function product(a, b) {
  const { x, y } = this.thread;
  return a[y][x] * b[y][x];
}

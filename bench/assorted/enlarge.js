function enlarge(a) {
  const { x, y } = this.thread;
  return a[y / 2][x / 2];
}

function slopeY(a) {
  const { x, y } = this.thread;
  const row = (j) => a[j][x - 1] + 2 * a[j][x] + a[j][x + 1];
  return (row(y + 1) - row(y - 1)) / 12;
}

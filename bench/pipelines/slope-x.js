function slopeX(a) {
  const { x, y } = this.thread;
  const column = (i) => a[y - 1][i] + 2 * a[y][i] + a[y + 1][i];
  return (column(x + 1) - column(x - 1)) / 12;
}

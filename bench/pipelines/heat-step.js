function heatStep(u) {
  const { x, y } = this.thread;
  return u[y][x] + 0.2 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x] - 4 * u[y][x]);
}

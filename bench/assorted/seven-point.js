function sevenPoint(u) {
  const { x, y, z } = this.thread;
  const around = u[z][y][x - 1] + u[z][y][x + 1] + u[z][y - 1][x] + u[z][y + 1][x] +
    u[z - 1][y][x] + u[z + 1][y][x];
  return around - 6 * u[z][y][x];
}

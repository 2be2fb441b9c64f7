function corner(xx, yy, xy) {
  const { x, y } = this.thread;
  const trace = xx[y][x] + yy[y][x];
  return xx[y][x] * yy[y][x] - xy[y][x] * xy[y][x] - 0.04 * trace * trace;
}

function jacobi(u, source) {
  const width = this.constants.width;
  const at = this.thread.x;
  const y = Math.floor(at / width);
  const x = at % width;
  if (x === 0 || y === 0 || x === width - 1 || y === this.constants.height - 1) {
    return u[at];
  }
  return 0.25 * (u[at - 1] + u[at + 1] + u[at - width] + u[at + width] + source[at]);
}

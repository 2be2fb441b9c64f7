function nbody(bodies) {
  const self = this.thread.x;
  let ax = 0;
  let ay = 0;
  let az = 0;
  for (let i = 0; i < this.constants.n; i++) {
    const dx = bodies[i * 4] - bodies[self * 4];
    const dy = bodies[i * 4 + 1] - bodies[self * 4 + 1];
    const dz = bodies[i * 4 + 2] - bodies[self * 4 + 2];
    const inverse = 1 / Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01);
    const pull = bodies[i * 4 + 3] * inverse * inverse * inverse;
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  return [ax, ay, az];
}

function latticeCollide(sites) {
  const site = sites[this.thread.z][this.thread.y];
  let density = 0, ux = 0, uy = 0;
  for (let q = 0; q < 9; q++) {
    density += site[q];
    ux += ((q % 3) - 1) * site[q];
    uy += (Math.floor(q / 3) - 1) * site[q];
  }
  ux /= density;
  uy /= density;
  const q = this.thread.x, cx = (q % 3) - 1, cy = Math.floor(q / 3) - 1;
  const weight = (cx === 0 ? 2 / 3 : 1 / 6) * (cy === 0 ? 2 / 3 : 1 / 6);
  const cu = 3 * (cx * ux + cy * uy);
  const equilibrium = weight * density * (1 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy));
  return site[q] - (site[q] - equilibrium) / 0.8;
}

function opticalDepth(density) {
  let above = 0;
  for (let layer = 0; layer < this.thread.y; layer++) above += 0.01 * density[layer][this.thread.x];
  return above;
}

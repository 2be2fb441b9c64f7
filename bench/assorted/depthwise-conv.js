function depthwiseConv(image, filters) {
  const { x, y, z: channel } = this.thread;
  let sum = 0;
  for (let dy = -2; dy <= 2; dy++) {
    for (let dx = -2; dx <= 2; dx++) {
      sum += filters[channel][dy + 2][dx + 2] * image[channel][y + dy][x + dx];
    }
  }
  return sum;
}

function convolve(image, weights) {
  const width = this.constants.width;
  const row = Math.floor(this.thread.x / width);
  const column = this.thread.x % width;
  let sum = 0;
  for (let j = 0; j < 7; j++) {
    for (let i = 0; i < 7; i++) {
      const y = Math.min(Math.max(row + j - 3, 0), this.constants.height - 1);
      const x = Math.min(Math.max(column + i - 3, 0), width - 1);
      sum += image[y * width + x] * weights[j * 7 + i];
    }
  }
  return sum;
}

function convolve(image, weights) {
  let sum = 0;
  for (let i = -3; i <= 3; i++) {
    for (let j = -3; j <= 3; j++) {
      const x = Math.max(0, Math.min(this.output.x - 1, this.thread.x + i));
      const y = Math.max(0, Math.min(this.output.y - 1, this.thread.y + j));
      sum += weights[j + 3][i + 3] * image[y][x];
    }
  }
  return sum;
}

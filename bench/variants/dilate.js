function dilate(image, weights) {
  let most = -Infinity;
  for (let j = 0; j < 7; j++) {
    for (let i = 0; i < 7; i++) {
      const y = Math.min(Math.max(this.thread.y + j - 3, 0), this.output.y - 1);
      const x = Math.min(Math.max(this.thread.x + i - 3, 0), this.output.x - 1);
      most = Math.max(most, image[y][x] + weights[j][i]);
    }
  }
  return most;
}

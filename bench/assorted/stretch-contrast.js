function stretchContrast(slices) {
  const slice = slices[this.thread.z];
  let darkest = Infinity, brightest = -Infinity;
  for (let row = 0; row < this.output.y; row++) {
    for (let column = 0; column < this.output.x; column++) {
      darkest = Math.min(darkest, slice[row][column]);
      brightest = Math.max(brightest, slice[row][column]);
    }
  }
  return (slice[this.thread.y][this.thread.x] - darkest) / (brightest - darkest);
}

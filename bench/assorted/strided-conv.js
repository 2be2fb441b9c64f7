function stridedConv(image, weights, bias) {
  const { x, y, z } = this.thread;
  let sum = bias[z];
  for (let ky = 0; ky < 3; ky++) {
    for (let kx = 0; kx < 3; kx++) {
      for (let c = 0; c < image.length; c++) {
        sum += weights[z][c][ky][kx] * image[c][2 * y + ky - 1][2 * x + kx - 1];
      }
    }
  }
  return sum;
}

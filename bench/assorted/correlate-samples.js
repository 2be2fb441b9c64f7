function correlateSamples(noise, cholesky) {
  let sum = 0;
  for (let k = this.thread.x; k < cholesky.length; k++) {
    sum += noise[this.thread.y][k] * cholesky[k][this.thread.x];
  }
  return sum;
}

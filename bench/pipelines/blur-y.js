function blurY(a, weights) {
  let sum = 0;
  for (let j = 0; j < 9; j++) sum += weights[j] * a[this.thread.y + j - 4][this.thread.x];
  return sum;
}

function blurX(a, weights) {
  let sum = 0;
  for (let i = 0; i < 9; i++) sum += weights[i] * a[this.thread.y][this.thread.x + i - 4];
  return sum;
}

function transpose(a) {
  const y = Math.floor(this.thread.x / this.constants.width);
  const x = this.thread.x % this.constants.width;
  return a[x * this.constants.height + y];
}

function scaledMax(a, b) {
  return Math.max(2.5 * a[this.thread.x], b[this.thread.x]);
}

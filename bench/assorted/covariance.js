function mean(samples, column) {
  let sum = 0;
  for (const sample of samples) sum += sample[column];
  return sum / samples.length;
}

function covariance(samples) {
  const { x, y } = this.thread;
  const meanX = mean(samples, x), meanY = mean(samples, y);
  let sum = 0;
  for (const sample of samples) sum += (sample[x] - meanX) * (sample[y] - meanY);
  return sum / (samples.length - 1);
}

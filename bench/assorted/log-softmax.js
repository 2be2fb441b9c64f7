function logSoftmax(logits) {
  const { x, y } = this.thread;
  let best = logits[0][x];
  for (let c = 1; c < logits.length; c++) {
    if (logits[c][x] > best) best = logits[c][x];
  }
  let total = 0;
  for (let c = 0; c < logits.length; c++) total += Math.exp(logits[c][x] - best);
  return logits[y][x] - best - Math.log(total);
}

function layerNorm(tokens, gain, bias) {
  const { x, y } = this.thread;
  const token = tokens[y];
  const mean = token.reduce((sum, v) => sum + v, 0) / token.length;
  const variance = token.reduce((sum, v) => sum + (v - mean) ** 2, 0) / token.length;
  return ((token[x] - mean) / Math.sqrt(variance + 1e-5)) * gain[x] + bias[x];
}

function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

function causalAttention(queries, keys, values) {
  const { x, y: token, z: head } = this.thread;
  const score = (j) => dot(queries[head][token], keys[head][j]) / Math.sqrt(this.output.x);
  let best = -Infinity;
  for (let j = 0; j <= token; j++) best = Math.max(best, score(j));
  let weights = 0, mixed = 0;
  for (let j = 0; j <= token; j++) {
    const weight = Math.exp(score(j) - best);
    weights += weight;
    mixed += weight * values[head][j][x];
  }
  return mixed / weights;
}

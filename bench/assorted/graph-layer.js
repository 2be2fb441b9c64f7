function graphLayer(starts, neighbours, weights, features) {
  const { x: feature, y: node } = this.thread;
  const end = starts[node + 1];
  let sum = 0;
  for (let edge = starts[node]; edge < end; edge++) {
    sum += weights[edge] * features[neighbours[edge]][feature];
  }
  return sum;
}

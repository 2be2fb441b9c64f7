function ellpack(columns, values, v) {
  const row = this.thread.x;
  let sum = 0;
  for (let slot = 0; slot < values.length; slot++) sum += values[slot][row] * v[columns[slot][row]];
  return sum;
}

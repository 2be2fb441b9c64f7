function audioConv(signal, filters) {
  const filter = filters[this.thread.y];
  let sum = 0;
  for (let channel = 0; channel < filter.length; channel++) {
    for (let tap = 0; tap < filter[channel].length; tap++) {
      sum += filter[channel][tap] * signal[channel][this.thread.x + tap];
    }
  }
  return sum;
}

function drawdown(prices) {
  const { x: today, y: stock } = this.thread;
  let peak = 0;
  for (let day = 0; day < today + 1; day++) peak = Math.max(peak, prices[stock][day]);
  return peak - prices[stock][today];
}

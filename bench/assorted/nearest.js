function nearest(points, centres) {
  const point = points[this.thread.x];
  let best = 0, least = Infinity;
  for (let c = 0; c < centres.length; c++) {
    let distance = 0;
    for (let k = 0; k < point.length; k++) distance += (point[k] - centres[c][k]) ** 2;
    if (distance < least) {
      least = distance;
      best = c;
    }
  }
  return best;
}

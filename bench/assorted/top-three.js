function topThree(scores) {
  const best = [-Infinity, -Infinity, -Infinity];
  for (const score of scores[this.thread.x]) {
    if (score <= best[2]) continue;
    let place = 2;
    for (; place > 0 && best[place - 1] < score; place--) best[place] = best[place - 1];
    best[place] = score;
  }
  return best;
}

function rewardToGo(rewards) {
  const episode = rewards[this.thread.y];
  let total = 0;
  for (let t = this.thread.x; t < episode.length; t++) total += episode[t];
  return total;
}

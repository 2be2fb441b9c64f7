function trimmedMean(frames) {
  const v = new Float32Array(8);
  for (let i = 0; i < 8; i++) v[i] = frames[i][this.thread.y][this.thread.x];
  for (let pass = 0; pass < 8; pass++) {
    for (let i = pass % 2; i < 7; i += 2) {
      const low = Math.min(v[i], v[i + 1]);
      v[i + 1] = Math.max(v[i], v[i + 1]);
      v[i] = low;
    }
  }
  return (v[2] + v[3] + v[4] + v[5]) / 4;
}

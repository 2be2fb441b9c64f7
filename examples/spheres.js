// A ray tracer. It drew spheres.jpg:
//   cellwise run examples/spheres.js --size 960x540 --seed 1 -o examples/spheres.jpg

// x, z, radius, then red, green and blue.
const spheres = [
  [0, 5, 1, 0.85, 0.12, 0.08],
  [-2.1, 5.6, 0.8, 0.1, 0.35, 0.85],
  [1.75, 4.1, 0.6, 0.95, 0.65, 0.08],
  [-0.95, 3.4, 0.35, 0.15, 0.65, 0.3],
];
const samples = 64;

function dot(a, b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

function along(from, direction, distance) {
  return [
    from[0] + direction[0] * distance,
    from[1] + direction[1] * distance,
    from[2] + direction[2] * distance,
  ];
}

function unit(v) {
  return along([0, 0, 0], v, 1 / Math.sqrt(dot(v, v)));
}

function centre(i) {
  return [spheres[i][0], spheres[i][2], spheres[i][1]];
}

// The distance, and the sphere that is hit or -1 for the floor. The sky is at Infinity.
function trace(from, direction) {
  let nearest = direction[1] < 0 ? -from[1] / direction[1] : Infinity;
  let object = -1;
  for (let i = 0; i < 4; i++) {
    const offset = along(centre(i), from, -1);
    const middle = dot(offset, direction);
    const distance = middle - Math.sqrt(middle * middle - dot(offset, offset) + spheres[i][2] ** 2);
    if (distance > 0 && distance < nearest) {
      nearest = distance;
      object = i;
    }
  }
  return [nearest, object];
}

function paint(object, place) {
  if (object >= 0) return [spheres[object][3], spheres[object][4], spheres[object][5]];
  const dark = (Math.floor(place[0]) + Math.floor(place[2])) & 1;
  return dark ? [0.45, 0.42, 0.38] : [0.9, 0.86, 0.78];
}

function look(from, direction) {
  const sun = unit([Math.random() - 4, 6, Math.random() - 3.5]);
  let colour = [0, 0, 0];
  let share = 1;
  for (let bounce = 0; bounce < 4; bounce++) {
    const hit = trace(from, direction);
    if (hit[0] > 60) break;
    const place = along(from, direction, hit[0]);
    const normal = hit[1] < 0 ? [0, 1, 0] : unit(along(place, centre(hit[1]), -1));
    from = along(place, normal, 0.001);
    const sunlight = trace(from, sun)[0] > 60 ? Math.max(dot(normal, sun), 0) : 0;
    const matt = 0.85 * Math.exp(-0.002 * hit[0] * hit[0]);
    colour = along(colour, paint(hit[1], place), share * matt * (0.15 + sunlight));
    share *= 1 - matt;
    direction = along(direction, normal, -2 * dot(direction, normal));
  }
  const height = Math.sqrt(Math.abs(direction[1]));
  return along(colour, [0.9 - 0.7 * height, 0.92 - 0.45 * height, 1], share);
}

function render() {
  let sum = [0, 0, 0];
  for (let i = 0; i < samples; i++) {
    const x = (this.thread.x + Math.random() - this.output.x / 2) / this.output.y;
    const y = 0.3 - (this.thread.y + Math.random()) / this.output.y;
    sum = along(sum, look([0, 1.7, 0], unit([x, y, 1.3])), 1 / samples);
  }
  this.color(Math.sqrt(sum[0]), Math.sqrt(sum[1]), Math.sqrt(sum[2]));
}

// Every kernel as plain C, which is compiled both as CUDA and as loops for the CPU's cores.
//
// ../peers.cpp puts one case's definitions in front: the output's WIDTH, HEIGHT and DEPTH, those of
// the first two arguments as A_WIDTH to B_DEPTH, the constant N, and the macros used at the end.

#ifdef __CUDACC__
#define THREAD __device__ __forceinline__
#else
#include <math.h>
#define THREAD inline __attribute__((always_inline))
THREAD int min(int a, int b) { return a < b ? a : b; }
THREAD int max(int a, int b) { return a > b ? a : b; }
#endif

using In = const float* __restrict__;
using Indices = const int* __restrict__;
using Out = float* __restrict__;

// A kernel's first parameter says what one thread, or one round of the loops, computes.

template <int X, int Y = 1, int Z = 1>
struct Grid {
  static constexpr int kX = X, kY = Y, kZ = Z;
  int x, y, z;
  int at;  // Counts the threads, x fastest.
};

using Cells = Grid<WIDTH, HEIGHT, DEPTH>;
using Rows = Grid<HEIGHT * DEPTH>;
using Columns = Grid<WIDTH>;
using Pillars = Grid<WIDTH, HEIGHT>;
using Planes = Grid<DEPTH>;

constexpr int PLANE = WIDTH * HEIGHT;
constexpr float LOWEST = -1e30f;

// The first argument, with zeros around it.
THREAD float padded(In a, int z, int y, int x) {
  const bool outside = z < 0 || y < 0 || x < 0 || z >= A_DEPTH || y >= A_HEIGHT || x >= A_WIDTH;
  return outside ? 0.f : a[((long long)z * A_HEIGHT + y) * A_WIDTH + x];
}

// The workloads. On the CPU, loops.cpp is timed in their place.

THREAD void saxpy(Cells cell, In a, In b, Out out) {
  const auto [x, y, z, at] = cell;
  out[at] = 2.5f * a[at] + b[at];
}

THREAD void transpose(Cells cell, In a, Out out) {
  const auto [x, y, z, at] = cell;
  out[at] = a[x * HEIGHT + y];
}

THREAD void jacobi(Cells cell, In u, In source, Out out) {
  const auto [x, y, z, at] = cell;
  if (x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1) {
    out[at] = u[at];
  } else {
    out[at] = 0.25f * (u[at - 1] + u[at + 1] + u[at - WIDTH] + u[at + WIDTH] + source[at]);
  }
}

THREAD void convolve(Cells cell, In image, In weights, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int j = 0; j < 7; j++) {
    for (int i = 0; i < 7; i++) {
      const int row = min(max(y + j - 3, 0), HEIGHT - 1);
      const int column = min(max(x + i - 3, 0), WIDTH - 1);
      sum += image[row * WIDTH + column] * weights[j * 7 + i];
    }
  }
  out[at] = sum;
}

THREAD void matvec(Cells cell, In a, In v, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int i = 0; i < N; i++) sum += a[x * N + i] * v[i];
  out[at] = sum;
}

THREAD void matmul(Cells cell, In a, In b, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int i = 0; i < N; i++) sum += a[y * N + i] * b[i * WIDTH + x];
  out[at] = sum;
}

THREAD void nbody(Cells cell, In bodies, Out out) {
  const auto [x, y, z, at] = cell;
  float ax = 0, ay = 0, az = 0;
  for (int i = 0; i < N; i++) {
    const float dx = bodies[i * 4] - bodies[x * 4];
    const float dy = bodies[i * 4 + 1] - bodies[x * 4 + 1];
    const float dz = bodies[i * 4 + 2] - bodies[x * 4 + 2];
    const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
    const float pull = bodies[i * 4 + 3] * inverse * inverse * inverse;
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  out[at * 3] = ax;
  out[at * 3 + 1] = ay;
  out[at * 3 + 2] = az;
}

THREAD void mandelbrot(Cells cell, Out out) {
  const auto [x, y, z, at] = cell;
  const float cr = (float)x / WIDTH * 3 - 2;
  const float ci = (float)y / HEIGHT * 3 - 1.5f;
  float zr = 0, zi = 0;
  int steps = 0;
  for (int i = 0; i < 256; i++) {
    if (zr * zr + zi * zi > 4) break;
    const float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
    steps++;
  }
  out[at] = steps;
}

THREAD float normal_cdf(float d) {
  return 1 / (1 + expf(-1.5976f * d - 0.070566f * d * d * d));
}

THREAD void option_price(Cells cell, In spots, In terms, Out out) {
  const auto [x, y, z, at] = cell;
  const float spot = 50 + 100 * spots[at];
  const float years = 0.25f + 2 * terms[at];
  const float spread = 0.3f * sqrtf(years);
  const float d = (logf(spot / 100) + 0.065f * years) / spread;
  out[at] = spot * normal_cdf(d) - 100 * expf(-0.02f * years) * normal_cdf(d - spread);
}

// The everyday kernels.

THREAD void softmax(Rows row, In a, Out out) {
  const int start = row.at * WIDTH;
  float top = LOWEST, total = 0;
  for (int k = 0; k < WIDTH; k++) top = a[start + k] > top ? a[start + k] : top;
  for (int k = 0; k < WIDTH; k++) {
    const float weight = expf(a[start + k] - top);
    out[start + k] = weight;
    total += weight;
  }
  for (int k = 0; k < WIDTH; k++) out[start + k] /= total;
}

THREAD void standardise_columns(Columns column, In a, Out out) {
  float sum = 0, squares = 0;
  for (int y = 0; y < HEIGHT; y++) {
    const float v = a[y * WIDTH + column.x];
    sum += v;
    squares += v * v;
  }
  const float mean = sum / HEIGHT, scale = 1 / sqrtf(squares / HEIGHT - mean * mean);
  for (int y = 0; y < HEIGHT; y++) {
    out[y * WIDTH + column.x] = (a[y * WIDTH + column.x] - mean) * scale;
  }
}

THREAD void running_total(Rows row, In a, Out out) {
  float sum = 0;
  for (int k = 0; k < WIDTH; k++) {
    sum += a[row.at * WIDTH + k];
    out[row.at * WIDTH + k] = sum;
  }
}

// Local arrays must have a size whichever kernel is being compiled.
constexpr int HEAD = WIDTH < 128 ? WIDTH : 128;

THREAD void attention(Rows row, In q, In keys, In values, Out out) {
  float total = 0, sums[HEAD] = {};
  for (int j = 0; j < HEIGHT; j++) {
    float score = 0;
    for (int k = 0; k < HEAD; k++) score += q[row.at * HEAD + k] * keys[j * HEAD + k];
    const float weight = expf(score / 8);
    total += weight;
    for (int k = 0; k < HEAD; k++) sums[k] += weight * values[j * HEAD + k];
  }
  for (int k = 0; k < HEAD; k++) out[row.at * HEAD + k] = sums[k] / total;
}

THREAD void conv_layer(Cells cell, In image, In weights, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int c = 0; c < A_DEPTH; c++) {
    for (int j = 0; j < 3; j++) {
      for (int i = 0; i < 3; i++) {
        sum += padded(image, c, y + j - 1, x + i - 1) * weights[((z * A_DEPTH + c) * 3 + j) * 3 + i];
      }
    }
  }
  out[at] = sum > 0 ? sum : 0;
}

THREAD void triangular(Cells cell, In a, In b, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int k = 0; k <= y; k++) sum += a[y * A_WIDTH + k] * b[k * WIDTH + x];
  out[at] = sum;
}

THREAD void sparse(Cells cell, Indices starts, Indices columns, In values, In v, Out out) {
  float sum = 0;
  for (int k = starts[cell.x]; k < starts[cell.x + 1]; k++) sum += values[k] * v[columns[k]];
  out[cell.x] = sum;
}

THREAD void median(Cells cell, In a, Out out) {
  float window[9];
  for (int i = 0; i < 9; i++) {
    const float v = padded(a, 0, cell.y + i / 3 - 1, cell.x + i % 3 - 1);
    int j = i;
    for (; j > 0 && window[j - 1] > v; j--) window[j] = window[j - 1];
    window[j] = v;
  }
  out[cell.at] = window[4];
}

THREAD void fluid(Pillars site, In f, Out out) {
  const auto [x, y, z, at] = site;
  const int ex[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  float arriving[9], mass = 0, u = 0, v = 0;
  for (int q = 0; q < 9; q++) {
    arriving[q] = f[q * PLANE + (y - ey[q] + HEIGHT) % HEIGHT * WIDTH + (x - ex[q] + WIDTH) % WIDTH];
    mass += arriving[q];
    u += ex[q] * arriving[q];
    v += ey[q] * arriving[q];
  }
  u /= mass;
  v /= mass;
  for (int q = 0; q < 9; q++) {
    const float along = ex[q] * u + ey[q] * v;
    const float share = q == 0 ? 4 / 9.f : q < 5 ? 1 / 9.f : 1 / 36.f;
    const float settled = 1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v);
    out[q * PLANE + at] = arriving[q] + 1.2f * (share * mass * settled - arriving[q]);
  }
}

// The assorted kernels.

THREAD void layer_norm(Rows row, In tokens, In gain, In bias, Out out) {
  const int start = row.at * WIDTH;
  float mean = 0, squares = 0;
  for (int k = 0; k < WIDTH; k++) mean += tokens[start + k];
  mean /= WIDTH;
  for (int k = 0; k < WIDTH; k++) squares += (tokens[start + k] - mean) * (tokens[start + k] - mean);
  const float scale = 1 / sqrtf(squares / WIDTH + 1e-5f);
  for (int k = 0; k < WIDTH; k++) {
    out[start + k] = (tokens[start + k] - mean) * scale * gain[k] + bias[k];
  }
}

THREAD void rms_norm(Rows row, In batch, In gain, Out out) {
  const int start = row.at * WIDTH;
  float squares = 0;
  for (int k = 0; k < WIDTH; k++) squares += batch[start + k] * batch[start + k];
  const float scale = 1 / sqrtf(squares / WIDTH + 1e-6f);
  for (int k = 0; k < WIDTH; k++) out[start + k] = gain[k] * batch[start + k] * scale;
}

THREAD void log_softmax(Columns column, In logits, Out out) {
  const int x = column.x;
  float best = LOWEST, total = 0;
  for (int c = 0; c < HEIGHT; c++) best = fmaxf(best, logits[c * WIDTH + x]);
  for (int c = 0; c < HEIGHT; c++) total += expf(logits[c * WIDTH + x] - best);
  const float shift = best + logf(total);
  for (int c = 0; c < HEIGHT; c++) out[c * WIDTH + x] = logits[c * WIDTH + x] - shift;
}

THREAD void batch_norm(Pillars pillar, In batch, Out out) {
  const int at = pillar.at;
  float mean = 0, squares = 0;
  for (int n = 0; n < DEPTH; n++) mean += batch[n * PLANE + at];
  mean /= DEPTH;
  for (int n = 0; n < DEPTH; n++) {
    const float d = batch[n * PLANE + at] - mean;
    squares += d * d;
  }
  const float scale = 1 / sqrtf(squares / DEPTH + 1e-5f);
  for (int n = 0; n < DEPTH; n++) out[n * PLANE + at] = (batch[n * PLANE + at] - mean) * scale;
}

THREAD void stretch_contrast(Planes plane, In slices, Out out) {
  const int start = plane.at * PLANE;
  float darkest = -LOWEST, brightest = LOWEST;
  for (int i = 0; i < PLANE; i++) {
    darkest = fminf(darkest, slices[start + i]);
    brightest = fmaxf(brightest, slices[start + i]);
  }
  for (int i = 0; i < PLANE; i++) {
    out[start + i] = (slices[start + i] - darkest) / (brightest - darkest);
  }
}

THREAD void reward_to_go(Rows row, In rewards, Out out) {
  float total = 0;
  for (int t = WIDTH - 1; t >= 0; t--) {
    total += rewards[row.at * WIDTH + t];
    out[row.at * WIDTH + t] = total;
  }
}

THREAD void drawdown(Rows row, In prices, Out out) {
  float peak = 0;
  for (int day = 0; day < WIDTH; day++) {
    const float price = prices[row.at * WIDTH + day];
    peak = fmaxf(peak, price);
    out[row.at * WIDTH + day] = peak - price;
  }
}

THREAD void optical_depth(Columns column, In density, Out out) {
  float above = 0;
  for (int layer = 0; layer < HEIGHT; layer++) {
    out[layer * WIDTH + column.x] = above;
    above += 0.01f * density[layer * WIDTH + column.x];
  }
}

THREAD void batched_matmul(Cells cell, In a, In b, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int k = 0; k < A_WIDTH; k++) {
    sum += a[(z * HEIGHT + y) * A_WIDTH + k] * b[(z * A_WIDTH + k) * WIDTH + x];
  }
  out[at] = sum;
}

THREAD float scaled_dot(In a, In b) {
  float sum = 0;
  for (int k = 0; k < HEAD; k++) sum += a[k] * b[k];
  return sum / sqrtf((float)HEAD);
}

THREAD void causal_attention(Rows row, In queries, In keys, In values, Out out) {
  const int self = row.at, first = self - self % HEIGHT;
  float best = LOWEST, weights = 0, mixed[HEAD] = {};
  for (int j = first; j <= self; j++) {
    best = fmaxf(best, scaled_dot(queries + self * HEAD, keys + j * HEAD));
  }
  for (int j = first; j <= self; j++) {
    const float weight = expf(scaled_dot(queries + self * HEAD, keys + j * HEAD) - best);
    weights += weight;
    for (int k = 0; k < HEAD; k++) mixed[k] += weight * values[j * HEAD + k];
  }
  for (int k = 0; k < HEAD; k++) out[self * HEAD + k] = mixed[k] / weights;
}

THREAD void depthwise_conv(Cells cell, In image, In filters, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int j = 0; j < 5; j++) {
    for (int i = 0; i < 5; i++) {
      sum += filters[(z * 5 + j) * 5 + i] * padded(image, z, y + j - 2, x + i - 2);
    }
  }
  out[at] = sum;
}

THREAD void audio_conv(Cells cell, In signal, In filters, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int c = 0; c < A_HEIGHT; c++) {
    for (int tap = 0; tap < B_WIDTH; tap++) {
      sum += filters[(y * A_HEIGHT + c) * B_WIDTH + tap] * signal[c * A_WIDTH + x + tap];
    }
  }
  out[at] = sum;
}

THREAD void strided_conv(Cells cell, In image, In weights, In bias, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = bias[z];
  for (int c = 0; c < A_DEPTH; c++) {
    for (int j = 0; j < 3; j++) {
      for (int i = 0; i < 3; i++) {
        sum += weights[((z * A_DEPTH + c) * 3 + j) * 3 + i] *
               padded(image, c, 2 * y + j - 1, 2 * x + i - 1);
      }
    }
  }
  out[at] = sum;
}

THREAD void banded(Cells cell, In band, In b, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int k = max(0, y - 16); k <= min(HEIGHT - 1, y + 16); k++) {
    sum += band[y * 33 + k - y + 16] * b[k * WIDTH + x];
  }
  out[at] = sum;
}

THREAD void correlate_samples(Cells cell, In noise, In cholesky, Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int k = x; k < WIDTH; k++) sum += noise[y * WIDTH + k] * cholesky[k * WIDTH + x];
  out[at] = sum;
}

THREAD void graph_layer(Cells cell, Indices starts, Indices neighbours, In weights, In features,
                        Out out) {
  const auto [x, y, z, at] = cell;
  float sum = 0;
  for (int edge = starts[y]; edge < starts[y + 1]; edge++) {
    sum += weights[edge] * features[neighbours[edge] * WIDTH + x];
  }
  out[at] = sum;
}

THREAD void ellpack(Cells cell, Indices columns, In values, In v, Out out) {
  float sum = 0;
  for (int slot = 0; slot < A_HEIGHT; slot++) {
    sum += values[slot * WIDTH + cell.x] * v[columns[slot * WIDTH + cell.x]];
  }
  out[cell.x] = sum;
}

THREAD void trimmed_mean(Cells cell, In frames, Out out) {
  float v[8];
  for (int i = 0; i < 8; i++) v[i] = frames[i * PLANE + cell.at];
  for (int pass = 0; pass < 8; pass++) {
    for (int i = pass % 2; i < 7; i += 2) {
      const float low = fminf(v[i], v[i + 1]);
      v[i + 1] = fmaxf(v[i], v[i + 1]);
      v[i] = low;
    }
  }
  out[cell.at] = (v[2] + v[3] + v[4] + v[5]) / 4;
}

THREAD void top_three(Cells cell, In scores, Out out) {
  float best[3] = {LOWEST, LOWEST, LOWEST};
  for (int k = 0; k < A_WIDTH; k++) {
    const float score = scores[cell.x * A_WIDTH + k];
    if (score <= best[2]) continue;
    int place = 2;
    for (; place > 0 && best[place - 1] < score; place--) best[place] = best[place - 1];
    best[place] = score;
  }
  for (int place = 0; place < 3; place++) out[cell.x * 3 + place] = best[place];
}

THREAD void lattice_dye(Pillars site, In dye, In wind, Out out) {
  const auto [x, y, z, at] = site;
  const float incoming[] = {dye[at],
                            x > 0 ? dye[PLANE + at - 1] : dye[2 * PLANE + at],
                            x < WIDTH - 1 ? dye[2 * PLANE + at + 1] : dye[PLANE + at],
                            y > 0 ? dye[3 * PLANE + at - WIDTH] : dye[4 * PLANE + at],
                            y < HEIGHT - 1 ? dye[4 * PLANE + at + WIDTH] : dye[3 * PLANE + at]};
  const float drift[] = {0, wind[at], -wind[at], wind[PLANE + at], -wind[PLANE + at]};
  float amount = 0;
  for (int q = 0; q < 5; q++) amount += incoming[q];
  for (int q = 0; q < 5; q++) {
    const float settled = (q == 0 ? 1 / 3.f : 1 / 6.f) * amount * (1 + 3 * drift[q]);
    out[q * PLANE + at] = 0.2f * incoming[q] + 0.8f * settled;
  }
}

THREAD void lattice_collide(Rows site, In sites, Out out) {
  float f[9], density = 0, ux = 0, uy = 0;
  for (int q = 0; q < 9; q++) {
    f[q] = sites[site.at * 9 + q];
    density += f[q];
    ux += (q % 3 - 1) * f[q];
    uy += (q / 3 - 1) * f[q];
  }
  ux /= density;
  uy /= density;
  for (int q = 0; q < 9; q++) {
    const int cx = q % 3 - 1, cy = q / 3 - 1;
    const float weight = (cx == 0 ? 2 / 3.f : 1 / 6.f) * (cy == 0 ? 2 / 3.f : 1 / 6.f);
    const float cu = 3 * (cx * ux + cy * uy);
    const float equilibrium =
        weight * density * (1 + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
    out[site.at * 9 + q] = f[q] - (f[q] - equilibrium) / 0.8f;
  }
}

THREAD void enlarge(Cells cell, In a, Out out) {
  out[cell.at] = a[cell.y / 2 * A_WIDTH + cell.x / 2];
}

THREAD void seven_point(Cells cell, In u, Out out) {
  const auto [x, y, z, at] = cell;
  out[at] = padded(u, z, y, x - 1) + padded(u, z, y, x + 1) + padded(u, z, y - 1, x) +
            padded(u, z, y + 1, x) + padded(u, z - 1, y, x) + padded(u, z + 1, y, x) - 6 * u[at];
}

THREAD void nearest(Cells cell, In points, In centres, Out out) {
  int best = 0;
  float least = -LOWEST;
  for (int c = 0; c < B_HEIGHT; c++) {
    float distance = 0;
    for (int k = 0; k < A_WIDTH; k++) {
      const float d = points[cell.x * A_WIDTH + k] - centres[c * A_WIDTH + k];
      distance += d * d;
    }
    if (distance < least) {
      least = distance;
      best = c;
    }
  }
  out[cell.x] = best;
}

THREAD void cosine_similarity(Cells cell, In queries, In documents, Out out) {
  float ab = 0, aa = 0, bb = 0;
  for (int k = 0; k < A_WIDTH; k++) {
    const float a = queries[cell.y * A_WIDTH + k], b = documents[cell.x * A_WIDTH + k];
    ab += a * b;
    aa += a * a;
    bb += b * b;
  }
  out[cell.at] = ab / sqrtf(aa * bb);
}

THREAD void covariance(Cells cell, In samples, Out out) {
  const auto [x, y, z, at] = cell;
  float mean_x = 0, mean_y = 0, sum = 0;
  for (int n = 0; n < A_HEIGHT; n++) {
    mean_x += samples[n * WIDTH + x];
    mean_y += samples[n * WIDTH + y];
  }
  mean_x /= A_HEIGHT;
  mean_y /= A_HEIGHT;
  for (int n = 0; n < A_HEIGHT; n++) {
    sum += (samples[n * WIDTH + x] - mean_x) * (samples[n * WIDTH + y] - mean_y);
  }
  out[at] = sum / (A_HEIGHT - 1.f);
}

// The entry points, for KERNEL.

template <typename Function>
struct FirstParameter;
template <typename First, typename... Rest>
struct FirstParameter<void(First, Rest...)> {
  using Type = First;
};
using Threads = FirstParameter<decltype(KERNEL)>::Type;
constexpr int X = Threads::kX, Y = Threads::kY, Z = Threads::kZ;

#ifdef __CUDACC__

extern "C" __global__ void count_threads(int* extents) {
  extents[0] = X;
  extents[1] = Y;
  extents[2] = Z;
}

extern "C" __global__ void run(PARAMETERS) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = Z > 1 ? blockIdx.z : 0;
  if (x < X && y < Y) KERNEL({x, y, z, (z * Y + y) * X + x}, ARGUMENTS);
}

#else

__attribute__((noinline)) static void loops(PARAMETERS) {
  // The cores share out the rows, or the cells where there is only one row.
#pragma omp parallel for collapse(Y > 1 ? 2 : 3)
  for (int z = 0; z < Z; z++) {
    for (int y = 0; y < Y; y++) {
      for (int x = 0; x < X; x++) KERNEL({x, y, z, (z * Y + y) * X + x}, ARGUMENTS);
    }
  }
}

extern "C" void run(void* const* arrays) { loops(ARRAYS); }

#endif

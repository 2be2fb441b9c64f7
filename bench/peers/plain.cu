// The workloads in plain CUDA, one thread a cell. nvidia.py compiles this for each, with the
// output's WIDTH and HEIGHT and the constant N defined.

using In = const float* __restrict__;
using Out = float* __restrict__;

#define THIS_CELL                                        \
  const int x = blockIdx.x * blockDim.x + threadIdx.x;   \
  const int y = blockIdx.y * blockDim.y + threadIdx.y;   \
  if (x >= WIDTH || y >= HEIGHT) return;                 \
  const int at = y * WIDTH + x

extern "C" __global__ void saxpy(In a, In b, Out out) {
  THIS_CELL;
  out[at] = 2.5f * a[at] + b[at];
}

extern "C" __global__ void transpose(In a, Out out) {
  THIS_CELL;
  out[at] = a[x * HEIGHT + y];
}

extern "C" __global__ void jacobi(In u, In source, Out out) {
  THIS_CELL;
  if (x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1) {
    out[at] = u[at];
  } else {
    out[at] = 0.25f * (u[at - 1] + u[at + 1] + u[at - WIDTH] + u[at + WIDTH] + source[at]);
  }
}

extern "C" __global__ void convolve(In image, In weights, Out out) {
  THIS_CELL;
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

extern "C" __global__ void matvec(In a, In v, Out out) {
  THIS_CELL;
  float sum = 0;
  for (int i = 0; i < N; i++) sum += a[x * N + i] * v[i];
  out[at] = sum;
}

extern "C" __global__ void matmul(In a, In b, Out out) {
  THIS_CELL;
  float sum = 0;
  for (int i = 0; i < N; i++) sum += a[y * N + i] * b[i * WIDTH + x];
  out[at] = sum;
}

extern "C" __global__ void nbody(In bodies, Out out) {
  THIS_CELL;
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

extern "C" __global__ void mandelbrot(Out out) {
  THIS_CELL;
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

__device__ float normal_cdf(float d) {
  return 1 / (1 + expf(-1.5976f * d - 0.070566f * d * d * d));
}

extern "C" __global__ void option_price(In spots, In terms, Out out) {
  THIS_CELL;
  const float spot = 50 + 100 * spots[at];
  const float years = 0.25f + 2 * terms[at];
  const float spread = 0.3f * sqrtf(years);
  const float d = (logf(spot / 100) + 0.065f * years) / spread;
  out[at] = spot * normal_cdf(d) - 100 * expf(-0.02f * years) * normal_cdf(d - spread);
}

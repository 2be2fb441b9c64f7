#include "lambdas.hpp"

#include <cellwise/traced_kernel.hpp>

namespace cellwise::bench {
namespace {

using Line = In<float, 1>;
using Grid = In<float, 2>;

Float saxpy(const Cell& cell, Line a, Line b) { return 2.5F * a(cell.x) + b(cell.x); }

Float transpose(const Cell& cell, Grid a) { return a(cell.x, cell.y); }

Float jacobi(const Cell& cell, Grid u, Grid source) {
  const Int& x = cell.x;
  const Int& y = cell.y;
  if_(x == 0 || y == 0 || x == cell.size.x - 1 || y == cell.size.y - 1, [&] { return_(u(y, x)); });
  return 0.25F * (u(y, x - 1) + u(y, x + 1) + u(y - 1, x) + u(y + 1, x) + source(y, x));
}

Float convolve(const Cell& cell, In<float, 2, Boundary::Clamp> image, Grid weights) {
  Float sum = 0;
  for (const Int j : range(7)) {
    for (const Int i : range(7)) sum += image(cell.y + j - 3, cell.x + i - 3) * weights(j, i);
  }
  return sum;
}

Float matvec(const Cell& cell, Grid a, Line v) {
  Float sum = 0;
  for (const Int i : range(a.extent(1))) sum += a(cell.x, i) * v(i);
  return sum;
}

Float matmul(const Cell& cell, Grid a, Grid b) {
  Float sum = 0;
  for (const Int i : range(a.extent(1))) sum += a(cell.y, i) * b(i, cell.x);
  return sum;
}

Float3 nbody(const Cell& cell, Grid bodies) {
  const auto place = [&](const Int& i) { return Float3{bodies(i, 0), bodies(i, 1), bodies(i, 2)}; };
  Float3 sum;
  for (const Int i : range(bodies.extent(0))) {
    const Float3 offset = place(i) - place(cell.x);
    const Float inverse = 1 / sqrt(dot(offset, offset) + 0.01F);
    sum += offset * (bodies(i, 3) * inverse * inverse * inverse);
  }
  return sum;
}

Float mandelbrot(const Cell& cell) {
  const Float cr = Float(cell.x) / cell.size.x * 3 - 2;
  const Float ci = Float(cell.y) / cell.size.y * 3 - 1.5F;
  Float zr = 0;
  Float zi = 0;
  Int steps = 0;
  for (const Int i : range(256)) {
    if_(zr * zr + zi * zi > 4, [] { break_(); });
    const Float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
    ++steps;
  }
  return steps;
}

Float normal_cdf(const Float& d) { return 1 / (1 + exp(-1.5976F * d - 0.070566F * d * d * d)); }

Float option_price(const Cell& cell, Line spots, Line terms) {
  const Float spot = 50 + 100 * spots(cell.x);
  const Float years = 0.25F + 2 * terms(cell.x);
  const Float spread = 0.3F * sqrt(years);
  const Float d = (log(spot / 100) + 0.065F * years) / spread;
  return spot * normal_cdf(d) - 100 * exp(-0.02F * years) * normal_cdf(d - spread);
}

}  // namespace

AnyKernel lambda_for(const std::string& workload, const Shape& grid, const Device& device,
                     const Options& options) {
  const auto traced = [&](auto function) -> AnyKernel {
    return kernel(workload, function, options).over(grid).on(device);
  };
  if (workload == "saxpy") return traced(saxpy);
  if (workload == "transpose") return traced(transpose);
  if (workload == "jacobi") return traced(jacobi);
  if (workload == "convolve") return traced(convolve);
  if (workload == "matvec") return traced(matvec);
  if (workload == "matmul") return traced(matmul);
  if (workload == "nbody") return traced(nbody);
  if (workload == "mandelbrot") return traced(mandelbrot);
  if (workload == "option-price") return traced(option_price);
  throw ArgumentError("there is no lambda for " + workload);
}

}  // namespace cellwise::bench

// Conjugate gradients on a sparse matrix in CSR form: Poisson's equation on a square.
// Shows doubles, and a solver whose numbers stay on the device. Usage: conjugate [SIDE]

#include <cellwise/cellwise.hpp>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace cw = cellwise;
using Vector = cw::Array<double>;
using Indices = cw::Array<int>;

namespace {

struct Matrix {
  /// Where each row begins in the other two, and then where the last ends.
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
};

Matrix laplacian(int side) {
  Matrix matrix;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      for (const auto& [dy, dx] : {std::pair(-1, 0), {0, -1}, {0, 0}, {0, 1}, {1, 0}}) {
        if (std::min(x + dx, y + dy) < 0 || std::max(x + dx, y + dy) == side) continue;
        matrix.columns.push_back((y + dy) * side + x + dx);
        matrix.values.push_back(dx == 0 && dy == 0 ? 4 : -1);
      }
      matrix.starts.push_back(static_cast<int>(matrix.columns.size()));
    }
  }
  return matrix;
}

/// |b - Ax| / |b| for a `b` of ones, computed without Cellwise.
double true_residual(const Matrix& a, const std::vector<double>& x) {
  double squares = 0;
  for (std::size_t row = 0; row < x.size(); ++row) {
    double missing = 1;
    for (int k = a.starts[row]; k < a.starts[row + 1]; ++k)
      missing -= a.values[k] * x[a.columns[k]];
    squares += missing * missing;
  }
  return std::sqrt(squares / static_cast<double>(x.size()));
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr double kTolerance = 1e-10;
  const int side = argc > 1 ? std::stoi(argv[1]) : 100;
  using Reals = cw::In<double>;

  // The best schedule depends on the rows' lengths, which only a run can show.
  const auto multiply =
      cw::kernel("multiply",
                 [](cw::Cell cell, Reals x, cw::In<int> starts, cw::In<int> columns, Reals values) {
                   cw::Double sum = 0;
                   for (cw::Int k : cw::range(starts[cell.x], starts[cell.x + 1]))
                     sum += values[k] * x[columns[k]];
                   return sum;
                 },
                 {.tune = true});
  const auto product =
      cw::kernel("product", [](cw::Cell cell, Reals a, Reals b) { return a[cell.x] * b[cell.x]; });
  // The last arguments are sums: arrays of one element, which serve as numbers with no wait.
  const auto descend = cw::kernel("descend", [](cw::Cell cell, Reals residual, Reals image,
                                                cw::Double squares, cw::Double curvature) {
    return residual[cell.x] - squares / curvature * image[cell.x];
  });
  const auto turn =
      cw::kernel("turn", [](cw::Cell cell, Reals x, Reals direction, Reals residual,
                            cw::Double squares, cw::Double curvature, cw::Double left) {
        return std::tuple(x[cell.x] + squares / curvature * direction[cell.x],
                          residual[cell.x] + left / squares * direction[cell.x]);
      });

  const cw::Device best = cw::Device::open();
  const cw::Device device = best.info().has_64_bits ? best : cw::Device::open("cpu");
  const Matrix matrix = laplacian(side);
  const Indices starts = device.upload(matrix.starts);
  const Indices columns = device.upload(matrix.columns);
  const Vector values = device.upload(matrix.values);
  const auto dot = [&](const Vector& a, const Vector& b) { return cw::sum(product(a, b)); };
  const auto iterate = cw::pipeline(
      [&](const Vector& x, const Vector& residual, const Vector& direction, const Vector& squares) {
        const Vector image = multiply(direction, starts, columns, values);
        const Vector curvature = dot(direction, image);
        const Vector less = descend(residual, image, squares, curvature);
        const Vector left = dot(less, less);
        const auto [nearer, onward] = turn(x, direction, less, squares, curvature, left);
        return std::tuple(nearer, less, onward, left);
      });

  const Vector b = device.upload(std::vector(static_cast<std::size_t>(side) * side, 1.0));
  const auto start = std::tuple(device.zeros<double>(b.shape()), b, b, dot(b, b));
  const auto solve = [&] {
    return cw::repeat_until(20 * side, start, [&](const auto& state) {
      const auto next = std::apply(iterate, state);
      return std::pair(next, cw::Below{std::get<3>(next), std::pow(kTolerance / 2 * side, 2)});
    });
  };
  const auto [solved, rounds] = solve();
  // By now the kernels are compiled.
  const double milliseconds = device.time(solve);

  const double residual = true_residual(matrix, std::get<0>(solved).read());
  std::printf("%d unknowns: a true residual of %.1e after %d iterations, in %.1f ms\n", side * side,
              residual, rounds.read()[0], milliseconds);
  return residual < kTolerance ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "conjugate: %s\n", error.what());
  return 1;
}

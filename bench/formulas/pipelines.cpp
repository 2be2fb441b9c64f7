#include "formulas/terms.hpp"

namespace cellwise::bench {
namespace {

constexpr int kChainLength = 8;
constexpr int kHeatSteps = 100;

/// The cells within some reach of a centre, which is at (0, 0).
class Patch {
 public:
  Patch(int reach, const auto& cell) : reach_(reach) {
    values_.reserve((2 * reach + 1) * (2 * reach + 1));
    for (int j = -reach; j <= reach; ++j) {
      for (int i = -reach; i <= reach; ++i) values_.push_back(cell(j, i));
    }
  }

  double operator()(int j, int i) const {
    if (std::abs(j) > reach_ || std::abs(i) > reach_) return 0;
    return values_[(j + reach_) * (2 * reach_ + 1) + i + reach_];
  }

 private:
  int reach_;
  std::vector<double> values_;
};

/// A step's result around the cell, with zeros outside the grid.
Patch patch_around(const Query& q, int reach, const auto& cell) {
  return {reach, [&](int j, int i) {
            const int y = q.y + j;
            const int x = q.x + i;
            return y >= 0 && x >= 0 && y < q.height && x < q.width ? cell(j, i) : 0;
          }};
}

Patch input_around(const Query& q, int reach) {
  return patch_around(q, reach, [&](int j, int i) { return q.a(q.y + j, q.x + i); });
}

Expected harris(const Query& q) {
  const Patch a = input_around(q, 2);
  const Patch dx = patch_around(q, 1, [&](int j, int i) {
    const auto column = [&](int x) { return a(j - 1, x) + 2 * a(j, x) + a(j + 1, x); };
    return (column(i + 1) - column(i - 1)) / 12;
  });
  const Patch dy = patch_around(q, 1, [&](int j, int i) {
    const auto row = [&](int y) { return a(y, i - 1) + 2 * a(y, i) + a(y, i + 1); };
    return (row(j + 1) - row(j - 1)) / 12;
  });
  const auto box = [](const Patch& u, const Patch& v) {
    return sum_of(9, [&](int k) { return u(k / 3 - 1, k % 3 - 1) * v(k / 3 - 1, k % 3 - 1); })
        .value;
  };
  const double xx = box(dx, dx);
  const double yy = box(dy, dy);
  const double xy = box(dx, dy);
  return roughly(xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy), xx + yy);
}

Expected stencil_chain(const Query& q) {
  Patch a = input_around(q, kChainLength);
  for (int reach = kChainLength - 1; reach >= 0; --reach) {
    a = patch_around(q, reach, [&](int j, int i) {
      return mean_of(9, [&](int k) { return (k + 1) / 5.0 * a(j + k / 3 - 1, i + k % 3 - 1); });
    });
  }
  return roughly(a(0, 0), 1);
}

Expected separable_blur(const Query& q) {
  return sum_of(81, [&](int k) {
    return q.b(k / 9) * q.b(k % 9) * q.a.padded(0, q.y + k / 9 - 4, q.x + k % 9 - 4);
  });
}

/// Heat flow is linear, so a cell is a weighted sum of those at the start. Cold walls act as
/// mirrors that change the sign.
Expected heat(const Query& q) {
  static const Patch spread = [] {
    Patch u(0, [](int, int) { return 1; });
    for (int step = 1; step <= kHeatSteps; ++step) {
      u = Patch(step, [&](int j, int i) {
        return 0.2 * (u(j, i) + u(j, i - 1) + u(j, i + 1) + u(j - 1, i) + u(j + 1, i));
      });
    }
    return u;
  }();
  // Less than 1e-9 of the heat gets further.
  constexpr int kReach = 42;
  const auto mirrored = [](int at, int extent) {
    if (at < 0) return std::pair(-2 - at, -1);
    return at < extent ? std::pair(at, 1) : std::pair(2 * extent - at, -1);
  };
  double sum = 0;
  for (int j = -kReach; j <= kReach; ++j) {
    const auto [y, y_sign] = mirrored(q.y + j, q.height);
    for (int i = -kReach; i <= kReach; ++i) {
      const auto [x, x_sign] = mirrored(q.x + i, q.width);
      sum += spread(j, i) * y_sign * x_sign * q.a.padded(0, y, x);
    }
  }
  return roughly(sum, 1, kHeatSteps);
}

}  // namespace

Formulas pipeline_formulas() {
  return {
      {"harris", {.evaluate = harris, .rounds = 400, .margin = 1}},
      {"stencil-chain", {.evaluate = stencil_chain, .rounds = 15000, .margin = kChainLength - 1}},
      {"separable-blur", {separable_blur, 300}},
      {"heat", {heat, 20000}},
  };
}

}  // namespace cellwise::bench

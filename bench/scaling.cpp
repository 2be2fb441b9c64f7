// How compile time grows with a kernel's length. Usage: cellwise-scaling DEVICE [PIECES [KIND]]

#include <fmt/core.h>

#include <cellwise/cellwise.hpp>
#include <cstdlib>

#include "support/timing.hpp"

namespace cw = cellwise;

namespace {

/// A kernel is `before`, then many copies of `piece` with `{0}` counting them, then `after`.
struct Kind {
  std::string_view name;
  std::string_view piece;
  std::string_view before{};
  std::string_view after{};
};

constexpr Kind kKinds[] = {
    {"arithmetic", "s = s * v + {0}.5;"},
    {"integers", "h = (Math.imul(h, 31) + {0}) ^ (h >>> 3);"},
    {"reads", "s += a[x + {0}] * {0}.5;"},
    {"functions", "s = Math.exp(s * v - {0});"},
    {"variables", "let u{0} = s; if (v > {0}) u{0} = v; s += u{0} * v;"},
    {"branches", "if (s > {0}.5) {{ s = Math.exp(s - v); }} else {{ s += a[x + {0}]; }}"},
    {"returns", "if (s > {0}.5) return s * v; s += v;"},
    {"cases", "case {0}: s = s * v + {0}.5; break;", "switch (x) {", "}"},
    {"loops", "for (let i = 0; i < n; i++) s += a[i] * (v + {0});"},
    {"long loop", "s = s * v + a[i + {0}];", "for (let i = 0; i < n; i++) {", "}"},
    {"breaks", "s += v + 1; if (s > {0}.5) break;", "while (s < n) {", "}"},
    {"helpers", "s = step(s, v + {0});"},
    {"table", "{0}.5,", "const table = [", "]; s = table[x];"},
};

cw::AnyKernel written(const Kind& kind, int pieces) {
  std::string body;
  for (int i = 0; i < pieces; ++i) body += fmt::format(fmt::runtime(kind.piece), i) + "\n";
  return cw::js_kernel(fmt::format(R"(
      function step(p, q) {{ if (p < q) return p + q; return p * q; }}
      function kernel(a, n) {{
        const x = this.thread.x, v = a[x];
        let s = v, h = x;
        {}{}{}
        return s + h;
      }})",
                                   kind.before, body, kind.after));
}

cw::AnyKernel traced(int pieces) {
  return cw::kernel([&](cw::Cell cell, cw::In<float> a, cw::Int n) {
    cw::Float s = a(cell.x);
    for (int i = 0; i < pieces; ++i) {
      for (cw::Int k : cw::range(n)) cw::if_(s < i, [&] { s += a(k); });
    }
    return s;
  });
}

void measure(std::string_view name, const cw::Device& device, int pieces,
             const std::function<cw::AnyKernel(int)>& make) {
  const std::array<cw::Argument, 2> arguments{device.zeros(1 << 16), 20};
  const auto first_call = [&](int length) {
    return cw::tools::milliseconds([&] { make(length).over(64).call(arguments).front().wait(); });
  };
  first_call(1);
  const double short_ms = first_call(pieces);
  const double long_ms = first_call(10 * pieces);
  fmt::print("{:<12}{:10.1f}{:10.1f}{:8.1f}\n", name, short_ms, long_ms, long_ms / short_ms);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw cw::ArgumentError("usage: cellwise-scaling DEVICE [PIECES [KIND]]");
  setenv("CELLWISE_CACHE_DIR", "", 1);
  const cw::Device device = cw::Device::open(argv[1]);
  const int pieces = argc > 2 ? std::stoi(argv[2]) : 100;
  const auto is_wanted = [&](std::string_view name) { return argc < 4 || name == argv[3]; };

  fmt::print("{:<12}{:10}{:10}{:>8}\n", "ms for", pieces, 10 * pieces, "ratio");
  for (const Kind& kind : kKinds) {
    if (!is_wanted(kind.name)) continue;
    measure(kind.name, device, pieces, [&](int length) { return written(kind, length); });
  }
  if (is_wanted("lambda")) measure("lambda", device, pieces, traced);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}

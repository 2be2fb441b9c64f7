#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report.hpp"

namespace cellwise::bench {
namespace {

constexpr int kWidth = 780;
constexpr int kPlotLeft = 170;
constexpr int kPlotRight = 720;
constexpr int kRowHeight = 22;

struct Bar {
  std::string label;
  double ratio = 1;
};

std::vector<Bar> bars_of(const Table& table) {
  std::vector<Bar> bars;
  for (const Row& row : table.rows) {
    if (row.ratio && !row.variant) bars.push_back({row.name, *row.ratio});
  }
  if (const auto summary = table.summary()) {
    bars.push_back({"geometric mean", summary->geometric_mean});
  }
  return bars;
}

std::string title_of(const Table& table) {
  std::string peers;
  for (const Row& row : table.rows) {
    for (const PeerAnswer& answer : row.peers) {
      if (!answer.sets_ratio || peers.find(answer.peer) != std::string::npos) continue;
      peers =
          peers.empty() ? answer.peer : fmt::format("the faster of {} and {}", peers, answer.peer);
    }
  }
  return fmt::format("{}, {} on {}: speed relative to {}", table.set, table.device.name,
                     table.device.model, peers);
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) result += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  return result;
}

class Chart {
 public:
  /// The axis runs between these powers of two.
  Chart(int least, int most) : least_(least), most_(most) {}

  void add_panel(const std::string& title, const std::vector<Bar>& bars) {
    text(12, y_ += 26, "font-weight='bold'", title);
    y_ += 10;
    const int bottom = y_ + kRowHeight * static_cast<int>(bars.size());
    for (int power = least_; power <= most_; ++power) {
      const double x = x_of(std::exp2(power));
      rectangle(x - 0.5, y_, 1, bottom - y_, power == 0 ? "#444" : "#ddd");
      text(x, bottom + 15, "text-anchor='middle' fill='#666'",
           fmt::format("{:g}×", std::exp2(power)));
    }
    for (const Bar& bar : bars) add_bar(bar);
    y_ += 24;
  }

  std::string svg() const {
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
        "font-size='13'>\n<rect width='100%' height='100%' fill='#fff'/>\n{}</svg>\n",
        kWidth, y_, body_);
  }

 private:
  double x_of(double ratio) const {
    return kPlotLeft + (kPlotRight - kPlotLeft) * (std::log2(ratio) - least_) / (most_ - least_);
  }

  void add_bar(const Bar& bar) {
    const double left = x_of(std::min(bar.ratio, 1.0));
    const double right = x_of(std::max(bar.ratio, 1.0));
    text(kPlotLeft - 16, y_ + 15, "text-anchor='end'", bar.label);
    rectangle(left, y_ + 4, right - left, kRowHeight - 8, bar.ratio < 1 ? "#d9822b" : "#2b7bba");
    text(right + 6, y_ + 15, "", fmt::format("{:.2f}", bar.ratio));
    y_ += kRowHeight;
  }

  void text(double x, int y, std::string_view style, std::string_view words) {
    body_ += fmt::format("<text x='{:.1f}' y='{}' {}>{}</text>\n", x, y, style, escaped(words));
  }

  void rectangle(double x, int y, double width, int height, std::string_view fill) {
    body_ += fmt::format("<rect x='{:.1f}' y='{}' width='{:.1f}' height='{}' fill='{}'/>\n", x, y,
                         width, height, fill);
  }

  int least_;
  int most_;
  int y_ = 0;
  std::string body_;
};

}  // namespace

std::string to_svg(const std::vector<Table>& tables) {
  double least = 0.5;
  double most = 2;
  for (const Table& table : tables) {
    for (const Bar& bar : bars_of(table)) {
      least = std::min(least, bar.ratio);
      most = std::max(most, bar.ratio);
    }
  }
  Chart chart(static_cast<int>(std::floor(std::log2(least))),
              static_cast<int>(std::ceil(std::log2(most))));
  for (const Table& table : tables) {
    if (const auto bars = bars_of(table); !bars.empty()) chart.add_panel(title_of(table), bars);
  }
  return chart.svg();
}

}  // namespace cellwise::bench

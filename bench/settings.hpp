#pragma once

#include <cellwise/kernel.hpp>
#include <string>
#include <vector>

namespace cellwise::bench {

/// The command line. docs/benchmark.md describes it.
struct Settings {
  std::vector<std::string> names;
  std::vector<std::string> devices = {"fastest"};
  /// Empty for all.
  std::vector<std::string> peers;
  std::string folder = "bench";
  std::string python = "python3";
  std::string json_file;
  std::string chart_file;
  double limit_seconds = 60;
  bool variants = false;
  bool small = false;
  bool quick = false;
  bool against_tuner = false;
  bool no_peers = false;
  bool no_check = false;
  bool no_timing = false;
  Options options;
};

}  // namespace cellwise::bench

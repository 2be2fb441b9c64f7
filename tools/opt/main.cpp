// cellwise-opt: parses IR, runs passes, and prints the result. docs/compiler-tools.md is its
// manual.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "passes/pass.hpp"

namespace {

using namespace cellwise;

constexpr int kRefused = 1;
constexpr int kWrongUsage = 2;

std::string transformed(const std::vector<std::string>& names, bool may_simplify) {
  // A wrong name is reported without waiting for the input.
  for (const std::string& name : names) passes::find_pass(name);
  const std::string input(std::istreambuf_iterator<char>(std::cin), {});
  passes::PassRunner runner(passes::parse_unit(input, "<stdin>"));
  for (const std::string& name : names) runner.run(name, may_simplify);
  return print(runner.unit);
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names;
  bool lists = false;
  bool is_raw = false;
  CLI::App app("Reads Cellwise's IR from the standard input, runs passes, and prints the IR.",
               "cellwise-opt");
  app.add_option("passes", names, "The passes to run, in order");
  app.add_flag("--list", lists, "Print the name of each pass");
  app.add_flag("--no-simplify", is_raw, "Leave out the clean-up that follows most passes");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& answer) {
    return app.exit(answer) == 0 ? 0 : kWrongUsage;
  }
  if (lists) {
    for (const passes::Pass& pass : passes::all_passes()) fmt::print("{}\n", pass.name);
  } else {
    fmt::print("{}", transformed(names, !is_raw));
  }
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write the output");
  return 0;
} catch (const ir::MalformedError& error) {
  std::fprintf(stderr, "cellwise-opt: %s\n", error.reason.c_str());
  return kRefused;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cellwise-opt: %s\n", error.what());
  return kRefused;
}

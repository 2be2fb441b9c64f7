// The IR's text. What parses must print as a text that parses to the same. If an input begins with
// a comment, the passes that it names then run, and may refuse the unit but not crash.

#include <cstdlib>
#include <optional>
#include <sstream>

#include "passes/pass.hpp"

namespace cw = cellwise;

namespace {

std::optional<cw::passes::Unit> parsed(const std::string& text) {
  try {
    return cw::passes::parse_unit(text, "<input>");
  } catch (const cw::UserError&) {
    return std::nullopt;
  } catch (const cw::ir::MalformedError&) {
    return std::nullopt;
  }
}

void run_named_passes(const cw::passes::Unit& unit, const std::string& comment) {
  cw::passes::PassRunner runner(unit);
  std::istringstream words(comment);
  try {
    for (std::string name; words >> name;) runner.run(name);
  } catch (const cw::UserError&) {
    return;
  } catch (const cw::DeviceError&) {
    return;
  } catch (const cw::ir::MalformedError& error) {
    // A wrong order is the input's mistake. A malformed result is the pass's.
    if (error.reason.find(" left '") != std::string::npos) throw;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  const std::optional<cw::passes::Unit> unit = parsed(text);
  if (!unit) return 0;
  const std::string printed = print(*unit);
  if (print(cw::passes::parse_unit(printed, "<printed>")) != printed) std::abort();
  if (text.starts_with("//")) run_named_passes(*unit, text.substr(2, text.find('\n') - 2));
  return 0;
}

#include "frontend/js/lower/arguments.hpp"

#include <fmt/core.h>

namespace cellwise::js {

void require_arguments(std::size_t least, Arguments arguments, const Node& call) {
  if (arguments.size() >= least) return;
  refuse(call.span, fmt::format("{} needs {} argument{}, and is given {}", quote(call[0].span),
                                least, least == 1 ? "" : "s", arguments.size()));
}

}  // namespace cellwise::js

// The checks and messages that the Python front end shares with the others.

#include "frontend/common/diagnostics.hpp"

#include "frontend/common/copy_check.hpp"
#include "module.hpp"

namespace cellwise::python {
namespace {

/// The message of `frontend::refuse`, for the bytes from `begin` to `end` of one line.
std::string annotate(std::string file, std::string text, int line, std::size_t begin,
                     std::size_t end, std::string_view problem, std::string_view fix) {
  const frontend::Source source{std::move(file), std::move(text)};
  frontend::Span span = frontend::Locator(source).span(begin, end);
  span.line = line;
  try {
    frontend::refuse(span, problem, fix);
  } catch (const CompileError& error) {
    return error.what();
  }
}

/// Places are numbers of the caller's, which stand in for spans.
void define_copy_check(nb::module_& module) {
  using frontend::CopyCheck;
  nb::class_<CopyCheck>(module, "CopyCheck")
      .def(nb::init<>())
      .def("allocate", &CopyCheck::allocate)
      .def("read", &CopyCheck::read)
      .def("write",
           [](CopyCheck& self, int array, int place) { self.write(array, {.line = place}); })
      .def("copy", [](CopyCheck& self, int from, int to,
                      int place) { self.copy(from, to, {.line = place}); })
      .def("enter_loop", &CopyCheck::enter_loop)
      .def("leave_loop", &CopyCheck::leave_loop)
      .def("find_hazard", [](CopyCheck& self) -> std::optional<std::pair<int, int>> {
        const auto hazards = self.find_hazards();
        if (hazards.empty()) return std::nullopt;
        return std::pair(hazards.begin()->second.write.line, hazards.begin()->second.copy.line);
      });
}

}  // namespace

void define_diagnostics(nb::module_& module) {
  define_copy_check(module);
  module.def("annotate", annotate);
  module.def("suggest", frontend::suggest);
}

}  // namespace cellwise::python

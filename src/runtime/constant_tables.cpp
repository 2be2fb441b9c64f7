#include "runtime/constant_tables.hpp"

#include <utility>

namespace cellwise::runtime {

ConstantTables::Contents ConstantTables::of(const ir::Declarations& program) {
  Contents contents;
  for (const ir::Parameter& parameter : program.parameters) {
    if (parameter.table.empty()) continue;
    contents.storages.push_back(parameter.element.storage);
    contents.words.push_back(parameter.table);
  }
  return contents;
}

ConstantTables::ConstantTables(Contents contents, backends::Backend& backend)
    : contents_(std::move(contents)) {
  for (std::size_t i = 0; i < contents_.words.size(); ++i) {
    const auto bytes = std::as_bytes(std::span(contents_.words[i]));
    backends::Buffer& buffer =
        *buffers_.emplace_back(backend.allocate((bytes.size() + 15) / 16 * 16));
    backend.upload_numbers(buffer, bytes, contents_.storages[i]);
  }
}

}  // namespace cellwise::runtime

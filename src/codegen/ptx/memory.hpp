#pragma once

#include <string_view>

#include "codegen/ptx/writer.hpp"

namespace cellwise::codegen::ptx {

/// So many successive numbers in memory, aligned to their whole size or to 16 bytes.
struct Access {
  /// `global`, `shared` or `local`.
  std::string_view space;
  Register base;
  std::int64_t offset = 0;
  Storage storage = Storage::Int32;
  int lanes = 1;
  /// Empty for none.
  Register mask{};
  bool is_unchanging = false;
};

Registers write_load(Writer& out, const Access& access);
void write_store(Writer& out, const Access& access, const Registers& lanes);
/// Starts to copy 16 bytes from global to shared memory, or zeros where the source is masked off.
void write_copy(Writer& out, const Access& to, const Access& from);

void write_atomic(Writer& out, const Access& access, ir::Op update, ir::Type type,
                  const Register& value);
Register write_compare_exchange(Writer& out, const Access& access, const Register& expected,
                                const Register& value);

/// Rounds two floats, and puts the first in the low half of a word.
Register pack_halves(Writer& out, Storage storage, const Register& low, const Register& high);

}  // namespace cellwise::codegen::ptx

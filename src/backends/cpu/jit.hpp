#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cpu/processor.hpp"

namespace cellwise::backends {

std::string llvm_version();

/// With Least, compile time is linear in the program's length, but the code is slower. Much leaves
/// out only the rotation of loops, whose time is quadratic in their number.
enum class Effort : std::uint8_t { Least, Much, Full };

/// Compiles the LLVM assembly of one function to an object file. A warning from LLVM becomes a
/// DeviceError.
std::vector<std::byte> compile_object(std::string_view assembly, const Processor& processor,
                                      Effort effort);

/// An object file, linked into this process for as long as this lives.
class LinkedObject {
 public:
  /// Throws a DeviceError if the bytes are not an object file that defines `entry`.
  LinkedObject(std::span<const std::byte> object, const char* entry);

  void* entry() const { return entry_; }

 private:
  std::shared_ptr<void> jit_;
  void* entry_ = nullptr;
};

}  // namespace cellwise::backends

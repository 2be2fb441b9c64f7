#pragma once

#include <string>

#include "system/system.hpp"

namespace cellwise::backends {

/// A library that is loaded at run time, and stays. Whatever is missing is a DeviceError.
class SharedLibrary {
 public:
  /// The environment's `variable` may name another file. `remedy` says how to install the library.
  SharedLibrary(system::Library library, const char* variable, const char* remedy);

  template <typename Function>
  void bind(const std::string& name, Function& function) const {
    function = reinterpret_cast<Function>(require(system::find_symbol(handle_, name.c_str())));
  }

  bool has(const char* name) const { return system::find_symbol(handle_, name) != nullptr; }

  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  void* require(void* found) const;

  const char* variable_;
  const char* remedy_;
  void* handle_;
};

}  // namespace cellwise::backends

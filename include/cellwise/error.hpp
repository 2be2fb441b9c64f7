#pragma once

#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace cellwise {

/// The base of everything that Cellwise throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in the caller's program or data. The device stays usable.
class UserError : public Error {
 public:
  using Error::Error;
};

/// A kernel that is refused: a syntax error, a misuse of tracing, an unsupported construct.
class CompileError : public UserError {
 public:
  using UserError::UserError;
};

/// A wrong argument, size, option or file.
class ArgumentError : public UserError {
 public:
  using UserError::UserError;
};

/// A fault found while a kernel ran. Reading its result, or one computed from it, throws this.
class KernelFault : public UserError {
 public:
  using UserError::UserError;
};

/// A device that is missing, out of memory, lost, or unable to do what was asked of it.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A call that `Options::stop` has ended. It has changed no array, and the device stays usable.
class Cancelled : public Error {
 public:
  Cancelled() : Error("the kernel was cancelled") {}
};

/// A bug in Cellwise.
class InternalError : public Error {
 public:
  explicit InternalError(const std::string& what)
      : Error("internal error in Cellwise (please report it): " + what) {}
};

}  // namespace cellwise
#pragma GCC visibility pop

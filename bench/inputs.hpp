#pragma once

#include <span>

#include "case.hpp"

namespace cellwise::bench {

/// Numbers of four bytes, in memory that child processes can open as a file.
class SharedNumbers {
 public:
  explicit SharedNumbers(std::size_t count);
  SharedNumbers(const SharedNumbers&) = delete;
  ~SharedNumbers();

  template <typename T>
  std::span<T> as() const {
    return {static_cast<T*>(memory_), count_};
  }
  std::string file() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  std::size_t count_;
  int descriptor_;
  void* memory_ = nullptr;
};

/// The arguments of some cases. All floats at one position are the start of one random stream,
/// which is made once, as long as its longest user needs.
class Inputs {
 public:
  explicit Inputs(const std::vector<Case>& cases);

  /// The argument is the start of these.
  const SharedNumbers& behind(const Case& subject, std::size_t position) const;

  /// `T` is `int` for indices.
  template <typename T = float>
  std::span<const T> of(const Case& subject, std::size_t position) const {
    return behind(subject, position).as<const T>().first(subject.arguments.at(position).count());
  }

 private:
  /// By the name of the case, which is empty for the streams, and the position.
  std::map<std::pair<std::string, std::size_t>, SharedNumbers> arrays_;
};

}  // namespace cellwise::bench

#pragma once

// What a pipeline's function did. While it runs, arrays are placeholders without memory, and each
// has a slot, which holds the real array during a replay.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cellwise/kernel.hpp"
#include "cellwise/pipeline.hpp"

namespace cellwise::runtime {

using detail::Arrays;
using Action = AnyPipeline::Function;

/// An array but for its contents.
struct Layout {
  Shape shape;
  Element element;

  friend bool operator==(const Layout&, const Layout&) = default;
};

struct Operand {
  Argument argument;
  /// -1 for a number, or for an array that existed before.
  int slot = -1;
};

struct Step;

/// A whole function, or one round of a loop.
struct Recording {
  std::vector<int> parameters;
  std::vector<Step> steps;
  std::vector<Operand> results;
};

struct Step {
  std::string name;
  std::vector<Operand> operands;
  std::vector<int> results;
  /// Those that no later step needs.
  std::vector<int> last_uses;

  // A step is a call of a kernel over its whole grid, which may be fused,
  std::optional<AnyKernel> kernel;
  // or some other launch,
  Action action;
  // or a loop over its operands. Where it has a bound, the round's last result is tested.
  std::unique_ptr<Recording> round;
  int rounds = 0;
  std::optional<double> bound;
};

/// Takes the calls that its thread makes while it lives.
class Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// Null outside a pipeline's function.
  static Recorder* active();

  Recording record(const Action& function, std::span<const Argument> arguments);
  /// Appends a step, and gives placeholders for its results.
  Arrays add(Step step, std::span<const Argument> arguments, const Device& device,
             std::span<const Layout> results);
  int slots() const { return slots_; }

 private:
  Operand operand(const Argument& argument) const;
  AnyArray placeholder(const Device& device, const Layout& layout, std::vector<int>& slots);

  Recording* current_ = nullptr;
  std::map<std::shared_ptr<Memory>, int> visible_;
  int slots_ = 0;
};

/// Calls `visit` for each slot that a step reads, in its rounds too.
void for_each_use(const Step& step, const std::function<void(int)>& visit);

/// Joins each kernel to the one step that reads its result, where that pays.
void fuse_steps(Recording& recording);

}  // namespace cellwise::runtime

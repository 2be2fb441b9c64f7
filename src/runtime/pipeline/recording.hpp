#pragma once

// What a pipeline's function did. While it runs, arrays are placeholders without memory, and each
// has a slot, which holds the real array during a replay.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cellwise/kernel.hpp"
#include "cellwise/pipeline.hpp"
#include "runtime/memory.hpp"

namespace cellwise::runtime {

using detail::Arrays;
/// Makes a step's launches. Nobody reads the arguments afterwards.
using Action = std::function<Arrays(std::span<Argument>)>;

struct Operand {
  Argument argument;
  /// -1 for a number, or for an array that existed before.
  int slot = -1;
  /// If not -1, each replay brings a value of its own, at this place among them; see
  /// run_time_values.hpp.
  int varying = -1;
};

class Resolved;
struct Step;

/// A whole function, or one iteration of a loop.
struct Recording {
  std::vector<int> parameters;
  std::vector<Step> steps;
  std::vector<Operand> results;
};

/// Iterations may differ through the host's state, so each is recorded. Equal ones share a body.
struct Loop {
  /// Successive iterations that do the same.
  struct Segment {
    int body = 0;
    /// Where there is one, the body's last result is tested against it.
    std::optional<double> bound;
    int iterations = 1;
    /// How many of the function's own iterations each of them does.
    int unrolled = 1;

    friend bool operator==(const Segment&, const Segment&) = default;
  };

  /// A loop with a bound may allow more than were recorded.
  int iterations = 0;
  std::vector<Recording> bodies;
  std::vector<Segment> segments;
  /// Where there is one, the loop's last operand is tested against it before any iteration.
  std::optional<double> first_bound{};
};

struct Step {
  std::string name;
  std::vector<Operand> operands;
  std::vector<int> results;
  std::vector<Layout> layouts;
  /// Those that no later step needs.
  std::vector<int> last_uses;

  // A step is a launch of a kernel,
  std::optional<AnyKernel> kernel;
  std::optional<Region> region;
  /// Makes the launch, unless it is a plain call over the whole grid, which may be fused.
  Action action;
  /// Kept while the recording is being improved; see resolved.hpp.
  mutable std::shared_ptr<const Resolved> resolved;
  // or a loop over its operands.
  std::unique_ptr<Loop> loop;
};

/// Takes the calls that its thread makes while it lives.
class Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// While it lives, calls are made and not recorded.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Recorder* paused_;
  };

  /// Null outside a pipeline's function.
  static Recorder* active();

  Recording record(const AnyPipeline::Function& function, std::span<const Argument> arguments);
  /// Appends a step, and gives placeholders for its results.
  Arrays add(Step step, std::span<const Argument> arguments, const Device& device,
             std::span<const Layout> results);
  /// For a step after which no other can be trusted.
  void refuse_further_steps(std::string reason) { refusal_ = std::move(reason); }
  void note_derivative() { has_derivative_ = true; }
  bool has_derivative() const { return has_derivative_; }

  int slots() const { return slots_; }
  /// The iterations of a loop use the same slots.
  void continue_from(int slot) { slots_ = slot; }
  std::int64_t steps_taken() const { return steps_taken_; }

 private:
  Operand operand(const Argument& argument) const;
  std::shared_ptr<Memory> placeholder(const Device& device, std::size_t bytes,
                                      std::vector<int>& slots);

  Recording* current_ = nullptr;
  std::map<std::shared_ptr<Memory>, int> visible_;
  int slots_ = 0;
  std::int64_t steps_taken_ = 0;
  std::string refusal_;
  bool has_derivative_ = false;
};

/// With placeholders for the arrays that have slots.
std::vector<Argument> arguments_of(const Step& step);

/// Calls `visit` for each slot that a step reads, in its iterations too.
void for_each_use(const Step& step, const std::function<void(int)>& visit);

}  // namespace cellwise::runtime

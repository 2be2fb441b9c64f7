#pragma once

#include <deque>
#include <unordered_map>
#include <utility>

#include "frontend/common/regions.hpp"
#include "frontend/common/source.hpp"

namespace cellwise::frontend {

/// Names the variables of one inlined call. A closure keeps the frame in which it was defined.
using FrameId = int;
inline constexpr FrameId kTopLevelFrame = 0;

/// Lexical scopes: says what each symbol stands for in each inlined call, and whether it has been
/// declared and assigned on every path to the insertion point.
///
/// `Meaning` is whatever a language keeps for a variable, such as a value or an IR variable.
template <typename Meaning>
class Environment {
 public:
  struct Binding {
    Meaning meaning;
    Regions::Id declared_in = Regions::kNone;
    Regions::Id assigned_in = Regions::kNone;
  };

  explicit Environment(const Regions& regions) : regions_(regions) {}

  /// Makes an empty frame for a call of `function`, which was defined in `parent`.
  FrameId new_frame(NodeId function, FrameId parent) {
    frames_.push_back({function, parent});
    return static_cast<FrameId>(frames_.size()) - 1;
  }

  FrameId current() const { return current_; }
  /// Returns the frame that was current before.
  FrameId switch_to(FrameId frame) { return std::exchange(current_, frame); }
  /// Null for the top level.
  NodeId function_of(FrameId frame) const { return frames_[frame].function; }
  FrameId parent_of(FrameId frame) const { return frames_[frame].parent; }

  /// The frame of `function`, which must lexically enclose the current one or be it.
  FrameId frame_of(NodeId function) const {
    FrameId frame = current_;
    while (function_of(frame) != function) frame = parent_of(frame);
    return frame;
  }

  /// Binds a symbol in the current frame, in place of any earlier binding.
  Binding& declare(NodeId symbol, Meaning meaning) {
    return frames_[current_].bindings[symbol] = {std::move(meaning), regions_.current()};
  }

  bool is_declared(NodeId symbol) const { return frames_[current_].bindings.contains(symbol); }
  void forget(NodeId symbol) { frames_[current_].bindings.erase(symbol); }
  void forget_all() { frames_[current_].bindings.clear(); }

  /// Looks up a symbol of the function `owner`. Null unless its declaration has surely run.
  Binding* find(NodeId symbol, NodeId owner) {
    auto& bindings = frames_[frame_of(owner)].bindings;
    const auto found = bindings.find(symbol);
    const bool is_visible = found != bindings.end() && regions_.is_open(found->second.declared_in);
    return is_visible ? &found->second : nullptr;
  }

  /// Whether an assignment to it dominates the insertion point.
  bool is_definitely_assigned(const Binding& binding) const {
    return regions_.is_open(binding.assigned_in);
  }

  void note_assignment(Binding& binding) const {
    if (!is_definitely_assigned(binding)) binding.assigned_in = regions_.current();
  }

 private:
  struct Frame {
    NodeId function = nullptr;
    FrameId parent = kTopLevelFrame;
    std::unordered_map<NodeId, Binding> bindings{};
  };

  const Regions& regions_;
  /// Frames are never removed, since a closure may outlive the call that made it.
  std::deque<Frame> frames_ = std::deque<Frame>(1);
  FrameId current_ = kTopLevelFrame;
};

}  // namespace cellwise::frontend

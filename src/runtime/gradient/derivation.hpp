#pragma once

// While a function is being differentiated, a *derivation* sees each operation on the arrays that
// follow from its arguments. Those are aliases that carry its mark. Derivations nest: the innermost
// one that has marked an operand takes the operation, and then runs it for those further out to
// see.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/memory.hpp"

namespace cellwise::runtime {

class Call;

using Arrays = std::vector<AnyArray>;

/// Something with a derivative. It computes with kernels and algorithms, and so can be
/// differentiated again. An empty array among tangents or cotangents stands for zeros.
class Operation {
 public:
  Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  virtual Arrays run(const Arrays& inputs) const = 0;
  /// Whether `run` gives the same results each time, so that they need not be kept.
  virtual bool is_repeatable() const { return true; }
  /// Whether `pull` looks at more of a result than its shape.
  virtual bool needs_result(int /*index*/) const { return true; }
  /// The tangents of the results.
  virtual Arrays push(const Arrays& inputs, const Arrays& results, Arrays tangents) const = 0;
  /// Adds to the cotangent of each input that is wanted. A sum may have any shape that fits.
  virtual void pull(const Arrays& inputs, const Arrays& results, Arrays cotangents,
                    const std::vector<bool>& is_wanted, Arrays& sums) const = 0;
};

/// Is told of the rounds of a `repeat`.
class LoopWatch {
 public:
  LoopWatch() = default;
  LoopWatch(const LoopWatch&) = delete;
  LoopWatch& operator=(const LoopWatch&) = delete;
  virtual ~LoopWatch() = default;

  /// `left` is negative where it is unknown.
  virtual void after_round(const Arrays& state, int done, int left) = 0;
};

class Derivation : public std::enable_shared_from_this<Derivation> {
 public:
  enum class Mode : std::uint8_t { Forward, Reverse };

  /// While it lives, this thread has no derivations but those from `visible` outwards.
  class Scope {
   public:
    explicit Scope(Derivation* visible = nullptr);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Derivation* hidden_;
  };

  explicit Derivation(Mode mode) : mode_(mode) {}
  Derivation(const Derivation&) = delete;
  Derivation& operator=(const Derivation&) = delete;
  virtual ~Derivation() = default;

  /// These are null where there is none.
  static Derivation* innermost();
  /// The innermost, if it takes every call because a loop is running.
  static Derivation* of_loop();
  /// The one that has marked the array, or `other` if that is further in. Throws an ArgumentError
  /// if the array is active in a derivation that cannot see what is done here.
  static Derivation* watching(const AnyArray& array, Derivation* other = nullptr);
  static std::vector<std::unique_ptr<LoopWatch>> watch_loop();

  Mode mode() const { return mode_; }
  bool is_active(const AnyArray& array) const;

  Arrays apply(std::shared_ptr<const Operation> operation, Arrays inputs);
  /// It is virtual so that a program without derivatives links none of their code.
  virtual void take_call(const Call& call, std::span<AnyArray> results);

 protected:
  /// Calls `function` as the innermost derivation. Afterwards its marks count for nothing.
  Arrays watch(const std::function<Arrays(const Arrays&)>& function, const Arrays& arguments);

  AnyArray marked(const AnyArray& array, Mark mark);
  /// The alias within an array's memory that has our mark, or null.
  const Memory* own_alias(const AnyArray& array) const;
  AnyArray unmarked(const AnyArray& array) const;

  /// Gives the results with marks. For an input that we have not marked, there is none.
  virtual Arrays follow(std::shared_ptr<const Operation> operation, const Arrays& inputs,
                        const std::vector<const Mark*>& marks, Arrays results) = 0;
  virtual std::unique_ptr<LoopWatch> make_loop_watch() { return nullptr; }

  /// How many of its loops are running.
  int loops_ = 0;

 private:
  friend bool is_tracked(const AnyArray& array);

  /// The outermost alias whose derivation is still watching, or null.
  static const Memory* open_alias(const AnyArray& array);

  Mode mode_;
  Derivation* outer_ = nullptr;
  int depth_ = 0;
  std::atomic<bool> is_open_ = false;
};

/// Whether it can have a derivative.
inline bool is_differentiable(const AnyArray& array) {
  return is_float(array.element().storage) && array.shape().count() > 0;
}

/// Whether it is active in any derivation.
bool is_tracked(const AnyArray& array);

/// Throws an ArgumentError if it is. For uses that no derivation can see.
void require_untracked(const AnyArray& array);

}  // namespace cellwise::runtime

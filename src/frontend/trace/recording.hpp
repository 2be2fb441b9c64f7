#pragma once

// The state of one kernel while its lambda runs. Every traced value is a variable, so that C++'s
// copies and assignments need no analysis; `tidy` removes those that were only names.

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/trace/kinds.hpp"
#include "ir/random.hpp"

namespace cellwise::trace {

using detail::Handle;
using detail::Where;

struct Trace {
  ir::Function cell;
  /// What each parameter holds, which for a Bool the function cannot say.
  std::vector<Kind> kinds;
};

/// Runs `body`, which calls the functions of recorder.hpp.
Trace record(Where where, const std::function<void()>& body);

/// A construct whose body is being recorded.
struct Frame {
  enum class Role : std::uint8_t { Branch, Loop, Round, Scope };

  Role role = Role::Branch;
  ir::Value construct;
  Where where;
  /// Variables that were made from this instruction on end with the body.
  int first = 0;
  /// Where `return_` leaves its values.
  std::vector<Handle> results;
};

class Recording {
 public:
  /// Becomes the thread's current one, for as long as it lives.
  explicit Recording(Where where);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  static bool is_active();
  /// Outside any kernel these throw, with the line that `used` or `where` gives.
  static Recording& current(const Handle& used = {});
  static Recording& current(Where where);

  ir::Builder& builder() { return builder_; }
  ir::Value random() { return random_.next(builder_); }

  /// A variable, or a local array where `length` is not 0.
  Handle declare(Kind kind, int length = 0);
  Handle define(Kind kind, ir::Value value);
  /// These refuse a handle from another kernel, or from a body that has ended.
  int variable(const Handle& handle) const;
  Kind kind(const Handle& handle) const { return variables_[variable(handle)].kind; }
  ir::Expr get(const Handle& handle) { return {builder_, builder_.get(variable(handle))}; }
  void set(const Handle& handle, ir::Value value) { builder_.set(variable(handle), value); }
  /// For a variable that is certain to be assigned before it is read.
  void drop_initial_value(const Handle& handle);

  Handle add_parameter(Kind kind, ir::Parameter parameter);
  const ir::Parameter& parameter(const Handle& handle) const;
  void add_output(std::span<const Handle> components);

  /// Instructions go into `body`, which belongs to the frame's construct, until `close`.
  void open(Frame frame, ir::Block& body);
  void close(ir::Value construct);
  /// Null where there is none.
  const Frame* innermost(Frame::Role role) const;
  ir::Block& block() { return *blocks_.back(); }
  int mark() const { return static_cast<int>(trace_.cell.insts.size()); }

  Trace finish();
  /// Throws a CompileError with the line of the nearest construct.
  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  struct Variable {
    Kind kind = Kind::Int32;
    /// The mark when it was made.
    int birth = 0;
    bool ended = false;
  };

  void require_own(const Handle& handle) const;

  Recording* outer_;
  std::uint64_t id_;
  Where nearest_;
  Trace trace_;
  ir::Builder builder_{trace_.cell};
  ir::RandomStream random_;
  std::vector<Variable> variables_;
  /// Those that have not ended, oldest first.
  std::vector<int> live_;
  std::vector<Frame> frames_;
  std::map<ir::Value, int> depths_;
  std::vector<ir::Block*> blocks_{&trace_.cell.body};
  std::vector<ir::Value> yielded_;
};

}  // namespace cellwise::trace

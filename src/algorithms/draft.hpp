#pragma once

// Writing the algorithms in the IR. Those that are not cell functions have two forms. For a GPU, a
// group is kThreads threads that share memory. For the CPU and the interpreter it is one thread.

#include <functional>
#include <string>
#include <vector>

#include "ir/rewriter.hpp"

namespace cellwise::algorithms {

/// As many as every GPU allows.
inline constexpr int kThreads = 128;
inline constexpr int kQuad = 4;
/// The numbers that a group of threads takes at once.
inline constexpr int kTile = 4 * kQuad * kThreads;

using Exprs = std::vector<ir::Expr>;

/// A cell function that is being written.
class Draft : private ir::detail::RewriteResult, public ir::Builder {
 public:
  explicit Draft(std::string name) : Builder(rewritten) { rewritten.name = std::move(name); }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  ir::Expr expr(ir::Value value) { return {*this, value}; }
  ir::Expr whole(int number) { return expr(integer(number)); }
  ir::Expr zero(Storage storage) { return expr(constant(ir::type_of(storage), 0)); }

  // Parameters are declared in the order of the arguments.
  int take_array(Element element, int rank = 1);
  ir::Expr take_number(Storage storage = Storage::Int32);

  Exprs read_element(int parameter, const std::vector<ir::Value>& indices);
  /// Ends a cell function that has these outputs.
  ir::Function finish(std::vector<Element> outputs, const Exprs& components);

 protected:
  ir::Function release() { return std::move(rewritten); }
};

/// A scheduled program that is being written. Its grid counts groups, and its arrays have one axis
/// of numbers, which for threads are of 32 bits.
class GroupDraft : public Draft {
 public:
  GroupDraft(std::string name, bool threaded);

  bool threaded() const { return function().group.threads[0] > 1; }
  /// The neighbouring numbers that a thread should load or store at once.
  int run_length() const { return threaded() ? kQuad : 1; }
  ir::Expr group() { return expr(group_id()); }
  ir::Expr groups() { return expr(size(0)); }
  ir::Expr thread() { return expr(thread_id()); }

  // These declare a buffer.
  int input(Storage storage, int width = 1);
  int output(Storage storage, int width = 1);
  int shared(int length, Storage storage = Storage::Int32);

  ir::Expr length(int input) { return expr(extent(function().buffers[input].index, 0)); }
  ir::Expr at(int buffer, ir::Value address) { return expr(load(buffer, address)); }
  /// As many numbers as the buffer is wide, from a multiple of that. A quad may lie past the end,
  /// and then holds anything.
  Exprs load_run(int input, ir::Expr first);
  void store_run(int output, ir::Expr first, const Exprs& values);

  /// Calls `body` with the numbers of this group's share of an input, a few at a time and in order.
  /// Each few are loaded before `body` stores anything, so the loads need not wait for the stores.
  void for_share(int input, ir::Expr share,
                 const std::function<void(ir::Expr first, const Exprs& numbers)>& body);

  /// Replaces the numbers in a shared buffer, `each` for every thread, by the sum of those before
  /// them and of `start`. It begins and ends with a barrier.
  void scan_shared(int buffer, int each, ir::Expr start);
  /// Declares a buffer for `scan_shared`, which is addressed through `spread`.
  int shared_for_scan(int each, Storage storage);
  /// Leaves a gap after each row of banks, so that threads which read runs do not collide.
  static ir::Expr spread(ir::Expr index) { return index + (index >> 5); }

  ir::Function finish() { return release(); }

 private:
  ir::Expr sum_of_earlier_threads(ir::Expr value, Storage storage);
};

}  // namespace cellwise::algorithms

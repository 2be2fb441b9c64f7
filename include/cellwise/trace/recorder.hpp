#pragma once

// What the templates in this folder ask of the library. Each function acts on the kernel that the
// calling thread is tracing, and throws a CompileError for a misuse.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <source_location>
#include <span>
#include <string_view>

#include "cellwise/vocabulary.hpp"

#pragma GCC visibility push(default)
namespace cellwise::detail {

using Where = std::source_location;

/// The value of any Storage, or Bool.
enum class Kind : std::uint8_t { Float32, Int32, Bool = 255 };

/// Names a variable or a parameter of one kernel.
struct Handle {
  /// 0 for a value that was made outside any kernel.
  std::uint64_t kernel = 0;
  int index = 0;
  /// The nearest construct when it was made.
  Where origin;
};

Kind kind_of(const Handle& variable);

// Values. Each Handle that is returned names a new variable.

Handle record_literal(Kind kind, double number);
/// For an integer of 64 bits, which a double may not hold.
Handle record_long_literal(Kind kind, std::uint64_t bits);
/// With the kind that `from` has, a copy.
Handle record_conversion(Kind kind, const Handle& from);
/// `operation` is named as in IR listings. The last operand says whether it is the unsigned form.
Handle record_operation(std::string_view operation, Kind result,
                        std::initializer_list<Handle> operands);
void record_assignment(const Handle& to, const Handle& from);
Handle record_random();
void record_check(const Handle& condition, std::string_view message, Where where);

Handle declare_local(Kind kind, int length);
Handle record_local_read(const Handle& local, const Handle& index);
void record_local_write(const Handle& local, const Handle& index, const Handle& value);

// Parameters and outputs, declared in order.

Handle record_coordinate(int axis);
Handle record_size(int axis);
Handle declare_array(Element element, int rank, Boundary boundary);
/// An accumulator or, without a join, an own slice.
Handle declare_written(Element element, int rank, Boundary boundary, std::optional<Join> join);
void record_write(const Handle& array, std::span<const Handle> indices, int component,
                  const Handle& value);
Handle record_extent(const Handle& array, int axis, Where where);
Handle record_read(const Handle& array, std::span<const Handle> indices, int component);
/// Assigns the argument to these variables.
void declare_scalar(std::span<const Handle> components);
void declare_output(std::span<const Handle> components);
/// An output of `count` elements a cell.
void declare_output(std::span<const Handle> components, int count, bool is_planar);

// Control flow. What `open_` gives names the construct, for `close_construct`.

int open_if(const Handle& condition, Where where);
/// What was recorded since `mark` is the condition of an `else_if`, and moves inside.
int open_else(int branch, int mark, Where where);
int open_while(Where where);
/// Assigns each round's number to `counter`. The bounds are the arguments of `cw::range`.
int open_range(std::span<const Handle> bounds, const Handle& counter, Where where);
/// The part of a loop that `continue_` leaves.
int open_round(Where where);
/// The part of a kernel that `return_` leaves, after assigning to `results`.
int open_scope(std::span<const Handle> results, Where where);
void close_construct(int construct);
int current_mark();

void record_break(Where where);
void record_continue(Where where);
/// Where `return_` leaves its values.
std::span<const Handle> result_variables(Where where);
void record_return(std::span<const Handle> values, Where where);

}  // namespace cellwise::detail
#pragma GCC visibility pop

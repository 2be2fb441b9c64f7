// The functions of recorder.hpp that record branches and loops.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "frontend/trace/recording.hpp"

namespace cellwise::detail {
namespace {

using ir::Expr;
using ir::Op;
using trace::Frame;
using trace::Recording;
using Role = Frame::Role;

constexpr std::int32_t kMaxIterations = std::numeric_limits<std::int32_t>::max();

ir::Value open(Recording& recording, Frame frame, Op op, std::vector<ir::Value> operands = {}) {
  ir::Builder& builder = recording.builder();
  const ir::Value construct = builder.append(
      {.op = op, .type = op == Op::For ? ir::kInt32 : ir::kVoid, .operands = std::move(operands)});
  frame.construct = construct;
  frame.first = recording.mark();
  recording.open(std::move(frame), builder.function()[construct].body);
  return construct;
}

/// `end - begin`, saturated. The overflow test halves the bounds first, so that range analysis can
/// decide it from the bounds alone. That leaves the plain difference.
Expr distance(Expr begin, Expr end) {
  const Expr half = (end >> 1) - (begin >> 1);
  const Expr far = select(half < 0, half.like(0), kMaxIterations);
  return select(half.apply(Op::Abs) < (1 << 30), end - begin, far);
}

/// The count of iterations from `begin` up to `end`. `step` is read as unsigned, so that the most
/// negative step still works after it has been negated.
Expr iterations_upward(Expr begin, Expr end, Expr step) {
  const Expr last = (end - begin - 1).apply(Op::UDiv, step).apply(Op::UMin, kMaxIterations - 1);
  return select(distance(begin, end) > 0, last + 1, 0);
}

Expr iteration_count(Expr begin, Expr end, Expr step) {
  const Expr downward = select(step < 0, iterations_upward(end, begin, -step), 0);
  return select(step > 0, iterations_upward(begin, end, step), downward);
}

const Frame& enclosing(const Recording& recording, Role role, std::string_view statement) {
  const Frame* frame = recording.innermost(role);
  const Frame* loop = recording.innermost(Role::Loop);
  if (loop == nullptr) {
    recording.refuse(fmt::format(
        "{} is not inside a cw::range or cw::while_; a native loop is unrolled while tracing, and "
        "cannot be left in some cells only",
        statement));
  }
  if (frame == nullptr || frame->construct < loop->construct) {
    recording.refuse(fmt::format("{} cannot stand in the condition of a cw::while_", statement));
  }
  return *frame;
}

std::string_view name_of(Kind kind) {
  return kind == Kind::Bool ? "bool" : cellwise::name_of(trace::storage_of(kind));
}

}  // namespace

int open_if(const Handle& condition, Where where) {
  Recording& recording = Recording::current(where);
  return open(recording, {.role = Role::Branch, .where = where}, Op::If, {recording.get(condition)})
      .index;
}

int open_else(int branch, int mark, Where where) {
  Recording& recording = Recording::current(where);
  ir::Block& outer = recording.block();
  ir::Block& otherwise = recording.builder().function()[ir::Value{branch}].otherwise;
  const auto condition = std::ranges::lower_bound(outer, ir::Value{mark});
  otherwise.insert(otherwise.end(), condition, outer.end());
  outer.erase(condition, outer.end());
  recording.open({.role = Role::Branch, .construct = {branch}, .where = where, .first = mark},
                 otherwise);
  return branch;
}

int open_while(Where where) {
  return open(Recording::current(where), {.role = Role::Loop, .where = where}, Op::Loop).index;
}

int open_range(std::span<const Handle> bounds, const Handle& counter, Where where) {
  Recording& recording = Recording::current(where);
  std::vector<Expr> values;
  for (const Handle& bound : bounds) values.push_back(recording.get(bound));
  const Expr count = values.size() == 1   ? values[0]
                     : values.size() == 2 ? distance(values[0], values[1])
                                          : iteration_count(values[0], values[1], values[2]);
  recording.drop_initial_value(counter);
  const ir::Value loop = open(recording, {.role = Role::Loop, .where = where}, Op::For, {count});
  Expr index = count.like(loop);
  if (values.size() > 2) index = index * values[2];
  if (values.size() > 1) index = values[0] + index;
  recording.set(counter, index);
  return loop.index;
}

int open_round(Where where) {
  return open(Recording::current(where), {.role = Role::Iteration, .where = where}, Op::Scope)
      .index;
}

int open_scope(std::span<const Handle> results, Where where) {
  Recording& recording = Recording::current(where);
  for (const Handle& result : results) recording.drop_initial_value(result);
  Frame frame{.role = Role::Scope, .where = where, .results = {results.begin(), results.end()}};
  return open(recording, std::move(frame), Op::Scope).index;
}

void close_construct(int construct) { Recording::current().close({construct}); }

int current_mark() { return Recording::current().mark(); }

void record_break(Where where) {
  Recording& recording = Recording::current(where);
  recording.builder().exit(enclosing(recording, Role::Loop, "cw::break_").construct);
}

void record_continue(Where where) {
  Recording& recording = Recording::current(where);
  recording.builder().exit(enclosing(recording, Role::Iteration, "cw::continue_").construct);
}

std::span<const Handle> result_variables(Where where) {
  return Recording::current(where).innermost(Role::Scope)->results;
}

void record_return(std::span<const Handle> values, Where where) {
  Recording& recording = Recording::current(where);
  const Frame& scope = *recording.innermost(Role::Scope);
  const std::string function = fmt::format("the function at line {}", scope.where.line());
  if (values.size() != scope.results.size()) {
    recording.refuse(fmt::format("cw::return_ gives {} numbers, but {} returns {}", values.size(),
                                 function, scope.results.size()));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Kind given = recording.kind(values[i]);
    const Kind wanted = recording.kind(scope.results[i]);
    const Storage from = trace::storage_of(given);
    const Storage to = trace::storage_of(wanted);
    const bool loses = (is_float(from) && !is_float(to)) || (size_of(from) == 8 && size_of(to) < 8);
    if (given != wanted && (loses || wanted == Kind::Bool)) {
      recording.refuse(fmt::format("cw::return_ gives {}, but {} returns {}; convert one of them",
                                   name_of(given), function, name_of(wanted)));
    }
    record_assignment(scope.results[i], values[i]);
  }
  recording.builder().exit(scope.construct);
}

}  // namespace cellwise::detail

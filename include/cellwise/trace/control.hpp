#pragma once

// Control flow that is decided in each cell. The bodies are lambdas that run once, while tracing.

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cellwise/trace/operators.hpp"

namespace cellwise {

/// Numbers or vectors that a kernel returns as the first axis of its result: `cw::Planes{values}`.
/// A plain `std::array` becomes the last axis.
template <typename T, std::size_t N>
struct Planes {
  std::array<T, N> values;
};

template <typename T, std::size_t N>
Planes(std::array<T, N>) -> Planes<T, N>;

namespace detail {

/// The traced form of what a lambda returns: an Operand, or a tuple or pair of them.
template <typename T>
struct Lift {
  static_assert(Operand<T>, "return a number, a vector, a std::array of those, or a std::tuple");
  using Type = TracedAs<NumberOf<T>, kWidest<T>>;
};

template <typename... Items>
struct Lift<std::tuple<Items...>> {
  using Type = std::tuple<typename Lift<std::remove_cvref_t<Items>>::Type...>;
};

template <typename T, std::size_t N>
struct Lift<std::array<T, N>> {
  using Type = std::array<typename Lift<T>::Type, N>;
};

template <typename T, std::size_t N>
struct Lift<Planes<T, N>> {
  using Type = Planes<typename Lift<T>::Type, N>;
};

template <typename First, typename Second>
struct Lift<std::pair<First, Second>> : Lift<std::tuple<First, Second>> {};

template <typename T>
using Lifted = typename Lift<std::remove_cvref_t<T>>::Type;

/// A number of the host's keeps its 64 bits if the variable that it is meant for has as many.
template <typename T>
void collect(const T& value, std::span<const Handle> variables, std::vector<Handle>& handles) {
  if constexpr (IsTraced<T>) {
    for (int i = 0; i < kWidest<T>; ++i) handles.push_back(component(value, i).handle());
  } else if constexpr (Operand<T>) {
    const Kind wanted =
        handles.size() < variables.size() ? kind_of(variables[handles.size()]) : Kind::Float32;
    if (wanted == kind_of<double>()) return collect(cast<double>(value), variables, handles);
    if (!kAnyReal<T> && (wanted == kind_of<std::int64_t>() || wanted == kind_of<std::uint64_t>()))
      return collect(cast<std::int64_t>(value), variables, handles);
    collect(cast<NumberOf<T>>(value), variables, handles);
  } else if constexpr (requires { value.values; }) {
    collect(value.values, variables, handles);
  } else {
    std::apply([&](const auto&... items) { (collect(items, variables, handles), ...); }, value);
  }
}

/// One for each number in `value`, which may be on its way to `variables`.
template <typename T>
std::vector<Handle> handles_of(const T& value, std::span<const Handle> variables = {}) {
  std::vector<Handle> handles;
  collect(value, variables, handles);
  return handles;
}

template <typename T>
void assign_all(const std::vector<Handle>& variables, const T& value) {
  const std::vector<Handle> values = handles_of(value, variables);
  for (std::size_t i = 0; i < variables.size(); ++i) record_assignment(variables[i], values[i]);
}

template <typename Body>
void fill(int construct, Body& body) {
  static_assert(std::is_void_v<decltype(body())>,
                "a native return leaves only this lambda: use cw::return_ or cw::cond");
  body();
  close_construct(construct);
}

}  // namespace detail

/// What `if_` gives, to be continued in the same statement.
class Branch {
 public:
  explicit Branch(int branch) : branch_(branch), mark_(detail::current_mark()) {}
  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;

  template <std::invocable Body>
  void else_(Body&& body, detail::Where where = detail::Where::current()) && {
    detail::fill(detail::open_else(branch_, mark_, where), body);
  }

  /// As in C++, the condition is computed only where no earlier one held.
  template <std::invocable Body>
  Branch else_if(const Bool& condition, Body&& body,
                 detail::Where where = detail::Where::current()) && {
    const int otherwise = detail::open_else(branch_, mark_, where);
    const int branch = detail::open_if(condition.handle(), where);
    detail::fill(branch, body);
    detail::close_construct(otherwise);
    return Branch(branch);
  }

 private:
  int branch_;
  int mark_;
};

template <std::invocable Body>
Branch if_(const Bool& condition, Body&& body, detail::Where where = detail::Where::current()) {
  const int branch = detail::open_if(condition.handle(), where);
  detail::fill(branch, body);
  return Branch(branch);
}

/// Leaves the innermost `range` or `while_`.
inline void break_(detail::Where where = detail::Where::current()) { detail::record_break(where); }

inline void continue_(detail::Where where = detail::Where::current()) {
  detail::record_continue(where);
}

/// Leaves the innermost `scope`, or else the kernel, with this result.
template <typename T>
void return_(const T& value, detail::Where where = detail::Where::current()) {
  detail::record_return(detail::handles_of(value, detail::result_variables(where)), where);
}

inline void return_(detail::Where where = detail::Where::current()) {
  detail::record_return({}, where);
}

/// Runs `body` as a function that `return_` leaves, and gives its result.
template <std::invocable Body>
auto scope(Body&& body, detail::Where where = detail::Where::current()) {
  if constexpr (std::is_void_v<decltype(body())>) {
    detail::fill(detail::open_scope({}, where), body);
  } else {
    detail::Lifted<decltype(body())> result;
    const std::vector<detail::Handle> variables = detail::handles_of(result);
    const int construct = detail::open_scope(variables, where);
    detail::assign_all(variables, body());
    detail::close_construct(construct);
    return result;
  }
}

template <typename Condition, std::invocable Body>
void while_(Condition&& condition, Body&& body, detail::Where where = detail::Where::current()) {
  static_assert(std::invocable<Condition>,
                "the condition is computed in each round, so write it as [&] { return ...; }");
  const int loop = detail::open_while(where);
  const Bool goes_on = condition();
  if_(!goes_on, [&] { break_(where); }, where);
  detail::fill(detail::open_round(where), body);
  detail::close_construct(loop);
}

/// `condition ? if_true() : if_false()`, where only the chosen side is computed.
template <std::invocable IfTrue, std::invocable IfFalse>
auto cond(const Bool& condition, IfTrue&& if_true, IfFalse&& if_false,
          detail::Where where = detail::Where::current()) {
  using A = detail::Lifted<decltype(if_true())>;
  using B = detail::Lifted<decltype(if_false())>;
  auto result = [] {
    if constexpr (std::same_as<A, B>) {
      return A();
    } else {
      static_assert(detail::kWidest<A> == detail::kWidest<B>, "the two sides differ in length");
      return detail::TracedAs<detail::Common<A, B>, detail::kWidest<A>>();
    }
  }();
  const std::vector<detail::Handle> variables = detail::handles_of(result);
  const auto first = [&] { detail::assign_all(variables, if_true()); };
  const auto second = [&] { detail::assign_all(variables, if_false()); };
  if_(condition, first, where).else_(second, where);
  return result;
}

/// `first && second()`, where `second` is computed only if `first` holds.
template <std::invocable Second>
Bool and_(Bool first, Second&& second, detail::Where where = detail::Where::current()) {
  if_(first, [&] { first = second(); }, where);
  return first;
}

/// `first || second()`, where `second` is computed only if `first` fails.
template <std::invocable Second>
Bool or_(Bool first, Second&& second, detail::Where where = detail::Where::current()) {
  if_(!first, [&] { first = second(); }, where);
  return first;
}

/// Where the condition fails in any cell, reading the result throws a KernelFault with `message`.
inline void check(const Bool& condition, std::string_view message,
                  detail::Where where = detail::Where::current()) {
  detail::record_check(condition.handle(), message, where);
}

/// What `range` gives, for a range-based `for`. The C++ loop runs once, and records the real one.
class Range {
 public:
  struct End {};

  class Iterator {
   public:
    Iterator(std::span<const detail::Handle> bounds, detail::Where where)
        : loop_(detail::open_range(bounds, counter_.handle(), where)),
          round_(detail::open_round(where)) {}

    Int operator*() const { return counter_; }
    bool operator!=(End) const { return open_; }

    void operator++() {
      detail::close_construct(round_);
      detail::close_construct(loop_);
      open_ = false;
    }

   private:
    Int counter_;
    int loop_;
    int round_;
    bool open_ = true;
  };

  template <typename... Bounds>
  explicit Range(detail::Where where, const Bounds&... bounds)
      : bounds_{Int(bounds).handle()...}, where_(where) {}
  Range(const Range&) = default;
  Range& operator=(const Range&) = delete;

  Iterator begin() const { return {bounds_, where_}; }
  End end() const { return {}; }

 private:
  std::vector<detail::Handle> bounds_;
  detail::Where where_;
};

/// From 0 to just before `end`. The bounds are computed once, before the loop.
inline Range range(const Int& end, detail::Where where = detail::Where::current()) {
  return Range(where, end);
}

inline Range range(const Int& begin, const Int& end,
                   detail::Where where = detail::Where::current()) {
  return Range(where, begin, end);
}

/// A negative step counts down to just after `end`, and a step of zero gives no rounds.
inline Range range(const Int& begin, const Int& end, const Int& step,
                   detail::Where where = detail::Where::current()) {
  return Range(where, begin, end, step);
}

}  // namespace cellwise

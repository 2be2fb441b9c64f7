#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "cellwise/kernel.hpp"
#include "cellwise/trace/control.hpp"
#include "cellwise/trace/math.hpp"
#include "cellwise/trace/parameters.hpp"

#pragma GCC visibility push(default)
namespace cellwise {

namespace detail {

/// Records what `body` does. An empty name stands for the file and line.
std::shared_ptr<runtime::Program> trace_program(std::string_view name, Where where,
                                                const std::function<void()>& body);

inline Cell declare(std::type_identity<Cell>) {
  return {Int(record_coordinate(0)),
          Int(record_coordinate(1)),
          Int(record_coordinate(2)),
          {Int(record_size(0)), Int(record_size(1)), Int(record_size(2))}};
}

template <typename T, int Rank, Boundary Rule>
In<T, Rank, Rule> declare(std::type_identity<In<T, Rank, Rule>>) {
  return In<T, Rank, Rule>(declare_array(element_of<T>, Rank, Rule));
}

template <typename T>
T declare(std::type_identity<T>) {
  static_assert(IsTraced<T>,
                "a kernel's parameters are cw::Cell, cw::In, and traced values such as cw::Float");
  T scalar;
  declare_scalar(handles_of(scalar));
  return scalar;
}

template <typename T>
struct Outputs {
  using Number = NumberOf<T>;
  static_assert(!std::same_as<Number, bool>, "an array holds no bool: return cw::Int(truth)");
  using Arrays = Array<std::conditional_t<kWidest<T> == 1, Number, Vec<Number, kWidest<T>>>>;

  static void declare(const T& value) { declare_output(handles_of(value)); }
};

template <typename... Items>
struct Outputs<std::tuple<Items...>> {
  using Arrays = std::tuple<typename Outputs<Items>::Arrays...>;

  static void declare(const std::tuple<Items...>& values) {
    std::apply([](const Items&... items) { (declare_output(handles_of(items)), ...); }, values);
  }
};

/// The last argument only brings the function's signature.
template <typename Function, typename Result, typename... Parameters>
auto trace_kernel(std::string_view name, Function& function, Options options, Where where,
                  std::type_identity<std::function<Result(Parameters...)>>) {
  static_assert(!std::is_void_v<Result>, "a kernel ends with a native return of its cell's value");
  using Results = Outputs<Lifted<Result>>;
  const auto body = [&] {
    // Braces declare the parameters from left to right.
    std::tuple<std::remove_cvref_t<Parameters>...> arguments{
        declare(std::type_identity<std::remove_cvref_t<Parameters>>())...};
    Results::declare(scope([&] { return std::apply(function, arguments); }, where));
  };
  return Kernel<typename Results::Arrays>(trace_program(name, where, body), std::move(options));
}

/// Tracing needs the types of the parameters, so they cannot be `auto`.
template <typename Function>
concept HasOneSignature = requires(Function function) { std::function(function); };

}  // namespace detail

/// Traces `function` now, once, so whatever it captures is compiled in. Throws a CompileError for
/// a misuse. The name is for error messages.
template <detail::HasOneSignature Function>
auto kernel(std::string_view name, Function function, Options options = {},
            detail::Where where = detail::Where::current()) {
  return detail::trace_kernel(name, function, std::move(options), where,
                              std::type_identity<decltype(std::function(function))>());
}

template <detail::HasOneSignature Function>
auto kernel(Function function, Options options = {},
            detail::Where where = detail::Where::current()) {
  return cellwise::kernel({}, std::move(function), std::move(options), where);
}

}  // namespace cellwise
#pragma GCC visibility pop

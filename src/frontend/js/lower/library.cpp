#include "frontend/js/lower/library.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

namespace cellwise::js {
namespace {

using ir::Op;
using Numbers = std::span<const Number>;
using Limits = std::numeric_limits<double>;

constexpr double kInfinity = Limits::infinity();

/// An operation of one operand, and what it gives for a constant.
NumericFunction unary(Op op, double (*fold)(double)) {
  return {1, [=](Arithmetic& arithmetic, Numbers x) -> Value {
            if (!x[0].code) return Number{.known = fold(x[0].known)};
            return arithmetic.emit(op, x.first(1));
          }};
}

NumericFunction extreme(Op op, double of_none) {
  return {0, [=](Arithmetic& arithmetic, Numbers x) {
            if (x.empty()) return Number{.known = of_none};
            Number result = x[0];
            for (const Number& next : x.subspan(1)) result = arithmetic.apply(op, result, next);
            return result;
          }};
}

double round_half_up(double x) {
  const double below = std::floor(x);
  return std::copysign(x - below >= 0.5 ? below + 1 : below, x);
}

double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

Value absolute(Arithmetic& arithmetic, Numbers x) {
  return unary(Op::Abs, std::fabs).apply(arithmetic, x);
}

Value hypotenuse(Arithmetic& arithmetic, Numbers x) {
  if (x.size() < 2) return x.empty() ? Number{} : absolute(arithmetic, x);
  Number result = x[0];
  for (const Number& next : x.subspan(1)) {
    result = result.code || next.code ? arithmetic.emit(Op::Hypot, std::array{result, next})
                                      : Number{.known = std::hypot(result.known, next.known)};
  }
  return result;
}

Value angle(Arithmetic& arithmetic, Numbers x) {
  if (x[0].code || x[1].code) return arithmetic.emit(Op::Atan2, x.first(2));
  return Number{.known = std::atan2(x[0].known, x[1].known)};
}

Value leading_zeros(Arithmetic& arithmetic, Numbers x) {
  if (x[0].code) return arithmetic.emit(Op::Clz, x.first(1));
  const auto bits = static_cast<std::uint32_t>(arithmetic.stored_as(Storage::Uint32, x[0]).known);
  return Number{.known = static_cast<double>(std::countl_zero(bits))};
}

Value is_finite(Arithmetic& arithmetic, Numbers x) {
  return arithmetic.compare(Op::Lt, *absolute(arithmetic, x).as<Number>(), {.known = kInfinity});
}

Value is_integer(Arithmetic& arithmetic, Numbers x) {
  const Value whole = unary(Op::Trunc, std::trunc).apply(arithmetic, x);
  const Boolean unchanged = arithmetic.compare(Op::Eq, *whole.as<Number>(), x[0]);
  return arithmetic.combine(Op::And, unchanged, *is_finite(arithmetic, x).as<Boolean>());
}

Value is_nan(Arithmetic& arithmetic, Numbers x) { return arithmetic.is_nan(x[0]); }
Value identity(Arithmetic& /*arithmetic*/, Numbers x) { return x[0]; }

const std::map<std::string, NumericFunction>& functions() {
  static const std::map<std::string, NumericFunction> table{
      {"Math.abs", {1, absolute}},
      {"Math.acos", unary(Op::Acos, std::acos)},
      {"Math.acosh", unary(Op::Acosh, std::acosh)},
      {"Math.asin", unary(Op::Asin, std::asin)},
      {"Math.asinh", unary(Op::Asinh, std::asinh)},
      {"Math.atan", unary(Op::Atan, std::atan)},
      {"Math.atan2", {2, angle}},
      {"Math.atanh", unary(Op::Atanh, std::atanh)},
      {"Math.cbrt", unary(Op::Cbrt, std::cbrt)},
      {"Math.ceil", unary(Op::Ceil, std::ceil)},
      {"Math.clz32", {1, leading_zeros}},
      {"Math.cos", unary(Op::Cos, std::cos)},
      {"Math.cosh", unary(Op::Cosh, std::cosh)},
      {"Math.exp", unary(Op::Exp, std::exp)},
      {"Math.expm1", unary(Op::Expm1, std::expm1)},
      {"Math.floor", unary(Op::Floor, std::floor)},
      {"Math.fround",
       {1, [](Arithmetic& a, Numbers x) { return a.stored_as(Storage::Float32, x[0]); }}},
      {"Math.hypot", {0, hypotenuse}},
      {"Math.imul",
       {2, [](Arithmetic& a, Numbers x) { return a.apply_to_bits(Op::Mul, x[0], x[1]); }}},
      {"Math.log", unary(Op::Log, std::log)},
      {"Math.log10", unary(Op::Log10, std::log10)},
      {"Math.log1p", unary(Op::Log1p, std::log1p)},
      {"Math.log2", unary(Op::Log2, std::log2)},
      {"Math.max", extreme(Op::Max, -kInfinity)},
      {"Math.min", extreme(Op::Min, kInfinity)},
      {"Math.pow", {2, [](Arithmetic& a, Numbers x) { return a.apply(Op::Pow, x[0], x[1]); }}},
      {"Math.round", unary(Op::Round, round_half_up)},
      {"Math.sign", unary(Op::Sign, sign)},
      {"Math.sin", unary(Op::Sin, std::sin)},
      {"Math.sinh", unary(Op::Sinh, std::sinh)},
      {"Math.sqrt", unary(Op::Sqrt, std::sqrt)},
      {"Math.tan", unary(Op::Tan, std::tan)},
      {"Math.tanh", unary(Op::Tanh, std::tanh)},
      {"Math.trunc", unary(Op::Trunc, std::trunc)},
      {"Number", {1, identity}},
      {"Number.isFinite", {1, is_finite}},
      {"Number.isInteger", {1, is_integer}},
      {"Number.isNaN", {1, is_nan}},
      {"isFinite", {1, is_finite}},
      {"isNaN", {1, is_nan}},
      {"parseFloat", {1, identity}}};
  return table;
}

/// A Float64Array holds what a plain array does, since numbers are float32 at most.
const std::map<std::string, std::optional<Storage>>& array_constructors() {
  static const std::map<std::string, std::optional<Storage>> table{
      {"Array", std::nullopt},
      {"Float64Array", std::nullopt},
      {"Float32Array", Storage::Float32},
      {"Int32Array", Storage::Int32},
      {"Uint32Array", Storage::Uint32},
      {"Int16Array", Storage::Int16},
      {"Uint16Array", Storage::Uint16},
      {"Int8Array", Storage::Int8},
      {"Uint8Array", Storage::Uint8}};
  return table;
}

/// Everything, by its path.
const std::map<std::string, Value>& library() {
  static const std::map<std::string, Value> table = [] {
    namespace numbers = std::numbers;
    const std::map<std::string, double> constants{{"Infinity", kInfinity},
                                                  {"NaN", Limits::quiet_NaN()},
                                                  {"Math.E", numbers::e},
                                                  {"Math.LN10", numbers::ln10},
                                                  {"Math.LN2", numbers::ln2},
                                                  {"Math.LOG10E", numbers::log10e},
                                                  {"Math.LOG2E", numbers::log2e},
                                                  {"Math.PI", numbers::pi},
                                                  {"Math.SQRT1_2", numbers::sqrt2 / 2},
                                                  {"Math.SQRT2", numbers::sqrt2},
                                                  {"Number.EPSILON", Limits::epsilon()},
                                                  {"Number.MAX_SAFE_INTEGER", 0x1p53 - 1},
                                                  {"Number.MAX_VALUE", Limits::max()},
                                                  {"Number.MIN_SAFE_INTEGER", 1 - 0x1p53},
                                                  {"Number.MIN_VALUE", Limits::denorm_min()},
                                                  {"Number.NEGATIVE_INFINITY", -kInfinity},
                                                  {"Number.NaN", Limits::quiet_NaN()},
                                                  {"Number.POSITIVE_INFINITY", kInfinity}};
    std::map<std::string, Value> all{{"undefined", Nothing{}}};
    const auto add = [&](const std::string& path) { all[path] = Builtin{path, true}; };
    for (const auto& [path, value] : constants) all[path] = Number{.known = value};
    for (const auto& [path, function] : functions()) add(path);
    for (const auto& [path, storage] : array_constructors()) {
      add(path);
      add(path + ".from");
    }
    for (const char* path : {"Array.isArray", "Boolean", "Math.random", "this.color"}) add(path);
    for (const char* path : {"Math", "this.constants", "this.output", "this.thread"}) {
      all[path] = Builtin{path};
    }
    return all;
  }();
  return table;
}

std::string prefix_of(const std::string& path) { return path.empty() ? "" : path + "."; }

}  // namespace

std::optional<Value> library_member(const std::string& path, const std::string& name) {
  const auto found = library().find(prefix_of(path) + name);
  return found == library().end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> library_members(const std::string& path) {
  const std::string prefix = prefix_of(path);
  std::vector<std::string> names;
  for (const auto& [member, value] : library()) {
    if (member.starts_with(prefix) && member.find('.', prefix.size()) == std::string::npos) {
      names.push_back(member.substr(prefix.size()));
    }
  }
  return names;
}

const NumericFunction* find_numeric_function(const std::string& path) {
  const auto found = functions().find(path);
  return found == functions().end() ? nullptr : &found->second;
}

bool is_array_constructor(const std::string& path) { return array_constructors().contains(path); }

std::optional<Storage> storage_of_array(const std::string& path) {
  return array_constructors().at(path);
}

}  // namespace cellwise::js

#include "ir/text/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <utility>

#include "ir/builder.hpp"
#include "ir/limits.hpp"
#include "ir/text/spelling.hpp"
#include "ir/uniforms.hpp"
#include "ir/verifier.hpp"

namespace cellwise::ir {
namespace {

using text::Scanner;

/// Far more than a front end makes, and far less than would overflow the stack.
constexpr int kMaxParsedNesting = 2000;

class Parser {
 public:
  explicit Parser(Scanner& in) : in_(in), builder_(function_) {
    static_cast<Declarations&>(function_) = text::parse_declarations(in);
    parameters_ = text::parameter_labels(function_);
    slots_ = text::slot_labels(function_);
  }

  Function run() {
    while (in_.peek().starts_with('$')) variable();
    block(function_.body, 0);
    in_.end_line();
    prepend_leaves(function_.body, leaves_);
    verify(function_, "the text");
    return std::move(function_);
  }

 private:
  using Leaves = std::vector<Value>;

  void variable() {
    const std::string_view name = in_.take();
    if (variables_.contains(name)) in_.fail(fmt::format("{} is declared twice", name));
    in_.expect(":");
    const Type type = text::parse_type(in_, in_.take());
    int length = 0;
    if (in_.accept("[")) {
      length = in_.take_integer({1, kMaxLocalNumbers});
      in_.expect("]");
    }
    variables_[name] = builder_.variable(type, length);
    in_.end_line();
  }

  /// Up to and including the closing brace.
  void block(Block& values, int depth) {
    if (depth > kMaxParsedNesting)
      in_.fail(
          fmt::format("the constructs are nested too deeply: over {} levels", kMaxParsedNesting));
    builder_.open(values);
    while (!in_.accept("}")) {
      instruction(depth);
      in_.end_line();
    }
    builder_.close();
  }

  void instruction(int depth) {
    Inst inst;
    const std::string_view name = in_.peek().starts_with('%') ? in_.take() : "";
    if (!name.empty()) {
      if (values_.contains(name)) in_.fail(fmt::format("{} is defined twice", name));
      if (in_.accept(":")) inst.type = text::parse_type(in_, in_.take());
      in_.expect("=");
    }
    inst.op = operation();
    if (info(inst.op).family == Family::Leaf) in_.fail("this is written where it is used");
    inst.attributes = attributes(inst.op);
    for (bool more = !in_.at_line_end() && in_.peek() != "{"; more; more = in_.accept(",")) {
      inst.operands.push_back(operand());
    }
    const Value value = builder_.append(std::move(inst));
    if (!name.empty()) values_[name] = value;
    if (has_body(function_[value].op)) bodies(function_[value], depth);
  }

  void bodies(Inst& construct, int depth) {
    const bool was_in_cells = std::exchange(in_cells_, in_cells_ || construct.op == Op::Cells);
    for (Block* body : {&construct.body, &construct.otherwise}) {
      if (body == &construct.otherwise && !in_.accept("else")) break;
      in_.expect("{");
      in_.end_line();
      block(*body, depth + 1);
    }
    in_cells_ = was_in_cells;
    if (construct.op == Op::Cells) prepend_leaves(construct.body, std::exchange(coordinates_, {}));
  }

  Op operation() {
    const std::optional<Op> found = find_op(in_.peek());
    if (!found || in_.at_line_end()) in_.fail_expecting("an operation");
    in_.take();
    return *found;
  }

  // ---- Operands

  Value operand() {
    if (in_.at_line_end()) in_.fail_expecting("an operand");
    const std::string_view word = in_.take();
    if (!word.starts_with('%')) return place(leaf(word));
    const auto found = values_.find(word);
    if (found == values_.end()) in_.fail(fmt::format("{} is not defined", word));
    return found->second;
  }

  Inst leaf(std::string_view word) {
    if (word == "opaque") {
      in_.expect("(");
      Inst hidden = constant(in_.take());
      in_.expect(")");
      hidden.op = Op::Opaque;
      return hidden;
    }
    if (const auto found = std::ranges::find(slots_, word);
        found != slots_.end() && in_.peek() != "(") {
      const auto index = static_cast<int>(found - slots_.begin());
      return {Op::Uniform, slot::type(function_, index), {}, attr::Slot{index}};
    }
    for (const Op op : {Op::Cell, Op::GroupId, Op::ThreadId}) {
      for (int axis = 0; axis < kAxes && word.starts_with(info(op).name); ++axis) {
        if (word == fmt::format("{}.{}", info(op).name, text::kAxisWords[axis])) {
          return {op, kInt32, {}, attr::Axis{axis}};
        }
      }
    }
    return constant(word);
  }

  Inst constant(std::string_view word) {
    if (word == "nan" || in_.peek() != "(") return scalar_constant(word);
    const Type type = text::parse_type(in_, word);
    in_.expect("(");
    Inst vector = scalar_constant(in_.take());
    if (vector.type.scalar != type.scalar) in_.fail("the constant is of another type");
    in_.expect(")");
    vector.type = type;
    return vector;
  }

  Inst scalar_constant(std::string_view word) {
    const auto of = [](Type type, Bits bits) {
      return Inst{Op::Constant, type, {}, attr::Literal{bits}};
    };
    if (word == "true" || word == "false") return of(kBool, word == "true" ? 1 : 0);
    if (word == "nan") {
      in_.expect("(");
      if (in_.peek() == "nan") in_.fail_expecting("its bits");
      const Inst bits = scalar_constant(in_.take());
      if (!bits.type.is_integer()) in_.fail("the bits of a NaN are an integer");
      in_.expect(")");
      return of(bits.type == kInt64 ? kFloat64 : kFloat32, bits.bits());
    }
    if (Bits bits = 0; word.ends_with('l')) {
      const char* last = &word.back();
      const auto [end, error] = std::from_chars(&word.front(), last, bits);
      if (error == std::errc{} && end == last) return of(kInt64, bits);
    }
    if (word.find_first_not_of("-0123456789") == std::string_view::npos) {
      return of(kInt32, in_.integer(word));
    }
    const std::string digits(word.substr(0, word.size() - (word.ends_with("inf") ? 0 : 1)));
    char* end = nullptr;
    if (const double real = std::strtod(digits.c_str(), &end);
        word.ends_with('d') && !digits.empty() && *end == '\0') {
      return of(kFloat64, std::bit_cast<Bits>(real));
    }
    const float real = std::strtof(digits.c_str(), &end);
    if (!word.ends_with('f') || digits.empty() || *end != '\0') {
      in_.fail(fmt::format("'{}' is no value, uniform or constant", word));
    }
    return of(kFloat32, std::bit_cast<std::int32_t>(real));
  }

  /// Equal leaves are one value. A coordinate belongs to its block of cells.
  Value place(Inst inst) {
    Leaves& known = inst.op == Op::Cell && in_cells_ ? coordinates_ : leaves_;
    const auto found = std::ranges::find_if(
        known, [&](Value each) { return have_equal_heads(function_[each], inst); });
    if (found != known.end()) return *found;
    function_.insts.push_back(std::move(inst));
    return known.emplace_back(Value{static_cast<int>(function_.insts.size()) - 1});
  }

  static void prepend_leaves(Block& values, const Leaves& leaves) {
    values.insert(values.begin(), leaves.begin(), leaves.end());
  }

  // ---- Attributes

  Attributes attributes(Op op) {
    const auto blanks = []<std::size_t... kKinds>(std::index_sequence<kKinds...>) {
      return std::array{Attributes(std::in_place_index<kKinds>)...};
    }(std::make_index_sequence<std::variant_size_v<Attributes>>());
    return std::visit([this](auto blank) { return this->read(blank); },
                      blanks[info(op).attributes]);
  }

  /// What `inside` reads between brackets.
  Attributes bracketed(const auto& inside) {
    in_.expect("[");
    const Attributes result = inside();
    in_.expect("]");
    return result;
  }

  /// Such as the 2 of `@2`.
  int numbered(char sigil, std::string_view what) {
    if (!in_.peek().starts_with(sigil)) in_.fail_expecting(what);
    return in_.integer(in_.take().substr(1), {.low = 0});
  }

  // One for each kind. Those of leaves never come here.

  static Attributes read(std::monostate none) { return none; }
  static Attributes read(attr::Literal literal) { return literal; }
  static Attributes read(attr::Slot slot) { return slot; }
  static Attributes read(attr::Axis axis) { return axis; }

  Attributes read(Relaxation /*kind*/) {
    if (in_.peek() != "[") return {};
    return bracketed([&] {
      for (int i = 1; !name_of(static_cast<Relaxation>(i)).empty(); ++i) {
        if (in_.accept(name_of(static_cast<Relaxation>(i)))) return static_cast<Relaxation>(i);
      }
      in_.fail_expecting("a relaxation");
    });
  }

  Attributes read(attr::Unsigned is_unsigned) {
    if (in_.peek() != "[") return {};
    return bracketed([&] {
      in_.expect("unsigned");
      return is_unsigned;
    });
  }

  Attributes read(attr::Variable variable) {
    const auto found = variables_.find(in_.peek());
    if (found == variables_.end()) in_.fail_expecting("a declared variable");
    in_.take();
    variable.index = found->second;
    if (in_.peek() != "[") return variable;
    return bracketed([&] {
      in_.expect("in_range");
      return attr::Variable{variable.index, true};
    });
  }

  Attributes read(attr::Element element) {
    const auto found = std::ranges::find(parameters_, in_.peek());
    if (found == parameters_.end()) in_.fail_expecting("a parameter");
    in_.take();
    element.parameter = static_cast<int>(found - parameters_.begin());
    if (in_.peek() != "[") return element;
    return bracketed([&] { return attr::Element{element.parameter, in_.take_field("component")}; });
  }

  Attributes read(attr::Access access) {
    access.buffer = numbered('@', "a buffer");
    if (in_.peek() != "[") return access;
    return bracketed([&] {
      return attr::Access{access.buffer, in_.take_field("stride"), in_.accept("streaming")};
    });
  }

  Attributes read(attr::Update /*kind*/) {
    const int buffer = numbered('@', "a buffer");
    return bracketed([&] { return attr::Update{buffer, operation()}; });
  }

  Attributes read(attr::Lookahead /*kind*/) {
    const int buffer = numbered('@', "a buffer");
    return bracketed([&] { return attr::Lookahead{buffer, in_.take_field("distance")}; });
  }

  Attributes read(attr::Product product) {
    product.sums = numbered('@', "a buffer");
    product.left = numbered('@', "a buffer");
    product.left_is_transposed = in_.accept("transposed");
    product.right = numbered('@', "a buffer");
    product.right_is_transposed = in_.accept("transposed");
    product.overwrites = in_.accept("overwrites");
    return product;
  }

  Attributes read(attr::GridAxis /*kind*/) {
    return bracketed([&] { return attr::GridAxis{in_.take_field("axis")}; });
  }

  Attributes read(attr::Join /*kind*/) {
    return bracketed([&] { return attr::Join{operation()}; });
  }

  Attributes read(attr::Lane /*kind*/) {
    return bracketed([&] { return attr::Lane{in_.take_field("lane")}; });
  }

  Attributes read(attr::Site /*kind*/) { return attr::Site{numbered('!', "a fault site")}; }
  Attributes read(attr::Callee /*kind*/) {
    return attr::Callee{numbered('&', "a native function")};
  }

  Attributes read(attr::Shape /*kind*/) {
    return bracketed([&] {
      BlockShape& shape = function_.shapes.emplace_back();
      while (in_.peek() != "]") {
        const bool names_lanes = in_.accept("lanes");
        const int axis = names_lanes ? 0 : in_.take_choice(text::kAxisWords, "an axis");
        in_.expect("=");
        if (names_lanes) {
          shape.lane_axis = in_.take_choice(text::kAxisWords, "an axis");
          continue;
        }
        const std::vector<int> numbers = in_.integers(in_.take(), '/', 3, {1, 1 << 16});
        if (numbers.size() == 2) in_.fail("expected a count, or count/run/step");
        shape.axes[axis] = {numbers[0], numbers[numbers.size() / 2], numbers.back()};
      }
      return attr::Shape{static_cast<int>(function_.shapes.size()) - 1};
    });
  }

  Attributes read(attr::Pattern /*kind*/) {
    return bracketed([&] {
      std::vector<int>& lanes = function_.patterns.emplace_back();
      while (in_.peek() != "]") lanes.push_back(in_.take_integer());
      return attr::Pattern{static_cast<int>(function_.patterns.size()) - 1};
    });
  }

  Scanner& in_;
  Function function_;
  Builder builder_;
  std::vector<std::string> parameters_;
  std::vector<std::string> slots_;
  std::map<std::string_view, int> variables_;
  std::map<std::string_view, Value> values_;
  Leaves leaves_;
  Leaves coordinates_;
  bool in_cells_ = false;
};

}  // namespace

Function parse(text::Scanner& scanner) { return Parser(scanner).run(); }

Function parse(std::string_view text) {
  Scanner scanner(text, "<text>");
  Function function = parse(scanner);
  if (!scanner.peek().empty()) scanner.fail_expecting("the end of the text");
  return function;
}

}  // namespace cellwise::ir

#pragma once

// Writes one kernel twice, as IR and as JavaScript. Neither is made from the other, so the IR is
// also an oracle for the JavaScript front end.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ir/builder.hpp"
#include "ir/interval.hpp"

namespace cellwise::testing {

/// Whole numbers up to this are floats.
inline constexpr std::int64_t kExactLimit = 1 << 24;

/// The values that something may hold in the specimen's launch, leaving out NaN and infinities.
struct Domain {
  ir::Type type;
  ir::Interval range;
  /// Unless it has been rounded, a Float has at most this many bits after the point.
  int fraction = 0;

  std::int64_t magnitude() const { return std::max(-range.low, range.high); }
  bool is_exact_float() const { return magnitude() <= kExactLimit >> fraction; }
};

struct Term : Domain {
  ir::Value value;
  std::string text;
};

/// A variable or a local array.
struct Place : Domain {
  int variable = 0;
  int length = 0;
  std::string name;
};

/// Something that a statement may leave.
struct Jump {
  ir::Value construct;
  std::string statement;
};

/// What an elementwise operation may give.
Domain domain_of(ir::Op op, const std::vector<Term>& operands);

class Writer {
 public:
  using Body = std::function<void()>;

  explicit Writer(ir::Function& function) : builder_(function) {}

  ir::Builder& builder() { return builder_; }
  /// The body of the JavaScript function.
  const std::string& text() const { return text_; }

  Term integer(std::int32_t value);
  /// The number is `sixteenths / 16`.
  Term real(int sixteenths);
  Term apply(ir::Op op, const std::vector<Term>& operands);
  Term named(Term term);

  Place declare(const Domain& domain, const Term& initial);
  Place declare_array(const Domain& domain, const std::vector<Term>& elements);
  Term get(const Place& place);
  Term get(const Place& array, const Term& index);
  void set(const Place& place, const Term& value);
  void set(const Place& array, const Term& index, const Term& value);

  void branch(const Term& condition, const Body& then, const Body& otherwise = {});
  void scope(const std::function<void(const Jump& leave)>& body);

  using Round = std::function<void(const Term& counter, const Jump& leave, const Jump& skip)>;
  /// The counter takes `count` values, from `first` in steps of `step`.
  void counted_loop(const Term& count, int first, int step, const Round& round);
  /// Goes on while `condition` holds, but for `most` rounds at most.
  void conditional_loop(const std::function<Term()>& condition, int most, const Round& round);

  void jump(const Jump& jump);
  void line(const std::string& text);

 private:
  std::string fresh_name(char prefix) { return prefix + std::to_string(++names_); }
  void indented(const Body& body);
  void loop_body(ir::Value loop, const std::string& label, const Term& counter, const Round& round);

  ir::Builder builder_;
  std::string text_;
  int depth_ = 1;
  int names_ = 0;
};

/// Such as "a, b, c".
std::string list_text(const std::vector<Term>& terms);

}  // namespace cellwise::testing

#include "passes/prepare/encode_accumulators.hpp"

#include <map>

#include "passes/math/float_format.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// A scale holds an exponent, and below that the bits in one digit.
constexpr int kWidthBits = 8;
Expr exponent_in(Expr scale) { return scale >> kWidthBits; }
Expr width_in(Expr scale) { return scale & ((1 << kWidthBits) - 1); }
Expr digit_mask(Expr scale) { return (scale.like(1) << width_in(scale)) - 1; }

/// Shifts left or right by any count.
Expr shifted(Expr word, Expr left) {
  const Expr moved = select(left < 0, word >> -left, word << left);
  return select(left.apply(Op::Abs) < word.type().width(), moved, 0);
}

/// Where a contribution is not finite, the digits count the infinities of each sign, and the NaNs.
Exprs digits_of(Expr number, Expr scale) {
  const FloatFields fields(number);
  const FloatFormat format(number);
  const Expr is_special = equal(exponent_in(scale), format.special_exponent());
  const std::array tallies{fields.is_infinite() & !fields.is_negative,
                           fields.is_infinite() & fields.is_negative, fields.is_nan()};
  const Expr lead = fields.exponent - exponent_in(scale) - (format.fraction_bits + 1);
  Exprs digits;
  for (int i = 0; i < kDigits; ++i) {
    const Expr digit =
        shifted(fields.mantissa, width_in(scale) * (i + 1) + lead) & digit_mask(scale);
    digits.push_back(select(is_special, select(tallies.at(i), digit.like(1), 0),
                            select(fields.is_negative, -digit, digit)));
  }
  return digits;
}

/// Leaves all digits but the first without a sign.
void propagate_carries(Exprs& digits, Expr scale) {
  for (int i = kDigits - 1; i > 0; --i) {
    digits[i - 1] = digits[i - 1] + (digits[i] >> width_in(scale));
    digits[i] = digits[i] & digit_mask(scale);
  }
}

class AccumulatorEncoder final : public Rewriter {
 public:
  explicit AccumulatorEncoder(const Function& cell) : Rewriter(cell) {
    std::vector<Parameter>& parameters = function().parameters;
    for (int i = 0; i < std::ssize(cell.parameters); ++i) {
      const Encoding encoding = encoding_of(cell.parameters[i], cell.math);
      if (encoding == Encoding::None) continue;
      parameters[i].element.storage = words_for(parameters[i].element.storage);
      if (encoding == Encoding::Key) continue;
      exponents_[i] = static_cast<int>(parameters.size());
      for (const auto role : {Parameter::Role::Max, Parameter::Role::Input}) {
        parameters.push_back(Parameter(parameters[i]));
        parameters.back().role = role;
      }
      parameters[i].element.components *= kDigits;
    }
    // An integer would get a variant for each of its values.
    if (!exponents_.empty()) parameters.push_back({"launch", {Storage::Float32}});
  }

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op != Op::Write) return copy(old);
    const Parameter& array = source().parameters[inst.parameter()];
    std::vector<Value> indices = translate(inst).operands;
    const Expr number = expr(indices.back());
    indices.pop_back();
    switch (encoding_of(array, source().math)) {
      case Encoding::None: return copy(old);
      case Encoding::Key:
        write(inst.parameter(), indices, to_key(number, array.element.storage, array.role),
              inst.component());
        break;
      case Encoding::Digits: add_digits(inst, indices, number); break;
    }
    return {};
  }

  void add_digits(const Inst& inst, const std::vector<Value>& indices, Expr number) {
    const int exponents = exponents_.at(inst.parameter());
    const int first_digit = inst.component() * kDigits;
    const auto survey = [&] {
      const Expr exponent = FloatFields(number).exponent;
      write(exponents, indices, exponent, inst.component());
      write(inst.parameter(), indices, exponent.like(1), first_digit);
    };
    const auto add = [&] {
      const Expr scale = expr(read(exponents + 1, indices, inst.component()));
      for (int i = first_digit; const Expr digit : digits_of(number, scale)) {
        write(inst.parameter(), indices, digit, i++);
      }
    };
    const Expr launch = expr(scalar(static_cast<int>(function().parameters.size()) - 1));
    if_else(launch < 1, survey, add);
  }

  /// For each accumulator with Digits, the parameter of its exponents. Its scales come next.
  std::map<int, int> exponents_;
};

}  // namespace

Encoding encoding_of(const Parameter& parameter, MathMode mode) {
  const Storage storage = parameter.element.storage;
  if (!parameter.is_accumulator()) return Encoding::None;
  if (parameter.role != Parameter::Role::Sum) {
    return storage == words_for(storage) ? Encoding::None : Encoding::Key;
  }
  return is_float(storage) && mode == MathMode::Strict ? Encoding::Digits : Encoding::None;
}

Function encode_accumulators(const Function& cell) { return AccumulatorEncoder(cell).run(); }

Expr to_key(Expr number, Storage storage, Parameter::Role role) {
  const FloatFormat format(number);
  if (!is_float(storage)) return number ^ format.sign_bit();
  const Expr bits = number.apply(Op::Bitcast);
  const Expr nan = role == Parameter::Role::Min ? format.sign_bit() : ~format.sign_bit();
  return select(FloatFields(number).is_nan(), nan,
                select(bits < 0, bits ^ ~format.sign_bit(), bits));
}

Expr from_key(Expr key, Storage storage) {
  const Expr sign = FloatFormat(key).sign_bit();
  return is_float(storage) ? select(key < 0, key ^ ~sign, key).apply(Op::Bitcast) : key ^ sign;
}

Expr scale_for(Expr exponent, Expr count) {
  // The sum of a digit leaves room for a sign and a carry.
  const Expr width = max(max(count, 1).apply(Op::Clz) - 2, 1);
  return (max(exponent, 1) << kWidthBits) | width;
}

Expr from_digits(Exprs digits, Expr scale) {
  const FloatFormat format(scale);
  const Expr has_nan = (digits[2] > 0) | ((digits[0] > 0) & (digits[1] > 0));
  const Expr special = select(has_nan, format.infinity() | (format.infinity() >> 1),
                              format.infinity() | select(digits[1] > 0, format.sign_bit(), 0));

  // Digits of one sign are added without cancellation.
  propagate_carries(digits, scale);
  const Expr is_negative = digits[0] < 0;
  for (Expr& digit : digits) digit = select(is_negative, -digit, digit);
  propagate_carries(digits, scale);
  Expr total = digits.back().apply(Op::IntToFloat);
  for (int i = kDigits - 2; i >= 0; --i) {
    total = total * format.power_of_two(-width_in(scale)) + digits[i].apply(Op::IntToFloat);
  }

  // The first digit's unit may be too small for one float.
  const Expr unit = exponent_in(scale) + 1 - format.bias - width_in(scale);
  total = total * format.power_of_two(unit >> 1) * format.power_of_two(unit - (unit >> 1));
  return select(equal(exponent_in(scale), format.special_exponent()), special.apply(Op::Bitcast),
                select(is_negative, -total, total));
}

}  // namespace cellwise::passes

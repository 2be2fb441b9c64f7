#include "ir/random.hpp"

#include <array>

#include "ir/expr.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::ir {
namespace {

/// The first word of Threefry-2x32 (Salmon, Moraes, Dror and Shaw, 2011). Thirteen rounds are the
/// fewest that its authors found to pass BigCrush.
Expr threefry(Expr a, Expr b, Expr key0, Expr key1) {
  constexpr int kRounds = 13;
  constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
  const std::array keys{key0, key1, key0 ^ key1 ^ 0x1BD11BDA};
  a = a + keys[0];
  b = b + keys[1];
  for (int round = 1; round <= kRounds; ++round) {
    const int rotation = kRotations[(round - 1) % kRotations.size()];
    a = a + b;
    b = ((b << rotation) | b.apply(Op::UShr, 32 - rotation)) ^ a;
    if (round % 4 == 0) {
      const int injection = round / 4;
      a = a + keys[injection % 3];
      b = b + keys[(injection + 1) % 3] + injection;
    }
  }
  return a;
}

}  // namespace

Value RandomStream::next(Builder& builder) {
  if (draws_ < 0) draws_ = builder.variable(kInt32);
  const Expr draw(builder, builder.get(draws_));
  builder.set(draws_, draw + 1);
  const Expr bits =
      threefry(draw.like(builder.flat_cell()), draw, draw.like(builder.uniform(slot::kSeed)),
               draw.like(builder.uniform(slot::kSeed + 1)));
  return bits.apply(Op::UShr, 8).apply(Op::IntToFloat) * 0x1p-24F;
}

}  // namespace cellwise::ir

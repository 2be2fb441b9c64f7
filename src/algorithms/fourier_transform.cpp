// This is Stockham's algorithm. In each pass, a cell does one small transform and
// yields the results as planes. So every pass moves one digit of the index to the front, and the
// array that was [outer, length, inner] ends as [length, outer, inner], with no pass for sorting. A
// length with a large prime factor becomes a convolution, by Bluestein's algorithm.

#include "algorithms/fourier_transform.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "algorithms/complex.hpp"
#include "algorithms/launch.hpp"
#include "cellwise/algorithms.hpp"

namespace cellwise::algorithms {
namespace {

using namespace ir;

/// The numbers of a larger transform would not stay in registers.
constexpr int kLargestRadix = 16;
constexpr int kLargestGpuRadix = 64;
constexpr int kLargestPrimeRadix = 31;

Element complex_of(const AnyArray& array) { return {array.element().storage, 2}; }

/// Empty where a prime factor is too large.
std::vector<int> radices_of(int length, int largest) {
  std::vector<int> radices;
  do {
    int radix = largest;
    while (length % radix != 0) --radix;
    if (radix == 1) radix = least_factor(length);
    if (radix > std::max(largest, kLargestPrimeRadix)) return {};
    length /= radices.emplace_back(radix);
  } while (length > 1);
  return radices;
}

/// Each pass is a trip through memory, which a GPU's many registers can save.
std::vector<int> radices_for(const AnyArray& array, int length) {
  const Target& target = target_of(array);
  std::vector<int> usual = radices_of(length, kLargestRadix);
  if (!target.has_threads() || target.emulates_threads || usual.empty() ||
      array.element().storage != Storage::Float32)
    return usual;
  for (int largest = 2 * kLargestRadix; largest <= kLargestGpuRadix; largest *= 2) {
    std::vector<int> fewer = radices_of(length, largest);
    const auto is_smooth = [](int radix) { return radix <= kLargestRadix || radix % 8 == 0; };
    if (!fewer.empty() && fewer.size() < usual.size() && std::ranges::all_of(fewer, is_smooth))
      usual = std::move(fewer);
  }
  return usual;
}

AnyArray roots_of_unity(const AnyArray& like, int order) {
  const Element element = complex_of(like);
  const AnyKernel kernel = built_kernel("roots " + runtime::describe(element), [&] {
    CellBuilder builder("roots of unity");
    const Complex root = root_of_unity(builder.expr(builder.cell(0)), builder.expr(builder.size(0)),
                                       element.storage);
    return builder.finish({element}, root.components());
  });
  return call_one(kernel.on(like.device()), order, {});
}

/// Takes [done, outer, radix, rest], the roots of unity, and the step from one that it needs to the
/// next. The grid is [done, outer, rest], without the axes that `in_grid` leaves out.
Function write_pass(Element given, int radix, Sense sense, std::array<bool, 3> in_grid) {
  CellBuilder builder(fmt::format("fft by {}", radix));
  const Element complex{given.storage, 2};
  const int numbers = builder.take_array(given, 4);
  const int roots = builder.take_array(complex);
  const Expr step = builder.take_number();
  std::array<Value, 3> at;
  for (int axis = 2, next = 0; axis >= 0; --axis)
    at[axis] = in_grid[axis] ? builder.cell(next++) : builder.integer(0);

  // Exchanging the real and imaginary parts before and after inverts a transform.
  const auto oriented = [&](Complex z) {
    return sense == Sense::Inverse ? Complex{z.imaginary, z.real} : z;
  };
  std::vector<Complex> terms;
  for (int r = 0; r < radix; ++r) {
    const Complex term = oriented(
        Complex::of(builder.read_element(numbers, {at[0], at[1], builder.integer(r), at[2]})));
    terms.push_back(r > 0 && in_grid[0]
                        ? term * Complex::of(builder.read_element(roots, {step * r * at[0]}))
                        : term);
  }
  Exprs results;
  for (Complex each : small_transform(terms)) {
    if (sense == Sense::Inverse) each = oriented(each) * each.real.float_like(1.0 / radix);
    results.insert(results.end(), {each.real, each.imaginary});
  }
  Output planes = complex;
  planes.count = radix;
  planes.is_planar = true;
  return builder.finish({planes}, results);
}

AnyArray transform_in_passes(AnyArray array, Batch batch, const std::vector<int>& radices,
                             Sense sense) {
  const AnyArray roots = roots_of_unity(array, batch.length);
  int done = 1;
  for (const int radix : radices) {
    const int left = batch.length / done / radix;
    const std::array extents{done, batch.outer, left * batch.inner};
    // An axis of one cell would leave the lanes empty.
    std::array<bool, 3> in_grid{};
    Shape grid;
    for (int axis = 0; axis < 3; ++axis) {
      in_grid[axis] = extents[axis] != 1;
      if (in_grid[axis]) grid.append(extents[axis]);
    }
    const Element given = array.element();
    const std::string key =
        fmt::format("fft {} {} {} {} {} {}", runtime::describe(given), radix,
                    static_cast<int>(sense), in_grid[0], in_grid[1], in_grid[2]);
    array =
        call_one(built_kernel(key, [&] { return write_pass(given, radix, sense, in_grid); }), grid,
                 {viewed(array, {done, batch.outer, radix, extents[2]}, given), roots, left});
    done *= radix;
  }
  return array;
}

/// e^(sign pi i j^2 / length) for |j| below the length, where j counts back from the end too.
AnyArray chirp(const AnyArray& like, int length, int padded, int sign) {
  const Element element = complex_of(like);
  const AnyKernel kernel = built_kernel("chirp " + runtime::describe(element), [&] {
    CellBuilder builder("chirp");
    const Expr n = builder.take_number();
    const Expr flip = builder.take_number(element.storage);
    const Expr x = builder.expr(builder.cell(0));
    const Expr j = min(x, builder.expr(builder.size(0)) - x);
    // The square modulo 2n, one bit at a time, since it would overflow.
    constexpr int kBits = 28;
    const int square = builder.variable(kInt32);
    builder.repeat(builder.integer(kBits), [&](Value i) {
      const Expr bit = (j >> (j.like(kBits - 1) - i)) & 1;
      builder.set(square, (builder.expr(builder.get(square)) * 2 + bit * j).apply(Op::URem, n * 2));
    });
    const Complex root = root_of_unity(builder.expr(builder.get(square)), n * 2, element.storage);
    return builder.finish({element},
                          {select(j < n, root.real, 0), select(j < n, root.imaginary * flip, 0)});
  });
  return call_one(kernel.on(like.device()), padded, {length, -sign});
}

/// Multiplies along the middle axis, which is cut or padded with zeros to `length`.
AnyArray modulated(const AnyArray& array, Batch batch, const AnyArray& factors, int length,
                   double scale = 1) {
  const Element given = array.element();
  const AnyKernel kernel = built_kernel("modulate " + runtime::describe(given), [&] {
    CellBuilder builder("modulate");
    const Complex number =
        Complex::of(builder.read_element(builder.take_array(given, 3), builder.own_indices(3)));
    const Complex factor =
        Complex::of(builder.read_element(builder.take_array(factors.element()), {builder.cell(1)}));
    return builder.finish({factors.element()},
                          (number * factor * builder.take_number(given.storage)).components());
  });
  return call_one(
      kernel, {batch.outer, length, batch.inner},
      {viewed(array, {batch.outer, batch.length, batch.inner}, given), flattened(factors), scale});
}

/// The transpose of a transform is the opposite one but for a factor, with its axis put back. Of a
/// real input, it has only the real parts.
AnyArray transposed_transform(const AnyArray& cotangents, Batch batch, Sense sense, Element input) {
  const AnyArray opposite =
      fourier_transform(cotangents, {1, batch.length, batch.outer * batch.inner},
                        sense == Sense::Forward ? Sense::Inverse : Sense::Forward);
  const AnyKernel scale = built_kernel("scale " + runtime::describe(input), [&] {
    CellBuilder builder("scale");
    Exprs parts =
        builder.read_element(builder.take_array(opposite.element(), 3), builder.own_indices(3));
    const Expr factor = builder.take_number(input.storage);
    parts.erase(parts.begin() + input.components, parts.end());
    for (Expr& each : parts) each = each * factor;
    return builder.finish({input}, parts);
  });
  return call_one(
      scale, {batch.outer, batch.length, batch.inner},
      {opposite.reshaped({batch.length, batch.outer, batch.inner}, 2).transposed({1, 0, 2}),
       sense == Sense::Forward ? batch.length : 1.0 / batch.length});
}

}  // namespace

AnyArray fourier_transform(const AnyArray& array, Batch batch, Sense sense) {
  if (is_tracked(array)) {
    return Rule::linear([=](const AnyArray& each) { return fourier_transform(each, batch, sense); },
                        [=, input = array.element()](const AnyArray& each) {
                          return transposed_transform(each, batch, sense, input);
                        })(array);
  }
  if (const std::vector<int> radices = radices_for(array, batch.length); !radices.empty()) {
    return transform_in_passes(array, batch, radices, sense);
  }
  const int sign = sense == Sense::Forward ? -1 : 1;
  const auto padded = static_cast<int>(std::bit_ceil(2U * batch.length - 1));
  const AnyArray factors = chirp(array, batch.length, padded, sign);
  const AnyArray filter = fourier_transform(chirp(array, batch.length, padded, -sign),
                                            {.length = padded}, Sense::Forward);
  const AnyArray spectrum = fourier_transform(modulated(array, batch, factors, padded),
                                              {batch.outer, padded, batch.inner}, Sense::Forward);
  const Batch in_front{1, padded, batch.outer * batch.inner};
  const AnyArray convolved =
      fourier_transform(modulated(spectrum, in_front, filter, padded), in_front, Sense::Inverse);
  return modulated(convolved, in_front, factors, batch.length,
                   sense == Sense::Forward ? 1 : 1.0 / batch.length);
}

}  // namespace cellwise::algorithms

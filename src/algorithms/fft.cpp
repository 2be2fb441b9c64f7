// The public transforms, which take several axes and real numbers.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "algorithms/complex.hpp"
#include "algorithms/fourier_transform.hpp"
#include "algorithms/launch.hpp"
#include "cellwise/algorithms.hpp"

namespace cellwise::algorithms {
namespace {

using namespace ir;

/// An array whose axes change places as they are transformed.
class Spectrum {
 public:
  Spectrum(std::string_view name, const AnyArray& array, const std::vector<int>& wanted)
      : name_(name), order_(array.rank()) {
    if (target_of(array).draws()) is_threaded(array, name);
    if (array.element().components > 2)
      refuse(name, "real numbers, or complex ones as vectors of two", array);
    array_ =
        cast(array, size_of(array.element().storage) == 8 ? Storage::Float64 : Storage::Float32);
    std::iota(order_.begin(), order_.end(), 0);
    for (const int axis : wanted.empty() ? order_ : wanted) {
      axes.push_back(checked_axis(name, array, axis));
      if (std::ranges::count(axes, axes.back()) > 1)
        throw ArgumentError(fmt::format("{} is given the axis {} twice", name, axis));
    }
    if (axes.empty()) refuse(name, "at least one axis", array);
  }

  /// Taking the innermost first leaves all in their old places, if all are transformed.
  void transform_all(std::vector<int> some, Sense sense) {
    std::ranges::sort(some, std::greater{});
    for (const int axis : some) {
      const Batch batch = batch_of(axis);
      std::vector extents(array_.shape().begin(), array_.shape().end());
      const int place = place_of(axis);
      std::rotate(extents.begin(), extents.begin() + place, extents.begin() + place + 1);
      std::rotate(order_.begin(), order_.begin() + place, order_.begin() + place + 1);
      array_ = fourier_transform(array_, batch, sense).reshaped(extents, 2);
    }
  }

  void keep_first_half(int axis) {
    array_ = array_.sliced(place_of(axis), 0, batch_of(axis).length / 2 + 1);
  }

  /// The reverse: each further number is the conjugate of its mirror image.
  void restore_second_half(int axis, std::int64_t length) {
    const Batch batch = batch_of(axis);
    if (length < 1 || length > kLongestTransform || batch.length != length / 2 + 1) {
      throw ArgumentError(fmt::format(
          "{} is given {} numbers along axis {}, which come from the length {} or {}, and not {}",
          name_, batch.length, axis, 2 * batch.length - 2, 2 * batch.length - 1, length));
    }
    const Element given = array_.element();
    const AnyKernel kernel = built_kernel("mirror " + runtime::describe(given), [&] {
      CellBuilder builder("mirror");
      const Expr j = builder.expr(builder.cell(1));
      const Expr mirrored = builder.expr(builder.size(1)) - j;
      const Complex number = Complex::of(builder.read_element(
          builder.take_array(given, 3), {builder.cell(2), min(j, mirrored), builder.cell(0)}));
      return builder.finish(
          {{given.storage, 2}},
          {number.real, select(mirrored < j, -number.imaginary, number.imaginary)});
    });
    std::vector extents(array_.shape().begin(), array_.shape().end());
    extents[place_of(axis)] = length;
    array_ = call_one(kernel, {batch.outer, length, batch.inner},
                      {viewed(array_, {batch.outer, batch.length, batch.inner}, given)})
                 .reshaped(extents, 2);
  }

  void keep_real_parts() {
    array_ = array_.reshaped(2 * array_.shape().count()).strided(array_.shape(), array_.strides());
  }

  AnyArray result() const {
    std::vector<int> places(order_.size());
    for (int axis = 0; axis < std::ssize(places); ++axis) places[axis] = place_of(axis);
    return array_.transposed(places).materialized();
  }

  /// Those to transform, as the user gave them.
  std::vector<int> axes;

 private:
  int place_of(int axis) const {
    return static_cast<int>(std::ranges::find(order_, axis) - order_.begin());
  }

  Batch batch_of(int axis) const {
    count_of(array_);
    const int place = place_of(axis);
    if (array_.shape()[place] < 1 || array_.shape()[place] > kLongestTransform) {
      refuse(name_, "1 to 2^26 numbers along an axis", array_);
    }
    Batch batch;
    for (int i = 0; i < array_.rank(); ++i) {
      (i < place    ? batch.outer
       : i == place ? batch.length
                    : batch.inner) *= static_cast<int>(array_.shape()[i]);
    }
    return batch;
  }

  std::string_view name_;
  AnyArray array_;
  /// The user's axis that lies at each place.
  std::vector<int> order_;
};

}  // namespace
}  // namespace cellwise::algorithms

namespace cellwise {

using algorithms::Sense;
using algorithms::Spectrum;

AnyArray fft(const AnyArray& array, const std::vector<int>& axes) {
  Spectrum spectrum("fft", array, axes);
  spectrum.transform_all(spectrum.axes, Sense::Forward);
  return spectrum.result();
}

AnyArray ifft(const AnyArray& array, const std::vector<int>& axes) {
  Spectrum spectrum("ifft", array, axes);
  spectrum.transform_all(spectrum.axes, Sense::Inverse);
  return spectrum.result();
}

AnyArray rfft(const AnyArray& array, const std::vector<int>& axes) {
  algorithms::require_numbers("rfft", array);
  Spectrum spectrum("rfft", array, axes);
  const int halved = spectrum.axes.back();
  spectrum.transform_all({halved}, Sense::Forward);
  spectrum.keep_first_half(halved);
  spectrum.transform_all({spectrum.axes.begin(), spectrum.axes.end() - 1}, Sense::Forward);
  return spectrum.result();
}

AnyArray irfft(const AnyArray& array, std::int64_t length, const std::vector<int>& axes) {
  Spectrum spectrum("irfft", array, axes);
  const int halved = spectrum.axes.back();
  spectrum.transform_all({spectrum.axes.begin(), spectrum.axes.end() - 1}, Sense::Inverse);
  spectrum.restore_second_half(halved, length);
  spectrum.transform_all({halved}, Sense::Inverse);
  spectrum.keep_real_parts();
  return spectrum.result();
}

}  // namespace cellwise

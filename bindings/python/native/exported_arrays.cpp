#include "exported_arrays.hpp"

#include <bit>

#include "cellwise/cuda.hpp"
#include "runtime/access.hpp"
#include "runtime/device_state.hpp"
#include "runtime/memory.hpp"
#include "runtime/view.hpp"

namespace cellwise::python {
namespace {

/// Contents on the host, and what keeps them there.
struct Contents {
  std::optional<Mapped<std::byte>> mapped;
  std::unique_ptr<std::byte[]> copy;
};

/// `owner` keeps the data, which is in row-major order.
template <typename... Traits, typename Owner>
nb::object as_ndarray(const Handle& handle, const void* data, std::unique_ptr<Owner> owner,
                      int device_type, int device_number = 0) {
  const nb::capsule capsule(owner.release(),
                            [](void* held) noexcept { delete static_cast<Owner*>(held); });
  std::array<std::size_t, kMaxAxes> extents{};
  std::ranges::copy(handle.array.shape(), extents.begin());
  return nb::ndarray<Traits...>(const_cast<void*>(data), handle.array.rank(), extents.data(),
                                capsule, nullptr, dlpack_type(handle.type()), device_type,
                                device_number)
      .cast();
}

/// An array that another library uses on its GPU, for work on a stream as DLPack names it.
struct Lent {
  Lent(const AnyArray& given, bool writable, std::intptr_t stream)
      : is_on_other_stream(stream != kDefaultStream) {
    const nb::gil_scoped_release without_gil;
    const bool must_copy = writable && runtime::Access::is_shared(given);
    array = given;
    if (!runtime::is_contiguous(array) || (writable && array.is_view())) {
      array = array.materialized();
    } else if (must_copy) {
      runtime::Access::writable_buffer(array);
    }
    address = const_cast<void*>(cuda::address_of(array));
    if (stream != kNoStream) cuda::wait_for(std::bit_cast<cuda::Stream>(stream), array.device());
  }
  Lent(const Lent&) = delete;

  // Its memory goes back to our stream. The other may still read it, or be gone by now.
  ~Lent() {
    if (!is_on_other_stream || !nb::is_alive()) return;
    std::optional<nb::gil_scoped_release> without_gil;
    if (PyGILState_Check() != 0) without_gil.emplace();
    try {
      runtime::Access::backend(array.device()).interchange()->finish_all();
    } catch (const DeviceError&) {
      return;  // The next call reports it.
    }
  }

  AnyArray array;
  void* address = nullptr;
  bool is_on_other_stream;
};

template <typename... Traits>
nb::object hand_over(const Handle& handle, bool writable) {
  const AnyArray& array = handle.array;
  const bool must_copy = !runtime::Access::memory(array)->device()->is_synchronous() ||
                         (writable && runtime::Access::is_shared(array));
  auto contents = std::make_unique<Contents>();
  {
    const nb::gil_scoped_release without_gil;
    if (must_copy) {
      const std::size_t bytes = runtime::Access::bytes(array);
      contents->copy = std::make_unique_for_overwrite<std::byte[]>(bytes);
      array.read_into(std::span(contents->copy.get(), bytes));
    } else {
      contents->mapped = array.map<std::byte>();
    }
  }
  const std::byte* data = contents->mapped ? contents->mapped->data() : contents->copy.get();
  return as_ndarray<Traits...>(handle, data, std::move(contents), nb::device::cpu::value);
}

}  // namespace

nb::object to_numpy(const Handle& handle, bool writable) {
  if (handle.type().storage == Storage::BFloat16) {
    throw ArgumentError(
        "NumPy has no bfloat16; keep the result as a cw.Array, and call astype(np.float32) on "
        "that");
  }
  return writable ? hand_over<nb::numpy>(handle, true)
                  : hand_over<nb::numpy, nb::ro>(handle, false);
}

nb::object to_dlpack(const Handle& handle, bool writable) {
  return writable ? hand_over<nb::array_api>(handle, true)
                  : hand_over<nb::array_api, nb::ro>(handle, false);
}

nb::object to_gpu_dlpack(const Handle& handle, bool writable, std::intptr_t stream) {
  auto lent = std::make_unique<Lent>(handle.array, writable, stream);
  const void* address = lent->address;
  const int kind = nb::device::cuda::value;
  const int gpu = cuda::ordinal_of(handle.array.device());
  return writable ? as_ndarray<nb::array_api>(handle, address, std::move(lent), kind, gpu)
                  : as_ndarray<nb::array_api, nb::ro>(handle, address, std::move(lent), kind, gpu);
}

nb::object to_gpu_tensor(const Handle& result, const ExchangeApi& api) {
  struct Described : Lent {
    using Lent::Lent;
    std::array<std::int64_t, kMaxAxes> extents{};
    std::array<std::int64_t, kMaxAxes> strides{};
  };
  const int gpu = cuda::ordinal_of(result.array.device());
  const auto stream = std::bit_cast<std::intptr_t>(api.current_stream(gpu));
  const auto lent =
      std::make_shared<Described>(result.array, true, stream != 0 ? stream : kDefaultStream);
  const Shape& shape = result.array.shape();
  std::int64_t count = 1;
  for (int axis = shape.rank() - 1; axis >= 0; count *= shape[axis--]) {
    lent->extents[axis] = shape[axis];
    lent->strides[axis] = count;
  }
  return api.give({.data = lent->address,
                   .device = {nb::device::cuda::value, gpu},
                   .ndim = shape.rank(),
                   .dtype = dlpack_type(result.type()),
                   .shape = lent->extents.data(),
                   .strides = lent->strides.data()},
                  lent);
}

nb::tuple to_tuple(const Shape& shape) {
  nb::list extents;
  for (const std::int64_t extent : shape) extents.append(extent);
  return nb::tuple(extents);
}

}  // namespace cellwise::python

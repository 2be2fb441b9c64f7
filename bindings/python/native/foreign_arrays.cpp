#include "foreign_arrays.hpp"

#include <nanobind/ndarray.h>

#include <bit>
#include <cstring>
#include <vector>

#include "cellwise/cuda.hpp"
#include "runtime/access.hpp"
#include "runtime/device_state.hpp"
#include "runtime/memory.hpp"

namespace cellwise::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// DLPack's names for CUDA's legacy default stream, which our devices use, and for none.
constexpr std::intptr_t kDefaultStream = 1;
constexpr std::intptr_t kNoStream = -1;

nb::dlpack::dtype dlpack_type(Code code, std::size_t bytes) {
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * bytes), 1};
}

nb::dlpack::dtype dlpack_type(DataType type) {
  const Code code = type.meaning == Meaning::Booleans   ? Code::Bool
                    : type.meaning == Meaning::Complex  ? Code::Complex
                    : type.storage == Storage::BFloat16 ? Code::Bfloat
                    : is_float(type.storage)            ? Code::Float
                    : is_unsigned(type.storage)         ? Code::UInt
                                                        : Code::Int;
  return dlpack_type(code, size_of(type.element()));
}

std::optional<DataType> data_type(nb::dlpack::dtype given) {
  for (int i = 0; i <= static_cast<int>(Storage::BFloat16); ++i) {
    const DataType type{static_cast<Storage>(i)};
    if (dlpack_type(type) == given) return type;
  }
  for (const char* name : {"bool", "complex64", "complex128"}) {
    if (dlpack_type(DataType::named(name)) == given) return DataType::named(name);
  }
  return std::nullopt;
}

/// The format is that of Python's `struct`, with NumPy's Z for complex numbers.
std::optional<DataType> data_type(const Py_buffer& buffer) {
  constexpr std::size_t kWidestElement = 16;
  std::string_view format = buffer.format != nullptr ? buffer.format : "B";
  format.remove_prefix(std::min(format.find_first_not_of("@=<"), format.size()));
  const auto bytes = static_cast<std::size_t>(buffer.itemsize);
  if (format == "Zf" || format == "Zd") return data_type(dlpack_type(Code::Complex, bytes));
  for (const auto& [letters, code] : {std::pair{"fde", Code::Float},
                                      {"bhilqn", Code::Int},
                                      {"BHILQN", Code::UInt},
                                      {"?", Code::Bool}}) {
    if (format.size() == 1 && bytes < kWidestElement && std::strchr(letters, format[0]) != nullptr)
      return data_type(dlpack_type(code, bytes));
  }
  return std::nullopt;
}

void require_few_axes(std::size_t rank) {
  if (rank <= kMaxAxes) return;
  throw ArgumentError("an array has at most 6 axes, and this one has " + std::to_string(rank));
}

struct HeldBuffer {
  HeldBuffer() = default;
  HeldBuffer(const HeldBuffer&) = delete;
  ~HeldBuffer() {
    const nb::gil_scoped_acquire with_gil;
    PyBuffer_Release(&view);
  }

  Py_buffer view{};
};

std::optional<ForeignArray> from_buffer(nb::handle object) {
  const auto held = std::make_shared<HeldBuffer>();
  const Py_buffer& view = held->view;
  if (PyObject_GetBuffer(object.ptr(), &held->view, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const std::optional<DataType> type = data_type(view);
  if (!type) return std::nullopt;
  require_few_axes(view.ndim);
  ForeignArray array{.data = static_cast<const std::byte*>(view.buf), .type = *type, .owner = held};
  for (int axis = 0; axis < view.ndim; ++axis) array.shape.append(view.shape[axis]);
  // Some exporters give no strides for rows that lie one after the other.
  Py_ssize_t packed = view.itemsize;
  for (int axis = view.ndim - 1; axis >= 0; packed *= view.shape[axis--]) {
    const Py_ssize_t bytes = view.strides != nullptr ? view.strides[axis] : packed;
    if (bytes % view.itemsize != 0) return std::nullopt;
    array.strides[axis] = bytes / view.itemsize;
  }
  return array;
}

/// In the versioned form, unless the library is too old for that. None if it refuses.
nb::object capsule_of(nb::handle object) {
  using namespace nb::literals;
  // PyTorch may only note that a tensor is negated, and exports it without that.
  const bool is_negated = nb::hasattr(object, "is_neg") && nb::bool_(object.attr("is_neg")());
  if (is_negated || !nb::hasattr(object, "__dlpack__")) return nb::none();
  try {
    const nb::object kind = object.attr("__dlpack_device__")()[0];
    const nb::object stream =
        kind.equal(nb::int_(nb::device::cuda::value)) ? nb::object(nb::int_(kDefaultStream)) : nb::none();
    try {
      return object.attr("__dlpack__")(
          "stream"_a = stream,
          "max_version"_a = nb::make_tuple(nb::dlpack::major_version, nb::dlpack::minor_version));
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_TypeError)) throw;
      return object.attr("__dlpack__")("stream"_a = stream);
    }
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    return nb::none();
  }
}

std::optional<ForeignArray> from_dlpack(nb::handle object) {
  // A GPU's queue may hold it until after Python has ended.
  const std::shared_ptr<nb::ndarray<nb::ro>> tensor(new nb::ndarray<nb::ro>, [](auto* held) {
    if (nb::is_alive()) delete held;
  });
  if (const nb::object capsule = capsule_of(object);
      capsule.is_none() || !nb::try_cast(capsule, *tensor, false))
    return std::nullopt;
  const std::optional<DataType> type = data_type(tensor->dtype());
  const bool is_on_gpu = tensor->device_type() == nb::device::cuda::value;
  const bool is_on_host = tensor->device_type() == nb::device::cpu::value ||
                          tensor->device_type() == nb::device::cuda_host::value;
  if (!type || !(is_on_gpu || is_on_host)) return std::nullopt;
  require_few_axes(tensor->ndim());
  ForeignArray array{
      .data = static_cast<const std::byte*>(tensor->data()), .type = *type, .owner = tensor};
  for (std::size_t axis = 0; axis < tensor->ndim(); ++axis) {
    array.shape.append(tensor->shape(axis));
    array.strides[axis] = tensor->stride(axis);
  }
  if (is_on_gpu) array.gpu = tensor->device_id();
  return array;
}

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
  return nb::ndarray<Traits...>(const_cast<void*>(data), handle.array.rank(), extents.data(), capsule,
                                nullptr, dlpack_type(handle.type()), device_type, device_number)
      .cast();
}

/// An array that another library uses on its GPU.
struct Lent {
  Lent(AnyArray given, bool is_elsewhere) : array(std::move(given)), is_on_other_stream(is_elsewhere) {}
  Lent(const Lent&) = delete;
  // Its memory goes back to our stream. The other may still read it, or be gone by now.
  ~Lent() {
    if (!is_on_other_stream) return;
    const nb::gil_scoped_release without_gil;
    try {
      runtime::Access::backend(array.device()).interchange()->finish_all();
    } catch (const DeviceError&) {
      return;  // The next call reports it.
    }
  }

  AnyArray array;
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

std::optional<ForeignArray> ForeignArray::of(nb::handle object) {
  // The arrays of CuPy and JAX have the buffer protocol too, which refuses them on a GPU.
  std::optional<ForeignArray> array;
  if (PyObject_CheckBuffer(object.ptr()) != 0) array = from_buffer(object);
  return array ? array : from_dlpack(object);
}

AnyArray ForeignArray::on(const Device& device) const {
  const Element element = type.element();
  const auto size = static_cast<std::int64_t>(size_of(element));
  std::int64_t count = 1, first = 0, last = 0;
  bool is_dense = true;
  for (int axis = shape.rank() - 1; axis >= 0; count *= shape[axis--]) {
    is_dense = is_dense && (shape[axis] == 1 || strides[axis] == count);
    (strides[axis] < 0 ? first : last) += (shape[axis] - 1) * strides[axis];
  }
  if (gpu && (!cuda::is_cuda(device) || cuda::ordinal_of(device) != *gpu)) {
    throw ArgumentError("this array lies on GPU " + std::to_string(*gpu) + ", and the call runs on '" +
                        device.name() + "'; move it there with cw.asarray(array, device=...)");
  }
  const auto borrow = [&](const std::byte* start, const Shape& extents) {
    return gpu ? cuda::borrow(device, start, extents, element, owner)
               : device.borrow(std::span(start, extents.count() * size), extents, element, owner);
  };
  if (is_dense || count == 0) return borrow(data, shape);

  std::vector<std::int64_t> steps(strides.begin(), strides.begin() + shape.rank());
  for (std::int64_t& step : steps) step *= element.components;
  return borrow(data + first * size, last - first + 1).strided(shape, steps, -first * element.components);
}

Argument ForeignArray::number() const {
  return with_number_type(type.storage, [&]<typename Number>(Number) -> Argument {
    std::array<Number, 2> parts{};
    std::memcpy(parts.data(), data, size_of(type.element()));
    if constexpr (HalfFloat<Number>) {
      return static_cast<float>(parts[0]);
    } else {
      if (type.meaning == Meaning::Complex) return parts;
      return type.meaning == Meaning::Booleans ? Argument(parts[0] != 0) : Argument(parts[0]);
    }
  });
}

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
  const Device device = handle.array.device();
  const bool must_copy = writable && runtime::Access::is_shared(handle.array);
  const bool is_elsewhere = stream != kDefaultStream;
  auto lent = std::make_unique<Lent>(handle.array, is_elsewhere);
  const void* address = nullptr;
  {
    const nb::gil_scoped_release without_gil;
    if (!runtime::is_contiguous(lent->array) || (writable && lent->array.is_view())) {
      lent->array = lent->array.materialized();
    } else if (must_copy) {
      runtime::Access::writable_buffer(lent->array);
    }
    address = cuda::address_of(lent->array);
    if (stream != kNoStream) cuda::wait_for(std::bit_cast<cuda::Stream>(stream), device);
  }
  const int kind = nb::device::cuda::value;
  const int ordinal = cuda::ordinal_of(device);
  return writable ? as_ndarray<nb::array_api>(handle, address, std::move(lent), kind, ordinal)
                  : as_ndarray<nb::array_api, nb::ro>(handle, address, std::move(lent), kind, ordinal);
}

nb::tuple to_tuple(const Shape& shape) {
  nb::list extents;
  for (const std::int64_t extent : shape) extents.append(extent);
  return nb::tuple(extents);
}

}  // namespace cellwise::python

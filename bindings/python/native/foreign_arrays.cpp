#include "foreign_arrays.hpp"

#include <nanobind/ndarray.h>

#include <cstring>
#include <map>
#include <vector>

#include "cellwise/cuda.hpp"
#include "devices.hpp"
#include "runtime/access.hpp"
#include "runtime/pipeline/recording.hpp"

namespace cellwise::python {
namespace {

using Code = nb::dlpack::dtype_code;

nb::dlpack::dtype coded_type(Code code, std::size_t bytes) {
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * bytes), 1};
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
  if (format == "Zf" || format == "Zd") return data_type(coded_type(Code::Complex, bytes));
  for (const auto& [letters, code] : {std::pair{"fde", Code::Float},
                                      {"bhilqn", Code::Int},
                                      {"BHILQN", Code::UInt},
                                      {"?", Code::Bool}}) {
    if (format.size() == 1 && bytes < kWidestElement && std::strchr(letters, format[0]) != nullptr)
      return data_type(coded_type(code, bytes));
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
  if (!nb::hasattr(object, "__dlpack__")) return nb::none();
  try {
    const nb::object kind = object.attr("__dlpack_device__")()[0];
    const nb::object stream = kind.equal(nb::int_(nb::device::cuda::value))
                                  ? nb::object(nb::int_(kDefaultStream))
                                  : nb::none();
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

std::optional<ForeignArray> from_tensor(const nb::dlpack::dltensor& tensor,
                                        std::shared_ptr<const void> owner) {
  const std::optional<DataType> type = data_type(tensor.dtype);
  const auto [kind, number] = tensor.device;
  const bool is_on_gpu = kind == nb::device::cuda::value;
  const bool is_on_host = kind == nb::device::cpu::value || kind == nb::device::cuda_host::value;
  if (!type || !(is_on_gpu || is_on_host)) return std::nullopt;
  require_few_axes(tensor.ndim);
  ForeignArray array{.data = static_cast<const std::byte*>(tensor.data) + tensor.byte_offset,
                     .type = *type,
                     .owner = std::move(owner),
                     .gpu = is_on_gpu ? std::optional(number) : std::nullopt};
  for (int axis = 0; axis < tensor.ndim; ++axis) array.shape.append(tensor.shape[axis]);
  std::copy_n(tensor.strides, tensor.ndim, array.strides.begin());
  return array;
}

std::optional<ForeignArray> from_dlpack(nb::handle object) {
  // A GPU's queue may hold it until after Python has ended.
  const std::shared_ptr<nb::ndarray<nb::ro>> held(new nb::ndarray<nb::ro>, [](auto* array) {
    if (nb::is_alive()) delete array;
  });
  if (const nb::object capsule = capsule_of(object);
      capsule.is_none() || !nb::try_cast(capsule, *held, false))
    return std::nullopt;
  return from_tensor({.data = const_cast<void*>(held->data()),
                      .device = {held->device_type(), held->device_id()},
                      .ndim = static_cast<std::int32_t>(held->ndim()),
                      .dtype = held->dtype(),
                      .shape = const_cast<std::int64_t*>(held->shape_ptr()),
                      .strides = const_cast<std::int64_t*>(held->stride_ptr())},
                     held);
}

std::optional<ForeignArray> through(const ExchangeApi& api, nb::handle object) {
  const std::shared_ptr<const nb::dlpack::dltensor> tensor = api.take(object);
  std::optional<ForeignArray> array = tensor ? from_tensor(*tensor, tensor) : std::nullopt;
  if (void* stream = array && array->gpu ? api.current_stream(*array->gpu) : nullptr)
    cuda::wait_for(gpu_device(*array->gpu), static_cast<cuda::Stream>(stream));
  return array;
}

/// PyTorch may only note that a tensor is negated or conjugated, or that a gradient must follow it,
/// and exports it without that.
bool is_more_than_its_memory(nb::handle object) {
  static const std::array<nb::handle, 3> names{PyUnicode_InternFromString("requires_grad"),
                                               PyUnicode_InternFromString("is_neg"),
                                               PyUnicode_InternFromString("is_conj")};
  const auto says = [&](nb::handle method) {
    const nb::object found = nb::getattr(object, method, nb::none());
    return !found.is_none() && nb::bool_(found());
  };
  return nb::bool_(nb::getattr(object, names[0], nb::none())) || says(names[1]) || says(names[2]);
}

/// A recorded call runs later, when the array may have changed. Calls that find it unchanged share
/// one copy, for as long as a recording holds that.
AnyArray recorded_copy(const Device& device, std::span<const std::byte> bytes, const Shape& shape,
                       Element element) {
  using runtime::Access;
  thread_local std::map<const std::byte*, std::weak_ptr<runtime::Memory>> copies;
  if (bytes.empty() || !Access::state(device)->is_synchronous())
    return device.upload(bytes, shape, element);
  std::erase_if(copies, [](const auto& each) { return each.second.expired(); });
  const std::shared_ptr<runtime::Memory> known = copies[bytes.data()].lock();
  if (known && known->device() == Access::state(device) && known->bytes() == bytes.size()) {
    AnyArray copy = Access::array(known, shape, element);
    if (std::memcmp(copy.map<std::byte>().data(), bytes.data(), bytes.size()) == 0) return copy;
  }
  AnyArray copy = device.upload(bytes, shape, element);
  copies[bytes.data()] = Access::memory(copy);
  return copy;
}

}  // namespace

nb::dlpack::dtype dlpack_type(DataType type) {
  const Code code = type.meaning == Meaning::Booleans   ? Code::Bool
                    : type.meaning == Meaning::Complex  ? Code::Complex
                    : type.storage == Storage::BFloat16 ? Code::Bfloat
                    : is_float(type.storage)            ? Code::Float
                    : is_unsigned(type.storage)         ? Code::UInt
                                                        : Code::Int;
  return coded_type(code, size_of(type.element()));
}

std::optional<ForeignArray> ForeignArray::of(nb::handle object) {
  // The arrays of CuPy and JAX have the buffer protocol too, which refuses them on a GPU.
  std::optional<ForeignArray> array;
  if (PyObject_CheckBuffer(object.ptr()) != 0) array = from_buffer(object);
  if (array || is_more_than_its_memory(object)) return array;
  const ExchangeApi* api = ExchangeApi::of(object);
  return api != nullptr ? through(*api, object) : from_dlpack(object);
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
    throw ArgumentError("this array lies on GPU " + std::to_string(*gpu) +
                        ", and the call runs on '" + device.name() +
                        "'; move it there with cw.asarray(array, device=...)");
  }
  const auto borrow = [&](const std::byte* start, const Shape& extents, std::int64_t elements) {
    if (gpu) return cuda::borrow(device, start, extents, element, owner);
    const std::span bytes(start, elements * size);
    return runtime::Recorder::active() != nullptr ? recorded_copy(device, bytes, extents, element)
                                                  : device.borrow(bytes, extents, element, owner);
  };
  if (is_dense || count == 0) return borrow(data, shape, count);

  std::vector<std::int64_t> steps(strides.begin(), strides.begin() + shape.rank());
  for (std::int64_t& step : steps) step *= element.components;
  const std::int64_t spanned = last - first + 1;
  return borrow(data + first * size, spanned, spanned)
      .strided(shape, steps, -first * element.components);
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

}  // namespace cellwise::python

#include "exchange_api.hpp"

#include <utility>

namespace cellwise::python {

const ExchangeApi* ExchangeApi::of(nb::handle object) {
  constexpr const char* kCapsuleName = "dlpack_exchange_api";
  static const nb::handle attribute = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  const nb::object capsule = nb::getattr(object.type(), attribute, nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName) == 0) return nullptr;
  const auto* api = static_cast<ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  return api->major_version_ == 1 ? api : nullptr;
}

std::shared_ptr<const nb::dlpack::dltensor> ExchangeApi::take(nb::handle object) const {
  Managed* managed = nullptr;
  if (from_object_(object.ptr(), &managed) != 0) {
    PyErr_Clear();
    return nullptr;
  }
  // A GPU's queue may hold it until after Python has ended.
  return {&managed->tensor, [managed](const nb::dlpack::dltensor*) {
            if (nb::is_alive() && managed->release != nullptr) managed->release(managed);
          }};
}

nb::object ExchangeApi::give(const nb::dlpack::dltensor& tensor,
                             std::shared_ptr<const void> owner) const {
  struct Given : Managed {
    std::shared_ptr<const void> owner;
  };
  const auto release = [](Managed* self) { delete static_cast<Given*>(self); };
  void* object = nullptr;
  if (to_object_(new Given{{.release = release, .tensor = tensor}, std::move(owner)}, &object) != 0)
    throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(object));
}

void* ExchangeApi::current_stream(int gpu) const {
  void* stream = nullptr;
  if (current_stream_(nb::device::cuda::value, gpu, &stream) != 0) throw nb::python_error();
  return stream;
}

}  // namespace cellwise::python

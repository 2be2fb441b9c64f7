#include "module.hpp"

namespace cellwise::python {
namespace {

template <typename Kind>
bool is_a(const Error& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

const char* class_of(const Error& error) {
  if (is_a<CompileError>(error)) return "CompileError";
  if (is_a<ArgumentError>(error)) return "ArgumentError";
  if (is_a<KernelFault>(error)) return "KernelFault";
  if (is_a<DeviceError>(error)) return "DeviceError";
  return is_a<Cancelled>(error) ? "Cancelled" : "InternalError";
}

void translate(const std::exception_ptr& thrown, void* errors) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const std::string what = error.what();
    // A file's name may be any bytes.
    const nb::object message =
        nb::steal(PyUnicode_DecodeUTF8(what.data(), std::ssize(what), "replace"));
    const nb::object kind = nb::handle(static_cast<PyObject*>(errors)).attr(class_of(error));
    PyErr_SetObject(kind.ptr(), message.ptr());
  }
}

}  // namespace

NB_MODULE(_native, module) {
  // Kernels in a module's globals live until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate,
                                    nb::module_::import_("cellwise._errors").release().ptr());
  module.attr("version") = CELLWISE_VERSION;
  define_devices(module);
  define_arrays(module);
  define_options(module);
  define_kernels(module);
  define_builder(module);
  define_diagnostics(module);
  define_algorithms(module);
  define_pipelines(module);
  define_gradients(module);
  define_files(module);
  define_groups(module);
  define_interrupts(module);
}

}  // namespace cellwise::python

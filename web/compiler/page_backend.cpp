#include "page_backend.hpp"

#include <algorithm>
#include <chrono>

#include "codegen/web_plan.hpp"
#include "values.hpp"

namespace cellwise::web {
namespace {

using node::field;

/// An object of the driver's, whose `free` is called when the runtime has done with it.
template <typename Kind>
class Foreign final : public Kind {
 public:
  explicit Foreign(Napi::Value made) : object_(Napi::Persistent(made.As<Napi::Object>())) {}

  // The C calls, since they do not throw.
  ~Foreign() override {
    napi_env env = object_.Env();
    napi_handle_scope scope = nullptr;
    napi_value object = nullptr;
    napi_value free = nullptr;
    napi_open_handle_scope(env, &scope);
    napi_get_reference_value(env, object_, &object);
    napi_get_named_property(env, object, "free", &free);
    napi_call_function(env, object, free, 0, nullptr, nullptr);
    napi_close_handle_scope(env, scope);
  }

  static Napi::Object of(const Kind& kind) {
    return static_cast<const Foreign&>(kind).object_.Value();
  }

 private:
  Napi::ObjectReference object_;
};

// Arrays do not pass through the compiler's memory, so these are few: a launch's words, a fault
// record or a constant table.
template <typename Number>
Napi::Value list_of(Napi::Env env, std::span<const Number> numbers) {
  auto list = Napi::Array::New(env);
  for (std::uint32_t i = 0; const Number number : numbers) list.Set(i++, static_cast<int>(number));
  return list;
}

struct Arrived final : backends::Download {
  bool ready() override { return true; }
  std::span<const std::byte> wait() override { return bytes; }

  std::vector<std::byte> bytes;
};

}  // namespace

PageBackend::PageBackend(Napi::Object port) : port_(Napi::Persistent(port)) { describe(); }

void PageBackend::describe() {
  using namespace ir::targets;
  const Napi::Value limits = call("limits", {});
  const auto whole = [&](const char* name) { return field(limits, name).ToNumber().Int32Value(); };
  const std::string api = field(limits, "api").ToString();
  const bool software = field(limits, "isMesaSoftware").ToBoolean();
  // A browser may hide whose driver it is.
  const Driver driver = software ? Driver::MesaSoftware : Driver::Unknown;
  ir::Target target = interpreter();
  if (api == "webgpu") {
    target = on_driver(webgpu(), driver);
    target.max_group_threads = whole("groupThreads");
    target.max_shared_bytes = whole("sharedBytes");
  } else if (api == "wasm") {
    target = wasm();
    target.cores = whole("cores");
  } else if (api != "cpu") {
    target = on_driver(api == "gles20" ? gles20() : gles30(), driver);
    target.max_draw_outputs = whole("drawOutputs");
  }
  target.max_buffers = whole("arrays");
  description_ = {.hardware = !software,
                  .max_buffer_bytes = static_cast<std::size_t>(whole("arrayBytes")),
                  .can_wait = api == "cpu" || field(limits, "canWait").ToBoolean(),
                  .is_synchronous = api == "cpu",
                  .recycles_memory = api == "wasm",
                  .driver = driver,
                  .target = target};
}

Napi::Object PageBackend::memory_of(const backends::Buffer& buffer) {
  return Foreign<backends::Buffer>::of(buffer);
}

std::unique_ptr<backends::Buffer> PageBackend::allocate(std::size_t bytes) try {
  return std::make_unique<Foreign<backends::Buffer>>(call("allocate", {number(bytes)}));
} catch (const Napi::Error& error) {
  throw DeviceError(error.Message());
}

void PageBackend::upload(backends::Buffer& to, std::span<const std::byte> data) {
  call("write", {memory_of(to), list_of(port_.Env(), data)});
}

void PageBackend::upload_numbers(backends::Buffer& to, std::span<const std::byte> data,
                                 Storage storage) {
  call("write", {memory_of(to), list_of(port_.Env(), data),
                 Napi::Boolean::New(port_.Env(), storage == Storage::Float32)});
}

void PageBackend::copy(backends::Buffer& to, backends::Buffer& from, std::size_t bytes) {
  call("copy", {memory_of(to), memory_of(from), number(bytes)});
}

std::unique_ptr<backends::Download> PageBackend::download(backends::Buffer& from,
                                                          std::size_t bytes) {
  auto arrived = std::make_unique<Arrived>();
  arrived->bytes = node::map_list(call("read", {memory_of(from), number(bytes)}), [](auto byte) {
    return static_cast<std::byte>(byte.ToNumber().Int32Value());
  });
  return arrived;
}

std::unique_ptr<backends::Executable> PageBackend::compile(const ir::Function& program) {
  const auto plan = Napi::String::New(port_.Env(), codegen::web_plan(program, description_.target));
  return std::make_unique<Foreign<backends::Executable>>(call("compile", {plan}));
}

void PageBackend::launch(backends::Executable& executable, const backends::Launch& launch) {
  const Napi::Env env = port_.Env();
  const auto memories = [&](std::span<backends::Buffer* const> buffers) {
    auto list = Napi::Array::New(env);
    for (std::uint32_t i = 0; const backends::Buffer* buffer : buffers) {
      list.Set(i++, buffer != nullptr ? memory_of(*buffer) : env.Null());
    }
    return list;
  };
  const auto [begin, end] =
      launch.slices ? *launch.slices : backends::Slices{0, count_slices(executable, launch)};
  call("launch", {Foreign<backends::Executable>::of(executable), memories(launch.inputs),
                  memories(launch.outputs), memories({&launch.faults, 1}),
                  list_of(env, launch.uniforms), number(begin), number(end)});
}

std::int64_t PageBackend::count_slices(backends::Executable& executable,
                                       const backends::Launch& launch) {
  return call("countSlices", {Foreign<backends::Executable>::of(executable),
                              list_of(port_.Env(), launch.uniforms)})
      .ToNumber()
      .Int64Value();
}

void PageBackend::flush() { call("flush", {}); }

double PageBackend::time(const std::function<void()>& enqueue) {
  call("finish", {});
  const auto start = std::chrono::steady_clock::now();
  enqueue();
  call("finish", {});
  // A page's clock is coarse, and no work takes no time.
  constexpr double kTickMilliseconds = 0.1;
  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - start;
  return std::max(elapsed.count(), kTickMilliseconds);
}

Napi::Value PageBackend::call(const char* method,
                              std::initializer_list<napi_value> arguments) const {
  return port_.Get(method).As<Napi::Function>().Call(port_.Value(), arguments);
}

Napi::Value PageBackend::number(std::size_t count) const {
  return Napi::Number::New(port_.Env(), static_cast<double>(count));
}

}  // namespace cellwise::web

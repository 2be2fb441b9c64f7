// The library's public API as plain functions on handles. src/addon.d.ts describes them.

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "algorithms.hpp"
#include "cellwise/io.hpp"
#include "copy.hpp"
#include "values.hpp"

namespace cellwise::node {
namespace {

using Info = const Napi::CallbackInfo&;

/// Work is split in two, so that its slow half can run on any thread: a job touches nothing of
/// JavaScript's, and gives the step that makes its result.
using Finish = std::function<Napi::Value(Napi::Env)>;
using Job = std::function<Finish()>;

class Background final : public Napi::AsyncWorker {
 public:
  Background(Napi::Env env, Job job) : AsyncWorker(env), job_(std::move(job)), deferred_(env) {}

  Napi::Promise promise() const { return deferred_.Promise(); }

 private:
  void Execute() override { finish_ = std::exchange(job_, {})(); }
  void OnError(const Napi::Error& error) override { deferred_.Reject(error.Value()); }

  void OnOK() override {
    try {
      deferred_.Resolve(finish_(Env()));
    } catch (const Napi::Error& error) {
      OnError(error);
    } catch (const Error& error) {
      OnError(Napi::Error::New(Env(), error.what()));
    }
  }

  Job job_;
  Finish finish_;
  Napi::Promise::Deferred deferred_;
};

template <Job (*prepare)(Info)>
Napi::Value now(Info info) {
  return prepare(info)()(info.Env());
}

template <Job (*prepare)(Info)>
Napi::Value later(Info info) {
  auto* work = new Background(info.Env(), prepare(info));  // Deletes itself.
  work->Queue();
  return work->promise();
}

Napi::Value describe_all(Napi::Env env, const std::vector<AnyArray>& arrays) {
  auto list = Napi::Array::New(env);
  for (const AnyArray& array : arrays) list.Set(list.Length(), describe(env, array));
  return list;
}

Napi::Value open(Info info) {
  const Device device = Device::open(info[0].As<Napi::String>().Utf8Value());
  auto opened = Napi::Object::New(info.Env());
  opened.Set("handle", make_handle(info.Env(), device));
  opened.Set("name", device.name());
  opened.Set("model", device.info().model);
  return opened;
}

template <AnyArray (Device::*transfer)(std::span<const std::byte>, const Shape&, Element) const>
Napi::Value to_device(Info info) {
  const Shape shape = to_shape(info[2]);
  const Element element = to_element(info[3]);
  return describe(info.Env(), (get<Device>(info[0]).*transfer)(bytes_of(info[1]), shape, element));
}

Napi::Value share(Info info) { return describe(info.Env(), get<AnyArray>(info[0])); }

void release_handle(Info info) { release(info.Env(), held_by(info[0])); }

void read(Info info) {
  const std::span<std::byte> destination = bytes_of(info[1]);
  const Mapped<std::byte> contents = get<AnyArray>(info[0]).map<std::byte>();
  if (destination.size() != contents.size())
    throw ArgumentError("the destination has another size");
  copy_to_fresh_memory({contents.data(), contents.size()}, destination);
}

Job wait(Info info) {
  return [array = get<AnyArray>(info[0])]() -> Finish {
    array.wait();
    return [](Napi::Env env) { return env.Undefined(); };
  };
}

Napi::Value load(Info info) {
  return describe(info.Env(), io::load(get<Device>(info[0]), info[1].As<Napi::String>()));
}

Napi::Value compile(Info info) {
  const AnyKernel kernel =
      js_kernel(to_source(info[1]), to_options(info[1])).on(get<Device>(info[0]));
  return make_handle(info.Env(), kernel);
}

Napi::Value parameters(Info info) {
  const auto kernel = get<AnyKernel>(info[0]);
  auto names = Napi::Array::New(info.Env());
  for (const std::string& name : kernel.parameters()) names.Set(names.Length(), name);
  return names;
}

Job run(Info info) {
  AnyKernel kernel = get<AnyKernel>(info[0]).over(to_shape(info[2]));
  if (info[3].IsBigInt()) {
    bool lossless = false;
    Options options = kernel.options();
    options.seed = info[3].As<Napi::BigInt>().Uint64Value(&lossless);
    kernel = kernel.with(std::move(options));
  }
  return [kernel, arguments = map_list(info[1], to_argument)]() -> Finish {
    return [results = kernel.call(arguments)](Napi::Env env) { return describe_all(env, results); };
  };
}

Job apply(Info info) {
  return [operation = to_operation(info[0])]() -> Finish {
    return [results = operation()](Napi::Env env) { return describe_all(env, results); };
  };
}

Napi::Value print(Info info) {
  const AnyKernel kernel = get<AnyKernel>(info[0]).over(1);
  return Napi::String::New(info.Env(), kernel.listing(Listing::Js, map_list(info[1], to_argument)));
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  const auto add = [&](const char* name, auto function) {
    exports.Set(name, Napi::Function::New(env, function, name));
  };
  add("open", open);
  add("upload", to_device<&Device::upload>);
  add("borrow", to_device<&Device::borrow>);
  add("share", share);
  add("release", release_handle);
  add("read", read);
  add("wait", later<wait>);
  add("load", load);
  add("compile", compile);
  add("parameters", parameters);
  add("run", now<run>);
  add("runAsync", later<run>);
  add("apply", now<apply>);
  add("applyAsync", later<apply>);
  add("print", print);
  return exports;
}

}  // namespace

NODE_API_MODULE(cellwise, initialize)

}  // namespace cellwise::node

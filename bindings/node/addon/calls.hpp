#pragma once

// The functions that the addon shares with the compiler for web pages. src/addon.d.ts describes
// them.

#include <napi.h>

#include <functional>

namespace cellwise::node {

using Info = const Napi::CallbackInfo&;

/// Work is split in two, so that its slow half can run later or on any thread: a job touches
/// nothing of JavaScript's, and gives the step that makes its result.
using Finish = std::function<Napi::Value(Napi::Env)>;
using Job = std::function<Finish()>;

Job prepare_run(Info info);
Job prepare_apply(Info info);

void define(Napi::Object exports, const char* name, auto function) {
  exports.Set(name, Napi::Function::New(exports.Env(), function, name));
}

void define_calls(Napi::Object exports);

}  // namespace cellwise::node

#include "values.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace cellwise::node {
namespace {

constexpr napi_type_tag kHandleTag{0x9d1c5e0b7a6f4c21, 0xb3e8a4d2160f7c95};

std::int64_t bytes_in(const Held& held) {
  const auto* array = std::get_if<AnyArray>(&held);
  return array != nullptr && !array->is_view()
             ? array->shape().count() * static_cast<std::int64_t>(size_of(array->element()))
             : 0;
}

std::string to_text(Napi::Value text) { return text.As<Napi::String>(); }

double to_number(Napi::Value number) { return number.As<Napi::Number>(); }

template <typename Enum, std::size_t kCount>
Enum choose(Napi::Value name, const std::pair<std::string_view, Enum> (&choices)[kCount]) {
  const std::string text = to_text(name);
  for (const auto& [candidate, value] : choices) {
    if (candidate == text) return value;
  }
  throw ArgumentError("'" + text + "' is not among the choices");
}

Storage to_storage(Napi::Value name) {
  using enum Storage;
  return choose<Storage>(name, {{"float32", Float32},
                                {"int32", Int32},
                                {"uint32", Uint32},
                                {"int16", Int16},
                                {"uint16", Uint16},
                                {"int8", Int8},
                                {"uint8", Uint8},
                                {"float64", Float64}});
}

Boundary to_boundary(Napi::Value name) {
  using enum Boundary;
  return choose<Boundary>(name, {{"zero", Zero}, {"clamp", Clamp}, {"wrap", Wrap}, {"flat", Flat}});
}

NativeFunction::Language to_language(Napi::Value name) {
  using enum NativeFunction::Language;
  return choose<NativeFunction::Language>(name, {{"glsl", Glsl}, {"wgsl", Wgsl}});
}

NativeFunction to_native(Napi::Value native) {
  return {.name = to_text(field(native, "name")),
          .language = to_language(field(native, "language")),
          .source = to_text(field(native, "source")),
          .parameters = map_list(field(native, "parameters"), to_element),
          .result = to_element(field(native, "result"))};
}

JsConstant to_constant(Napi::Value constant) {
  return {to_text(field(constant, "name")), to_argument(field(constant, "value"))};
}

JsAccumulator to_accumulator(Napi::Value accumulator) {
  using enum Join;
  return {to_text(field(accumulator, "name")),
          choose<Join>(field(accumulator, "join"), {{"sum", Sum}, {"min", Min}, {"max", Max}})};
}

JsSlice to_slice(Napi::Value slice) {
  return {to_text(field(slice, "name")), to_integers(field(slice, "axes"))};
}

}  // namespace

Napi::Value make_handle(Napi::Env env, Held held) {
  // The collector sees only a small handle, unless it is told of the memory behind it.
  Napi::MemoryManagement::AdjustExternalMemory(env, bytes_in(held));
  const auto handle =
      Napi::External<Held>::New(env, new Held(std::move(held)), [](Napi::Env owner, Held* dead) {
        release(owner, *dead);
        delete dead;
      });
  handle.TypeTag(&kHandleTag);
  return handle;
}

Held& held_by(Napi::Value handle) {
  if (!handle.IsExternal() || !handle.As<Napi::External<Held>>().CheckTypeTag(&kHandleTag)) {
    throw ArgumentError("this object was not made by this copy of Cellwise");
  }
  return *handle.As<Napi::External<Held>>().Data();
}

void release(Napi::Env env, Held& held) {
  Napi::MemoryManagement::AdjustExternalMemory(env, -bytes_in(held));
  held = {};
}

std::span<std::byte> bytes_of(Napi::Value typed_array) {
  if (!typed_array.IsTypedArray()) throw ArgumentError("the data is not a typed array");
  void* data = nullptr;
  napi_get_typedarray_info(typed_array.Env(), typed_array, nullptr, nullptr, &data, nullptr,
                           nullptr);
  return {static_cast<std::byte*>(data), typed_array.As<Napi::TypedArray>().ByteLength()};
}

std::vector<int> to_integers(Napi::Value list) {
  return map_list(list, [](Napi::Value each) { return each.As<Napi::Number>().Int32Value(); });
}

Shape to_shape(Napi::Value extents) {
  return map_list(extents,
                  [](Napi::Value extent) { return extent.As<Napi::Number>().Int64Value(); });
}

Element to_element(Napi::Value element) {
  return {to_storage(field(element, "storage")),
          field(element, "components").As<Napi::Number>().Int32Value()};
}

AnyArray to_array(Napi::Value array) { return get<AnyArray>(field(array, "handle")); }

Argument to_argument(Napi::Value argument) {
  if (argument.IsBoolean()) return argument.As<Napi::Boolean>().Value();
  if (argument.IsNumber()) return to_number(argument);
  if (argument.IsArray()) return Argument(std::span<const double>(map_list(argument, to_number)));
  return {to_array(field(argument, "array")), to_boundary(field(argument, "boundary"))};
}

JsSource to_source(Napi::Value source) {
  const Napi::Value limit = field(source, "maxIterations");
  return {
      .text = to_text(field(source, "text")),
      .helpers = map_list(field(source, "helpers"), to_text),
      .constants = map_list(field(source, "constants"), to_constant),
      .natives = map_list(field(source, "natives"), to_native),
      .result = to_storage(field(source, "result")),
      .recorded = map_list(field(source, "recorded"), to_text),
      .max_iterations =
          limit.IsNumber() ? std::optional(limit.As<Napi::Number>().Int32Value()) : std::nullopt,
      .precision = field(source, "isDouble").ToBoolean() ? Precision::Double : Precision::Single,
      .accumulators = map_list(field(source, "accumulators"), to_accumulator),
      .slices = map_list(field(source, "slices"), to_slice),
      .planar = field(source, "planar").ToBoolean()};
}

Options to_options(Napi::Value source) {
  using enum MathMode;
  return {.math = choose<MathMode>(field(source, "math"),
                                   {{"default", Default}, {"strict", Strict}, {"fast", Fast}})};
}

Listing to_listing(Napi::Value name) { return choose(name, cellwise::detail::kListingNames); }

Napi::Value describe(Napi::Env env, const AnyArray& array) {
  auto shape = Napi::Array::New(env);
  for (const std::int64_t extent : array.shape()) shape.Set(shape.Length(), extent);
  auto description = Napi::Object::New(env);
  description.Set("handle", make_handle(env, array));
  description.Set("shape", shape);
  description.Set("storage", std::string(name_of(array.element().storage)));
  description.Set("components", array.element().components);
  description.Set("isView", array.is_view());
  return description;
}

Napi::Value describe_all(Napi::Env env, const std::vector<AnyArray>& arrays) {
  auto list = Napi::Array::New(env);
  for (const AnyArray& array : arrays) list.Set(list.Length(), describe(env, array));
  return list;
}

}  // namespace cellwise::node

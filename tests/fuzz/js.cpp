// The JavaScript front end and the passes behind it. An input is a kernel file. If it begins with
// `//`, the next character picks the form to compile to, and each one after it an argument's type.

#include <cellwise/cellwise.hpp>

namespace cw = cellwise;

namespace {

cw::Argument argument_for(const cw::Device& device, unsigned char letter) {
  switch (letter % 12) {
    case 0: return 3;
    case 1: return 0.5;
    case 2: return true;
    case 3: return cw::Vec<float, 3>{1, 2, 3};
    case 4: return device.zeros(40);
    case 5: return device.zeros({40, 40});
    case 6: return device.zeros({3, 4, 5});
    case 7: return device.zeros<int>(40);
    case 8: return cw::clamped(device.zeros<cw::Vec<float, 4>>({40, 40}));
    case 9: return cw::wrapped(device.zeros<std::uint8_t>({40, 40}));
    case 10: return {device.zeros({40, 40}), cw::Boundary::Flat};
    default: return 4'000'000'000U;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const cw::Device device = cw::Device::open("reference");
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto letter = [&](std::size_t i) {
    return text.starts_with("//") && 2 + i < size ? data[2 + i] : 4;
  };
  try {
    constexpr std::array kForms{cw::Listing::Llvm,   cw::Listing::Wgsl,   cw::Listing::Gles31,
                                cw::Listing::Gles30, cw::Listing::Gles20, cw::Listing::Js};
    const cw::Options options{.math = static_cast<cw::MathMode>(letter(0) / 6 % 3),
                              .checked = letter(0) % 7 == 0};
    const cw::JsKernel kernel =
        cw::js_kernel({.text = std::string(text), .constants = {{"n", 40}}}, options);
    std::vector<cw::Argument> arguments;
    while (arguments.size() < kernel.parameters().size()) {
      arguments.push_back(argument_for(device, letter(1 + arguments.size())));
    }
    kernel.on(device).over({40, 40}).listing(kForms[letter(0) % 6], arguments);
  } catch (const cw::UserError&) {
    return 0;
  } catch (const cw::DeviceError&) {
    return 0;
  }
  return 0;
}

// The JavaScript front end and the passes behind it. An input is a kernel file. If it begins with
// `//`, the next character picks the form to compile to, and each one after it an argument's type.

#include <cctype>
#include <cellwise/cellwise.hpp>
#include <random>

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

/// Names, numbers and operators, each with the blanks after it.
std::vector<std::string_view> words_of(std::string_view text) {
  const auto kind = [](unsigned char c) {
    return std::isalnum(c) != 0 ? 1
           : std::string_view("+-*/%&|^!<>=?").find(static_cast<char>(c)) != std::string_view::npos
               ? 2
               : 0;
  };
  std::vector<std::string_view> words;
  while (!text.empty()) {
    std::size_t length = 1;
    while (length < text.size() && kind(text[0]) != 0 && kind(text[length]) == kind(text[0]))
      ++length;
    length = std::min(text.find_first_not_of(" \n", length), text.size());
    words.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return words;
}

/// One word, or all from a word to just before the bracket, comma or semicolon that ends it.
std::string_view random_piece(std::string_view text, std::minstd_rand& random) {
  const std::vector<std::string_view> words = words_of(text);
  const std::string_view first = words[random() % words.size()];
  if (random() % 2 == 0) return first;
  text.remove_prefix(first.data() - text.data());
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += std::string_view("([{").find(text[i]) != std::string_view::npos ? 1 : 0;
    depth -= std::string_view(")]}").find(text[i]) != std::string_view::npos ? 1 : 0;
    if (depth < 0 || (depth == 0 && (text[i] == ',' || text[i] == ';'))) return text.substr(0, i);
  }
  return text;
}

}  // namespace

// Changed bytes seldom get past the parser, so this puts a piece of one kernel into another.
extern "C" std::size_t LLVMFuzzerCustomCrossOver(const char* first, std::size_t first_size,
                                                 const char* second, std::size_t second_size,
                                                 char* out, std::size_t room, unsigned seed) {
  if (first_size == 0 || second_size == 0) return 0;
  std::minstd_rand random(seed);
  std::string text(first, first_size);
  const std::string_view old = random_piece(text, random);
  const std::string donor = random() % 2 == 0 ? text : std::string(second, second_size);
  const std::string piece(random_piece(donor, random));
  const bool adds_statement = random() % 4 == 0;
  text.replace(old.data() - text.data(), adds_statement ? 0 : old.size(),
               adds_statement ? piece + ";" : piece);
  return text.copy(out, room);
}

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  if (seed % 2 == 0) return LLVMFuzzerMutate(data, size, room);
  return LLVMFuzzerCustomCrossOver(data, size, data, size, data, room, seed / 2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const cw::Device device = cw::Device::open("reference");
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto letter = [&](std::size_t i) {
    return text.starts_with("//") && 2 + i < size ? data[2 + i] : 4;
  };
  try {
    constexpr std::array kForms{cw::Listing::Llvm,   cw::Listing::Wgsl,   cw::Listing::Gles31,
                                cw::Listing::Gles30, cw::Listing::Gles20, cw::Listing::Js,
                                cw::Listing::Ptx,    cw::Listing::Wasm};
    const cw::Options options{.math = static_cast<cw::MathMode>(letter(0) / kForms.size() % 3),
                              .checked = letter(0) % 7 == 0};
    const cw::JsKernel kernel =
        cw::js_kernel({.text = std::string(text), .constants = {{"n", 40}}}, options);
    std::vector<cw::Argument> arguments;
    while (arguments.size() < kernel.parameters().size()) {
      arguments.push_back(argument_for(device, letter(1 + arguments.size())));
    }
    kernel.on(device).over({40, 40}).listing(kForms[letter(0) % kForms.size()], arguments);
  } catch (const cw::UserError&) {
    return 0;
  } catch (const cw::DeviceError&) {
    return 0;
  }
  return 0;
}

#include "cellwise/io.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>

#include "cellwise/group.hpp"
#include "io/files.hpp"
#include "io/image.hpp"
#include "system/system.hpp"

namespace cellwise::io {
namespace {

struct Location {
  std::string file;
  /// Of an array in that file.
  std::optional<std::string> name{};
};

/// A colon may be part of either name, so the files that exist decide.
Location locate(const std::string& path) {
  std::error_code error;
  if (std::filesystem::exists(system::path_of(path), error)) return {path};
  for (std::size_t colon = path.find(':'); colon != std::string::npos;
       colon = path.find(':', colon + 1)) {
    const std::string file = path.substr(0, colon);
    if (std::filesystem::is_regular_file(system::path_of(file), error))
      return {file, path.substr(colon + 1)};
  }
  return {path};
}

Contents read(const std::string& path, const NpyOptions& options, std::optional<int> image_depth) {
  const auto [file, name] = locate(path);
  Input input = open_input(file);
  std::string start(6, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), input.file.get()));
  std::rewind(input.file.get());  // NOLINT(bugprone-unsafe-functions): it is an ordinary file.
  if (start.starts_with("PK")) return read_npz(std::move(input), name, options);
  if (name) throw FileProblem(file + " is not a .npz file, so it has no named arrays");
  if (start == "\x93NUMPY") return read_npy(stream_of(input), options);
  if (start.starts_with("\x89PNG"))
    return at_depth(read_png(input.file.get()), image_depth, options.warn);
  if (start.starts_with("\xff\xd8\xff"))
    return at_depth(read_jpeg(input), image_depth, options.warn);
  throw FileProblem("it is not a PNG, JPEG or .npy file, nor a .npz archive");
}

void write(const std::string& path, const AnyArray& array, std::optional<int> png_depth,
           const Warn& warn) {
  std::string extension = system::path_of(path).extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (png_depth && png_depth != 8 && png_depth != 16) {
    throw FileProblem(fmt::format("png_depth must be 8 or 16, not {}", *png_depth));
  }

  const bool is_png = extension == ".png";
  if (extension != ".npy" && !is_png && extension != ".jpg" && extension != ".jpeg")
    throw FileProblem("its name must end in .npy, .png or .jpg");

  const Device device = array.device();
  if (extension == ".npy") {
    if (group::process_count(device) > 1) return write_npy_in_shares(path, array);
    return replace_file(path, [&](std::FILE* file) { write_npy(file, array); });
  }
  const PixelLayout layout =
      is_png ? PixelLayout{.depth = png_depth} : PixelLayout{.depth = 8, .has_alpha = false};
  const Pixels pixels = pixels_from(array, layout, warn);
  in_first_process(device, path, [&] {
    replace_file(path, [&](std::FILE* file) { (is_png ? write_png : write_jpeg)(file, pixels); });
  });
}

Warn warning_about(const std::string& path, const WarningHandler& handler) {
  return [&path, &handler](const std::string& change) {
    const std::string warning = path + ": " + change;
    if (handler) return handler(warning);
    std::fprintf(stderr, "cellwise: warning: %s\n", warning.c_str());
  };
}

Argument load_contents(const Device& device, const std::string& path, const LoadOptions& options,
                       bool scalar_as_number) {
  const NpyOptions npy{scalar_as_number, warning_about(path, options.on_warning), options.precision,
                       group::process_count(device) > 1 ? std::optional(device) : std::nullopt};
  Contents contents;
  group::together(device, "reads " + path, [&] {
    contents = naming_file("read", path, [&] { return read(path, npy, options.image_depth); });
  });
  const auto* array = std::get_if<HostArray>(&contents);
  if (array == nullptr) return std::get<Argument>(contents);
  if (array->is_share)
    return group::upload_share(device, array->bytes, array->shape, array->element);
  return device.upload(array->bytes, array->shape, array->element);
}

}  // namespace

AnyArray load(const Device& device, const std::string& path) { return load(device, path, {}); }

AnyArray load(const Device& device, const std::string& path, const LoadOptions& options) {
  return load_contents(device, path, options, /*scalar_as_number=*/false).array();
}

Argument load_argument(const Device& device, const std::string& path, const LoadOptions& options) {
  return load_contents(device, path, options, /*scalar_as_number=*/true);
}

void save(const std::string& path, const AnyArray& array) { save(path, array, {}); }

void save(const std::string& path, const AnyArray& array, const SaveOptions& options) {
  if (!array) throw ArgumentError("cannot write " + path + ": the array holds nothing");
  const Warn warn = warning_about(path, options.on_warning);
  naming_file("write", path, [&] { write(path, array, options.png_depth, warn); });
}

void save_kernel(const std::string& path, const AnyKernel& kernel) {
  save_bytes(path, write_cwk(kernel));
}

JsKernel load_kernel(const Device& device, const std::string& path) {
  return naming_file("read", path, [&] { return read_cwk(device, contents_of(open_input(path))); });
}

JsKernel load_kernel(const Device& device, std::span<const std::byte> contents) {
  return naming_file("read", "the kernel's bytes", [&] { return read_cwk(device, contents); });
}

void save_bytes(const std::string& path, std::span<const std::byte> contents) {
  const auto write = [&](std::FILE* file) {
    std::fwrite(contents.data(), 1, contents.size(), file);
  };
  naming_file("write", path, [&] { replace_file(path, write); });
}

}  // namespace cellwise::io

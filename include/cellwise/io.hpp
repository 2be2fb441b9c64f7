#pragma once

// Arrays from and to PNG, JPEG and NumPy files, and kernels from and to .cwk files. Link
// with cellwise::io. A file that cannot be read or written is an ArgumentError that names it and
// the cause.

#include <span>
#include <string>

#include "cellwise/js_kernel.hpp"

#pragma GCC visibility push(default)
namespace cellwise::io {

/// Reads a file, whose contents tell its format.
///
/// An image becomes [height, width] RGBA vectors of floats from 0 to 1, upright and with no change
/// of gamma. A .npy file keeps its shape and, where we have it, its type: other floats and complex
/// numbers are rounded to float32, 64-bit integers must fit in 32 bits, and booleans become uint8.
AnyArray load(const Device& device, const std::string& path);

/// Writes .npy, .png or .jpg, as the path's extension says. A failure leaves an existing file as
/// it was.
///
/// An image takes [height, width] elements of 1 to 4 channels (grey, grey and alpha, RGB, RGBA), or
/// those channels as a third axis. Floats run from 0 to 1 and integers from 0 to 255, and other
/// values are clamped. JPEG has no alpha.
void save(const std::string& path, const AnyArray& array);

/// Writes a JavaScript kernel as a .cwk file: its source, constants, options and any size from
/// `over`, and the code that it has compiled so far.
void save_kernel(const std::string& path, const AnyKernel& kernel);

/// The kernel runs on `device`. Code in the file is used where it fits, so trust a file as you
/// would a program.
JsKernel load_kernel(const Device& device, const std::string& path);
/// The same for a file that is built into the program.
JsKernel load_kernel(const Device& device, std::span<const std::byte> contents);

/// Writes any file, as safely as `save` does.
void save_bytes(const std::string& path, std::span<const std::byte> contents);

}  // namespace cellwise::io
#pragma GCC visibility pop

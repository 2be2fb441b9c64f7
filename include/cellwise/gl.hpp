#pragma once

// OpenGL ES objects, for running your own compute and fragment shaders and for drawing arrays into
// an application's textures. The gles devices are built from the same classes. See docs/devices.md
// and docs/fragment-shaders.md.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cellwise/device.hpp"
#include "cellwise/dispatch.hpp"
#include "cellwise/pixels.hpp"

#pragma GCC visibility push(default)
namespace cellwise::gl {

/// A context keeps to its version's calls, even where the driver offers more.
enum class Version : std::uint8_t { Es20, Es30, Es31 };

struct ContextOptions {
  /// Adds the driver's own explanation (KHR_debug) to errors.
  bool debug = false;
  Version version = Version::Es31;
};

/// A context stays open while anything that was made in it lives.
class Context {
 public:
  /// A headless context on the best GPU. It runs on a thread of its own, so it never disturbs the
  /// caller's current context.
  static Context create(ContextOptions options = {});
  /// The EGL context that is current on this thread, which must be current whenever the result, or
  /// anything made from it, is used. Every call leaves the GL state as it found it.
  static Context adopt();
  /// The context behind a `gles31`, `gles30` or `gles20` device.
  static Context of(const Device& device);

  explicit Context(std::shared_ptr<Driver> driver) : driver_(std::move(driver)) {}
  Context(Context&&) noexcept = default;
  Context& operator=(Context&&) noexcept = default;

  Version version() const;
  /// The device whose kernels run in this context.
  const Device& device();
  /// Makes your own GL calls with the context current, and throws any error that they raise.
  void run(const std::function<void()>& calls) const;

  const std::shared_ptr<Driver>& driver() const;

 private:
  std::shared_ptr<Driver> driver_;
  std::optional<Device> device_;
};

/// Owns one of a context's names.
class Object {
 public:
  Object(Object&& other) noexcept;
  Object& operator=(Object&& other) noexcept;

  /// For your own GL calls.
  unsigned id() const { return id_; }
  Driver& driver() const;

 protected:
  using Deleter = void (*)(unsigned id);

  /// With a null `deleter` the name is only borrowed.
  Object(const Context& context, Deleter deleter);
  ~Object();

  unsigned id_ = 0;

 private:
  std::shared_ptr<Driver> driver_;
  Deleter deleter_ = nullptr;
};

class Buffer : public Object {
 public:
  enum class Usage : std::uint8_t {
    Storage,   ///< In the GPU's memory, for shaders.
    Readback,  ///< In the host's memory, for `map`.
  };

  /// Uninitialised.
  Buffer(const Context& context, std::size_t bytes, Usage usage = Usage::Storage);

  std::size_t size() const { return size_; }

  void write(std::span<const std::byte> data, std::size_t offset = 0);
  /// Queues a copy of the first `bytes` of `source`.
  void copy_from(const Buffer& source, std::size_t bytes);
  /// A Readback buffer's contents, until it is next written. Wait for a Fence first.
  std::span<const std::byte> map();

  /// Waits for queued work.
  template <Stored T>
  std::vector<T> read() const {
    std::vector<T> values(size_ / sizeof(T));
    read_into(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  void read_into(std::span<std::byte> destination) const;
  void require_room(std::size_t offset, std::size_t bytes) const;
  void end_transient_mapping();

  std::size_t size_;
  Usage usage_;
  const std::byte* mapping_ = nullptr;
};

/// Level 0 of a 2D texture. Its first row is the one at t = 0.
class Texture : public Object {
 public:
  /// OpenGL ES 2.0 has only the first. The host sees half floats as float32.
  enum class Format : std::uint8_t { Rgba8, Rgba32f, Rgba16f, Rgba32i, R32f, R16f, R32i };

  /// Uninitialised, with nearest filtering.
  Texture(const Context& context, int width, int height, Format format = Format::Rgba8);
  /// The application's texture, which stays the application's.
  static Texture borrow(const Context& context, unsigned id);

  int width() const { return width_; }
  int height() const { return height_; }
  Format format() const { return format_; }
  /// As the host gives and takes it.
  Element texel() const;

  void write(std::span<const std::byte> texels);
  /// Copies [height, width] texels within the GPU.
  void write(const AnyArray& texels);
  /// Waits for queued work.
  std::vector<std::byte> read() const;

 private:
  explicit Texture(const Context& context) : Object(context, nullptr) {}

  std::size_t bytes() const;
  /// `texels` is an address, or an offset into a buffer that is not 0.
  void unpack(unsigned buffer, const void* texels);

  int width_ = 0;
  int height_ = 0;
  Format format_ = Format::Rgba8;
};

/// Draws the image as `cellwise::draw` does, into an Rgba8 texture of the same size.
inline void draw(const AnyArray& image, Texture& texture, const DrawOptions& options = {}) {
  texture.write(cellwise::draw(image, options));
}

/// Throws a CompileError with the driver's log.
class Shader : public Object {
 public:
  enum class Stage : std::uint8_t { Compute, Vertex, Fragment };

  Shader(const Context& context, std::string_view source, Stage stage = Stage::Compute);
};

/// x counts columns, and y rows.
struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

/// How the cells of a matrix lie in texels.
enum class Layout : std::uint8_t {
  Plain,   ///< One a texel.
  Packed,  ///< Blocks of 2 x 2: red and green hold the upper row. Odd edges are padded with zeros.
};

/// The texture for a fragment shader's sampler.
struct Input {
  std::string name;
  const Texture& texture;
};

/// What a fragment shader draws into.
struct Output {
  /// Of one size, by the location of the shader's outputs.
  std::vector<std::reference_wrapper<const Texture>> textures;
  /// The cells to write, which are texels unless the layout is Packed. The others stay as they are.
  std::optional<Rectangle> region{};
  Layout layout = Layout::Plain;
};

/// What a dispatch puts at one `layout(binding = point)`. The functions below make them.
struct Binding {
  int point = 0;
  detail::ArrayUse array{};
  const Buffer* buffer = nullptr;
  const Texture* image = nullptr;
  const Texture* sampler = nullptr;
};

/// For a storage block that the shader does not write.
inline Binding read(int point, AnyArray array) { return {point, {.read = std::move(array)}}; }
/// For any storage block. Other copies of the array keep the old contents.
inline Binding write(int point, AnyArray& array) { return {point, {.written = &array}}; }
inline Binding storage(int point, const Buffer& buffer) { return {point, {}, &buffer}; }
inline Binding image(int unit, const Texture& texture) { return {unit, {}, {}, &texture}; }
inline Binding sampler(int unit, const Texture& texture) { return {unit, {}, {}, {}, &texture}; }

class Program : public Object {
 public:
  /// Throws a CompileError with the linker's log.
  Program(const Context& context, const Shader& shader);
  Program(const Context& context, std::string_view source);

  /// A fragment shader, in any version of GLSL ES that the context has.
  static Program fragment(const Context& context, std::string_view source);

  /// Throws a DeviceError for a binary that is damaged or comes from another driver.
  static Program load(const Context& context, std::span<const std::byte> binary);
  /// Empty where the driver gives none.
  std::vector<std::byte> binary() const;

  /// Sets a uniform: a float, int or unsigned, or a vector of them. A name that the program does
  /// not use, or another type than the shader's, is an ArgumentError.
  template <Stored T>
  void set(const std::string& name, const T& value) {
    set(name, element_of<T>, std::as_bytes(std::span(&value, 1)));
  }

  /// Sets the first elements of an array of uniforms.
  template <detail::Contiguous Range>
    requires(!Stored<Range> && Stored<detail::ItemOf<Range>>)
  void set(const std::string& name, const Range& values) {
    set(name, element_of<detail::ItemOf<Range>>,
        std::as_bytes(std::span(std::data(values), std::size(values))));
  }

  /// The shader's `local_size`.
  std::array<int, 3> group_size() const;
  /// The fewest groups that give each of these cells a thread.
  Groups groups_covering(const Shape& grid) const;

  /// Queues the shader, in order with kernels. Each of its storage blocks must be bound.
  void dispatch(const Groups& groups, const std::vector<Binding>& bindings) const;

  /// Queues a fragment shader for each texel of the region. Each of its samplers must be given. It
  /// may declare the input `vec2 uv`, which runs from 0 to 1 across the output, and the uniforms
  /// `vec2 cw_size` and `vec2 NAME_size`: the sizes of the output and of a sampler's texture.
  void draw(const Output& output, const std::vector<Input>& inputs = {}) const;

 private:
  explicit Program(const Context& context);

  void link(std::initializer_list<const Shader*> shaders);
  void set(const std::string& name, Element element, std::span<const std::byte> values);
};

/// A mark in a context's queue.
class Fence {
 public:
  explicit Fence(const Context& context);
  Fence(Fence&&) noexcept = default;
  Fence& operator=(Fence&& other) noexcept;
  ~Fence();

  /// Whether all work before the mark has ended.
  bool ready() const;
  void wait() const;

 private:
  struct State;

  State& state() const;

  std::shared_ptr<Driver> driver_;
  std::shared_ptr<State> state_;
};

/// Texels on their way to the host, through a pack buffer and a fence.
class Readback {
 public:
  /// Takes the contents that the texture has after all queued work, and does not wait for them.
  explicit Readback(const Texture& texture, std::optional<Rectangle> region = {});
  Readback(Readback&& other) noexcept;
  Readback& operator=(Readback&& other) noexcept;
  ~Readback();

  bool ready() const { return fence().ready(); }
  /// The bytes stay valid for as long as this object does.
  std::span<const std::byte> wait() const;

 private:
  struct State;

  const Fence& fence() const;

  std::unique_ptr<State> state_;
};

/// A matrix of floats in a texture. In OpenGL ES 2.0 it is Plain and not half, and each texel is
/// the four bytes of a float: see `packing_glsl`.
struct Matrix {
  int rows = 0;
  int columns = 0;
  Layout layout = Layout::Plain;
  bool half = false;
};

/// Uninitialised.
Texture matrix_texture(const Context& context, const Matrix& matrix);
/// `values` are in row-major order, as are those that the next two give.
Texture upload_matrix(const Context& context, const Matrix& matrix, std::span<const float> values);
/// From all the texels of a matrix's texture, such as a Readback gives.
std::vector<float> decode_matrix(const Matrix& matrix, std::span<const std::byte> texels);
inline std::vector<float> download_matrix(const Matrix& matrix, const Texture& texture) {
  return decode_matrix(matrix, Readback(texture).wait());
}

/// GLSL ES 1.00 to put before a shader: `vec4 cw_pack(float)` and `float cw_unpack(vec4)` keep a
/// float in an Rgba8 texel without loss, but for subnormal numbers and the payloads of NaNs.
std::string_view packing_glsl();

/// Measures the GPU's time from its construction to `stop`.
class Timer {
 public:
  explicit Timer(const Context& context);

  /// Waits, and gives milliseconds. Gives nothing where the driver has no timer queries, or says
  /// that something disturbed its clock meanwhile.
  std::optional<double> stop();

 private:
  struct Timestamp : Object {
    explicit Timestamp(const Context& context);
  };

  Context context_;
  std::optional<Timestamp> start_;
  std::uint64_t disturbances_ = 0;
};

}  // namespace cellwise::gl
#pragma GCC visibility pop

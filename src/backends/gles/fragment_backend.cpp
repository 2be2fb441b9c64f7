#include "backends/gles/fragment_backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <utility>

#include "backends/archive.hpp"
#include "backends/gles/drawing.hpp"
#include "backends/gles/gles_backend.hpp"
#include "backends/gpu/driver_lifetime.hpp"
#include "backends/gpu/shader_device.hpp"
#include "codegen/fragment/draw_plan.hpp"
#include "codegen/shader.hpp"

namespace cellwise::backends {
namespace {

using codegen::kTextureWidth;
using gl::Rectangle;
using gl::Surface;
using Format = gl::Texture::Format;

/// The rows that hold this many texels.
Rectangle rows_of(std::size_t texels) {
  return {0, 0, static_cast<int>(std::min<std::size_t>(texels, kTextureWidth)),
          static_cast<int>((texels - 1) / kTextureWidth + 1)};
}

/// A buffer that is stored in a texture. It has no format until something is written to it.
struct TextureBuffer final : Buffer {
  explicit TextureBuffer(Rectangle size) : size(size) {}

  Rectangle size;
  std::optional<gl::Texture> texture;
};

const gl::Texture& texture_of(Buffer& buffer) {
  const std::optional<gl::Texture>& texture = static_cast<TextureBuffer&>(buffer).texture;
  if (!texture) throw InternalError("a buffer is read before it is written");
  return *texture;
}

struct FragmentExecutable final : Executable {
  std::vector<std::byte> binary() const override {
    std::vector<std::vector<std::byte>> codes;
    codes.reserve(programs.size());
    for (const gl::Program& program : programs) codes.push_back(program.binary());
    return pack(plan, codes);
  }

  codegen::DrawPlan plan;
  std::vector<gl::Program> programs;
};

class TextureDownload final : public Download {
 public:
  TextureDownload(gl::Readback readback, std::size_t bytes)
      : readback_(std::move(readback)), bytes_(bytes) {}

  bool ready() override { return readback_.ready(); }
  std::span<const std::byte> wait() override { return readback_.wait().first(bytes_); }

 private:
  gl::Readback readback_;
  std::size_t bytes_;
};

Description describe(const gl::Capabilities& able, Texels texels) {
  const bool only_floats = able.version == gl::Version::Es20;
  if (able.max_texture_size < kTextureWidth || !able.precise_fragments) {
    throw DeviceError("the GPU's textures are too small, or its fragment shaders lack float32");
  }
  if (!only_floats && !able.float_targets) {
    throw DeviceError("the driver cannot draw into float textures (EXT_color_buffer_float)");
  }
  Description description = able.description;
  ir::Target& target = description.target;
  target =
      on_driver(only_floats ? ir::targets::gles20() : ir::targets::gles30(), description.driver);
  if (texels == Texels::Single) {
    target.texel_words = 1;
    target.has_quad_accesses = false;
  }
  target.max_draw_outputs = able.max_draw_buffers;
  target.max_buffers = able.texture_units;
  // With only floats, a texel's index must stay below 2^24.
  const int rows = std::min(able.max_texture_size, only_floats ? 8191 : 32768);
  description.max_buffer_bytes = std::size_t{4} * target.texel_words * kTextureWidth * rows;
  return description;
}

class FragmentBackend final : public Backend {
 public:
  FragmentBackend(const gl::Context& context, Texels texels)
      : context_(context.driver()),
        driver_(*context.driver()),
        description_(describe(driver_.capabilities(), texels)),
        half_(texels == Texels::HalfQuads) {}

  const gl::Context& context() const { return context_; }
  const Description& description() const override { return description_; }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    return std::make_unique<TextureBuffer>(rows_of(texels_in(bytes)));
  }

  void upload(Buffer& to, std::span<const std::byte> data) override {
    upload_numbers(to, data, Storage::Int32);
  }

  void upload_numbers(Buffer& to, std::span<const std::byte> data, Storage storage) override {
    write(hold(to, format_for(storage)), data);
  }

  void copy(Buffer& to, Buffer& from, std::size_t bytes) override {
    const Surface source(texture_of(from));
    driver_.post([&driver = driver_, source, copied = hold(to, source.format),
                  area = rows_of(texels_in(bytes))] { copy_texels(driver, copied, source, area); });
  }

  std::unique_ptr<Download> download(Buffer& from, std::size_t bytes) override {
    return std::make_unique<TextureDownload>(
        gl::Readback(texture_of(from), rows_of(texels_in(bytes))), bytes);
  }

  std::unique_ptr<Executable> compile(const ir::Function& program) override {
    auto executable = std::make_unique<FragmentExecutable>();
    executable->plan = codegen::plan_draws(program, target());
    for (const codegen::Draw& draw : executable->plan.draws) {
      executable->programs.push_back(
          accepted(program, [&] { return gl::Program::fragment(context_, draw.source); }));
    }
    return executable;
  }

  std::unique_ptr<Executable> load(std::span<const std::byte> binary) override {
    auto executable = std::make_unique<FragmentExecutable>();
    std::vector<std::vector<std::byte>> codes;
    unpack(binary, executable->plan, codes);
    for (int i = 0; const codegen::Draw& draw : executable->plan.draws) {
      const std::vector<std::byte>& code = codes.at(i++);
      executable->programs.push_back(code.empty() ? gl::Program::fragment(context_, draw.source)
                                                  : gl::Program::load(context_, code));
    }
    return executable;
  }

  void launch(Executable& executable, const Launch& launch) override {
    const auto& compiled = static_cast<const FragmentExecutable&>(executable);
    // Launches share the scratch textures, so each must be queued in one piece.
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < compiled.programs.size(); ++i) {
      queue_draw(compiled.plan, compiled.plan.draws[i], compiled.programs[i].id(), launch);
    }
  }

  std::int64_t count_slices(Executable& executable, const Launch& launch) override {
    return slices_in(static_cast<const FragmentExecutable&>(executable).plan, launch);
  }

  void flush() override { driver_.flush(); }

  double time(const std::function<void()>& enqueue) override { return time_in(context_, enqueue); }
  void finish() override { gl::Fence(context_).wait(); }

  void unfold(Buffer& from, gl::Texture& to) {
    const bool bytes = to.format() == Format::Rgba8;
    if (!bytes && target().only_floats) throw ArgumentError("gles20 has only Rgba8 textures");
    const std::scoped_lock lock(mutex_);
    std::optional<gl::Program>& program = unfolders_[bytes ? 1 : 0];
    if (!program) program = gl::Program::fragment(context_, codegen::unfolding(target(), bytes));
    program->draw({{to}}, {{"cw_array", texture_of(from)}});
  }

 private:
  enum Scratch : std::uint8_t { kMarks, kRows, kEarlier, kOldOutput };

  const ir::Target& target() const { return description_.target; }
  std::size_t texel_bytes() const { return std::size_t{4} * target().texel_words; }
  std::size_t texels_in(std::size_t bytes) const { return (bytes - 1) / texel_bytes() + 1; }

  Format format_for(Storage storage) const {
    if (target().only_floats) return Format::Rgba8;
    const bool quads = target().texel_words == 4;
    if (storage != Storage::Float32) return quads ? Format::Rgba32i : Format::R32i;
    return half_ ? Format::Rgba16f : quads ? Format::Rgba32f : Format::R32f;
  }

  /// Gives the buffer a texture of this format. Changing the format discards the contents.
  Surface hold(Buffer& buffer, Format format) {
    auto& held = static_cast<TextureBuffer&>(buffer);
    if (!held.texture || held.texture->format() != format) {
      held.texture.emplace(context_, held.size.width, held.size.height, format);
    }
    return Surface(*held.texture);
  }

  /// A scratch texture that covers `area`. It is valid until the next call with the same purpose.
  Surface scratch(int purpose, Format format, const Rectangle& area) {
    std::optional<gl::Texture>& texture = scratch_[{purpose, format}];
    const int width = std::max(area.width, texture ? texture->width() : 0);
    const int height = std::max(area.y + area.height, texture ? texture->height() : 0);
    if (!texture || texture->width() < width || texture->height() < height) {
      texture.emplace(context_, width, height, format);
    }
    return Surface(*texture);
  }

  void write(const Surface& to, std::span<const std::byte> data) {
    const std::size_t row_bytes = texel_bytes() * to.width;
    const auto rows = static_cast<int>(data.size() / row_bytes);
    std::vector<std::byte> last_row(data.begin() + std::ssize(data) / row_bytes * row_bytes,
                                    data.end());
    if (!last_row.empty()) last_row.resize(row_bytes);
    driver_.run([&] {
      if (rows > 0) write_texels(driver_, to, {0, 0, to.width, rows}, 0, data.data());
      if (!last_row.empty()) write_texels(driver_, to, {0, rows, to.width, 1}, 0, last_row.data());
    });
  }

  void post_draw(gl::Drawing drawing, std::function<void()> set_uniforms) {
    driver_.post([&driver = driver_, drawing = std::move(drawing), set = std::move(set_uniforms)] {
      draw_fragments(driver, drawing, set);
    });
  }

  void post_copy(const Surface& to, const Surface& from, const Rectangle& area) {
    driver_.post([&driver = driver_, to, from, area] { copy_texels(driver, to, from, area); });
  }

  std::function<void()> uniform_setter(const codegen::DrawPlan& kernel, GLuint program,
                                       const Launch& launch, int last, bool marking) const {
    const auto at = [program](const char* name) { return glGetUniformLocation(program, name); };
    const auto vectors = static_cast<int>((launch.uniforms.size() + 3) / 4);
    if (target().only_floats) {
      return [=, words = codegen::words_as_floats(kernel, launch.uniforms)] {
        glUniform4fv(at(codegen::kUniformBlockName), vectors, words.data());
        glUniform1f(at("cw_last"), static_cast<float>(last));
        glUniform1f(at("cw_marking"), marking ? 1 : 0);
      };
    }
    ir::Uniforms words(launch.uniforms.begin(), launch.uniforms.end());
    words.resize(std::size_t{4} * vectors);
    return [=, words = std::move(words)] {
      glUniform4iv(at(codegen::kUniformBlockName), vectors, words.data());
      glUniform1i(at("cw_last"), last);
    };
  }

  /// A row of a texture counts as many slices as its texels would fill work groups.
  std::int64_t slices_in(const codegen::DrawPlan& kernel, const Launch& launch) const {
    return codegen::cover(kernel.outputs[0], target(), launch.uniforms).rows *
           (kTextureWidth / 256);
  }

  void queue_draw(const codegen::DrawPlan& kernel, const codegen::Draw& draw, GLuint program,
                  const Launch& launch) {
    const Element element = kernel.outputs[draw.outputs[0]];
    const codegen::Coverage covered = codegen::cover(element, target(), launch.uniforms);
    Rectangle area{0, covered.first_row, rows_of(covered.texels).width, covered.rows};
    if (launch.slices) {
      const auto row_at = [&](std::int64_t slice) {
        return covered.first_row +
               static_cast<int>(covered.rows * slice / slices_in(kernel, launch));
      };
      area.y = row_at(launch.slices->begin);
      area.height = row_at(launch.slices->end) - area.y;
      if (area.height == 0) return;
    }
    gl::Drawing drawing{.program = program, .area = area};
    for (const int output : draw.outputs) {
      drawing.outputs.push_back(
          hold(*launch.outputs[output], format_for(kernel.outputs[output].storage)));
    }
    for (const int input : draw.inputs) {
      const int output = input - kernel.parameters;
      drawing.inputs.push_back(
          {fmt::format("cw_input{}", drawing.inputs.size()),
           output < 0 ? Surface(texture_of(*launch.inputs[input]))
                      : old_contents(output, *launch.outputs[output], area, covered.has_region)});
    }

    const auto setter = [&](bool marking) {
      return uniform_setter(kernel, program, launch, covered.texels - 1, marking);
    };
    if (!draw.can_fault) return post_draw(std::move(drawing), setter(false));
    const Surface marks = scratch(kMarks, mark_format(), area);
    if (target().only_floats) {
      post_draw(drawing, setter(false));
      drawing.outputs.clear();
    }
    drawing.outputs.push_back(marks);
    post_draw(std::move(drawing), setter(true));
    // Texels outside a region repeat the faults of other cells, so they cannot name the cell.
    const bool names_cell = size_of(element) % texel_bytes() == 0 && !covered.has_region;
    search_marks(marks, area, names_cell ? static_cast<int>(texels_in(size_of(element))) : 0,
                 Surface(texture_of(*launch.faults)));
  }

  /// A draw cannot read what it writes, so it gets a copy.
  Surface old_contents(int index, Buffer& output, const Rectangle& area, bool needed) {
    const Surface written(texture_of(output));
    const Surface old = scratch(kOldOutput + index, written.format, needed ? area : rows_of(1));
    if (needed) post_copy(old, written, area);
    return old;
  }

  Format mark_format() const { return target().only_floats ? Format::Rgba8 : Format::Rgba32i; }

  void search_marks(const Surface& marks, const Rectangle& area, int texels_per_cell,
                    const Surface& record) {
    if (searches_.empty()) {
      const auto [in_rows, among_rows] = codegen::fault_search(target());
      gl::Program first = gl::Program::fragment(context_, in_rows);
      gl::Program second = gl::Program::fragment(context_, among_rows);
      searches_.push_back(std::move(first));
      searches_.push_back(std::move(second));
    }
    const Rectangle column{0, area.y, 1, area.height};
    const Rectangle whole_record = rows_of(texels_in(sizeof(ir::FaultRecord)));
    const Surface rows = scratch(kRows, mark_format(), column);
    const Surface earlier = scratch(kEarlier, record.format, whole_record);
    const auto search = [&](int step, const Surface& into, const Rectangle& where,
                            std::vector<gl::Drawing::Sampler> inputs) {
      const GLuint program = searches_[step].id();
      post_draw({program, {into}, std::move(inputs), where}, [=] {
        glUniform4f(glGetUniformLocation(program, "cw_area"), static_cast<float>(area.width),
                    static_cast<float>(area.y), static_cast<float>(area.y + area.height),
                    static_cast<float>(texels_per_cell));
      });
    };
    search(0, rows, column, {{"cw_marks", marks}});
    post_copy(earlier, record, whole_record);
    search(1, record, whole_record,
           {{"cw_marks", marks}, {"cw_rows", rows}, {"cw_earlier", earlier}});
  }

  gl::Context context_;
  gl::Driver& driver_;
  Description description_;
  bool half_;

  std::mutex mutex_;
  std::map<std::pair<int, Format>, std::optional<gl::Texture>> scratch_;
  std::vector<gl::Program> searches_;
  std::array<std::optional<gl::Program>, 2> unfolders_;
  FinishAtExit finish_at_exit_{*this};
};

}  // namespace

std::unique_ptr<Backend> open_fragment(const gl::Context& context, Texels texels) {
  return std::make_unique<FragmentBackend>(context, texels);
}

const gl::Context* fragment_context_of(const Backend& backend) {
  const auto* fragment = dynamic_cast<const FragmentBackend*>(&backend);
  return fragment != nullptr ? &fragment->context() : nullptr;
}

void unfold(Backend& backend, Buffer& from, gl::Texture& to) {
  static_cast<FragmentBackend&>(backend).unfold(from, to);
}

}  // namespace cellwise::backends

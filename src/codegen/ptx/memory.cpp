#include "codegen/ptx/memory.hpp"

#include <algorithm>

namespace cellwise::codegen::ptx {
namespace {

constexpr int kWidestAccess = 16;

int bytes_of(const Access& access) { return static_cast<int>(size_of(access.storage)); }

std::string place(const Access& access, int further = 0) {
  const std::int64_t offset = access.offset + further;
  return offset == 0 ? fmt::format("[{}]", access.base)
                     : fmt::format("[{}+{}]", access.base, offset);
}

std::string guard(const Access& access) {
  return access.mask.empty() ? "" : fmt::format("@{} ", access.mask);
}

/// Narrow numbers travel in words, unless there is only one.
struct Words {
  explicit Words(const Access& access)
      : width(std::max(8 * bytes_of(access), 32)),
        count(std::max(8 * bytes_of(access) * access.lanes / width, 1)),
        at_once(std::min(count, 8 * kWidestAccess / width)) {
    const bool is_signed = access.storage == Storage::Int8 || access.storage == Storage::Int16;
    const bool is_alone = access.lanes == 1 && bytes_of(access) < 4;
    type = is_alone ? fmt::format("{}{}", is_signed ? 's' : 'u', 8 * bytes_of(access))
                    : Writer::bits(width);
    if (at_once > 1) type = fmt::format("v{}.{}", at_once, type);
  }

  std::string list(const Registers& words, int first) const {
    return at_once > 1 ? braced(std::span(words).subspan(first, at_once)) : words[first];
  }

  int width;
  int count;
  int at_once;
  std::string type;
};

Register unpack_lane(Writer& out, const Access& access, const Register& word, int lane) {
  const int width = 8 * bytes_of(access);
  if (access.storage == Storage::BFloat16) {
    return lane == 0 ? out.define(32, "shl.b32", word, 16)
                     : out.define(32, "and.b32", word, "0xFFFF0000");
  }
  if (access.storage == Storage::Float16) {
    const Registers halves = out.fresh(16, 2);
    out.line("mov.b32 {}, {}", braced(halves), word);
    return out.define(32, "cvt.f32.f16", halves[lane]);
  }
  if (access.lanes == 1) return word;
  return out.define(32, is_unsigned(access.storage) ? "bfe.u32" : "bfe.s32", word, lane * width,
                    width);
}

Register pack_word(Writer& out, const Access& access, std::span<const Register> lanes) {
  if (is_half(access.storage)) return pack_halves(out, access.storage, lanes.front(), lanes.back());
  const int width = 8 * bytes_of(access);
  Register word = lanes[0];
  for (int lane = 1; lane < std::ssize(lanes); ++lane)
    word = out.define(32, "bfi.b32", lanes[lane], word, lane * width, width);
  return word;
}

}  // namespace

Registers write_load(Writer& out, const Access& access) {
  const Words form(access);
  Registers words = out.fresh(form.width, form.count);
  for (const Register& word : words) {
    if (!access.mask.empty()) out.move(form.width, word, "0");
  }
  for (int first = 0; first < form.count; first += form.at_once) {
    out.line("{}ld.{}{}.{} {}, {}", guard(access), access.space, access.is_unchanging ? ".nc" : "",
             form.type, form.list(words, first), place(access, first * form.width / 8));
  }
  if (bytes_of(access) >= 4) return words;
  const int in_a_word = access.lanes / form.count;
  Registers lanes(access.lanes);
  for (int lane = 0; lane < access.lanes; ++lane)
    lanes[lane] = unpack_lane(out, access, words[lane / in_a_word], lane % in_a_word);
  return lanes;
}

void write_store(Writer& out, const Access& access, const Registers& lanes) {
  const Words form(access);
  const std::size_t in_a_word = lanes.size() / form.count;
  Registers words(form.count);
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] = pack_word(out, access, std::span(lanes).subspan(i * in_a_word, in_a_word));
  for (int first = 0; first < form.count; first += form.at_once) {
    out.line("{}st.{}.{} {}, {}", guard(access), access.space, form.type,
             place(access, first * form.width / 8), form.list(words, first));
  }
}

void write_copy(Writer& out, const Access& to, const Access& from) {
  const std::string wanted =
      from.mask.empty() ? "" : ", " + out.define(32, "selp.b32", kWidestAccess, 0, from.mask);
  out.line("cp.async.cg.shared.global {}, {}, {}{}", place(to), place(from), kWidestAccess, wanted);
}

void write_atomic(Writer& out, const Access& access, ir::Op update, ir::Type type,
                  const Register& value) {
  const bool on_bits = update == ir::Op::And || update == ir::Op::Or;
  const char kind = type.is_float() ? 'f' : on_bits ? 'b' : update == ir::Op::Add ? 'u' : 's';
  out.line("red.{}.{}.{}{} {}, {}", access.space, info(update).name, kind, type.width(),
           place(access), value);
}

Register write_compare_exchange(Writer& out, const Access& access, const Register& expected,
                                const Register& value) {
  const int width = 8 * bytes_of(access);
  return out.define(width, fmt::format("atom.{}.cas.b{}", access.space, width), place(access),
                    expected, value);
}

Register pack_halves(Writer& out, Storage storage, const Register& low, const Register& high) {
  return out.define(32, fmt::format("cvt.rn.{}x2.f32", half_type(storage)), high, low);
}

}  // namespace cellwise::codegen::ptx

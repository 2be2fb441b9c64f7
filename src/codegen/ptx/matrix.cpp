#include "codegen/ptx/matrix.hpp"

#include "codegen/ptx/memory.hpp"
#include "ir/matrix_unit.hpp"

namespace cellwise::codegen::ptx {
namespace {

using namespace ir::matrix;

/// The iterations that one instruction takes, and how many instructions a tile needs.
constexpr int kDepth = 16;
constexpr int kSlices = kTileSide / kDepth;
constexpr int kChunkBytes = 2 * kChunk;
constexpr int kLineBytes = 2 * kTileSide;

/// The registers of a fragment's floats are in the order that both kinds of instruction want.
Registers slice_of_fragment(Writer& out, const TileProduct& product, int slice) {
  Registers words(4);
  for (int i = 0; i < 4; ++i) {
    const Register* pair = &(*product.fragment)[8 * slice + 2 * i];
    words[i] = pack_halves(out, product.storage, pair[0], pair[1]);
  }
  return words;
}

/// A matrix descriptor has the address, the distance between tiles and that between runs of 8
/// lines, all in chunks, and then the code of the 128-byte swizzle.
Register describe(Writer& out, const Register& address, bool is_transposed, int slice) {
  constexpr std::uint32_t kAddressBits = 0x3FFF;
  const int further = slice * (is_transposed ? kDepth * kLineChunks : kDepth / kChunk);
  const Register chunk =
      out.define(32, "and.b32", out.define(32, "shr.u32", address, 4), kAddressBits);
  const Register low = out.define(32, "add.u32", chunk, further + (kTileChunks << 16));
  return out.define(64, "mov.b64", fmt::format("{{{}, {}}}", low, 8 * kLineChunks | 1 << 30));
}

void multiply_by_team(Writer& out, const TileProduct& product) {
  const auto [sums, left_buffer, right_buffer, left_is_transposed, right_is_transposed,
              overwrites] = product.form;
  std::array<std::string, kSlices> left;
  std::array<Register, kSlices> right;
  for (int slice = 0; slice < kSlices; ++slice) {
    left[slice] = product.fragment != nullptr
                      ? braced(slice_of_fragment(out, product, slice))
                      : describe(out, product.left, left_is_transposed, slice);
    right[slice] = describe(out, product.right, right_is_transposed, slice);
  }
  const char* left_form = product.fragment != nullptr ? "" : left_is_transposed ? "1, " : "0, ";
  out.line("wgmma.fence.sync.aligned");
  for (int slice = 0; slice < kSlices; ++slice) {
    out.line(
        "wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {2}, {3}, {4}, {5:d}, 1, 1, {6}{7:d}",
        2 * product.sums.size(), half_type(product.storage), braced(product.sums), left[slice],
        right[slice], !overwrites || slice > 0, left_form, right_is_transposed);
  }
  out.line("wgmma.commit_group.sync.aligned");
}

class WarpProduct {
 public:
  WarpProduct(Writer& out, const TileProduct& product)
      : out_(out), product_(product), thread_(out.define(32, "mov.u32", "%tid.x")) {}

  void write() {
    const Registers& sums = product_.sums;
    for (const Register& sum : sums) {
      if (product_.form.overwrites) out_.move(32, sum, "0");
    }
    const Register own_rows = out_.define(32, "shl.b32", bit_field(5, 2), 4);
    for (int slice = 0; slice < kSlices; ++slice) {
      const Registers left =
          product_.fragment != nullptr
              ? slice_of_fragment(out_, product_, slice)
              : load_square(product_.left, 0, product_.form.left_is_transposed, own_rows, slice, 3);
      for (int column = 0; column < 2 * std::ssize(sums); column += kDepth) {
        const Registers right =
            load_square(product_.right, column / kTileSide, product_.form.right_is_transposed,
                        std::to_string(column % kTileSide), slice, 4);
        for (const std::size_t half : {0, 1}) {
          const std::string own = braced(std::span(sums).subspan(column / 2 + 4 * half, 4));
          out_.line("mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 {1}, {2}, {3}, {1}",
                    half_type(product_.storage), own, braced(left),
                    braced(std::span(right).subspan(2 * half, 2)));
        }
      }
    }
  }

 private:
  Register bit_field(int first, int count) {
    return out_.define(32, "bfe.u32", thread_, first, count);
  }

  /// Loads 16 cells by 16 iterations, as four quarters. Each thread names one line of one quarter,
  /// and `cell_bit` of its number says whether that has the later cells.
  Registers load_square(const Register& tiles, int tile, bool is_transposed,
                        const std::string& first_cell, int slice, int cell_bit) {
    Register line = out_.define(32, "mad.lo.u32", bit_field(cell_bit, 1), kChunk, first_cell);
    Register along =
        out_.define(32, "mad.lo.u32", bit_field(7 - cell_bit, 1), kChunk, slice * kDepth);
    if (is_transposed) std::swap(line, along);
    const Register within = bit_field(0, 3);
    const Register chunk = out_.define(32, "xor.b32", out_.define(32, "shr.u32", along, 3), within);
    line = out_.define(32, "add.u32", line, within);
    const Register start = out_.define(32, "mad.lo.u32", line, kLineBytes, tiles);
    const Register address = out_.define(32, "mad.lo.u32", chunk, kChunkBytes, start);
    Registers quarters = out_.fresh(32, 4);
    out_.line("ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {}, [{}+{}]",
              is_transposed ? ".trans" : "", braced(quarters), address, tile * kTileBytes);
    return quarters;
  }

  Writer& out_;
  const TileProduct& product_;
  Register thread_;
};

}  // namespace

void write_product(Writer& out, const TileProduct& product) {
  out.capability == kTeamCapability ? multiply_by_team(out, product)
                                    : WarpProduct(out, product).write();
}

void await_products(Writer& out, int pending) {
  if (out.capability == kTeamCapability) out.line("wgmma.wait_group.sync.aligned {}", pending);
}

void await_stores(Writer& out, int pending) {
  out.line("cp.async.commit_group");
  out.line("cp.async.wait_group {}", pending);
  // A team's instructions read shared memory by another route than the stores took.
  if (out.capability == kTeamCapability) out.line("fence.proxy.async.shared::cta");
}

}  // namespace cellwise::codegen::ptx

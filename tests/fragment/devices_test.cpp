// What is particular to gles30 and gles20. The suites for every device cover the rest.

#include <bit>
#include <cellwise/cellwise.hpp>
#include <cellwise/gl.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "support/devices.hpp"
#include "support/errors.hpp"

namespace {

namespace cw = cellwise;
using cw::testing::expect_error;
using cw::testing::shared_device;
using testing::ElementsAre;
using testing::HasSubstr;

const cw::JsKernel& scaled() {
  static const auto kernel = cw::js_kernel("function f(a, k) { return a[this.thread.x] * k; }");
  return kernel;
}

TEST(Gles30, ALoopMayGrowWithTheRowWhereATexelSpansTwoRows) {
  const auto triangle = cw::kernel([](const cw::Cell& cell, const cw::In<float>& a) {
    cw::Float sum = 0.0F;
    for (const cw::Int k : cw::range(cell.y + 1)) sum += a[k];
    return sum;
  });
  const auto a = shared_device("gles30").upload<float>({1, 2, 4, 8});
  EXPECT_THAT(triangle.with({.schedule = "block=4x1"}).over({4, 3})(a).read(),
              ElementsAre(1, 1, 1, 3, 3, 3, 7, 7, 7, 15, 15, 15));
}

TEST(Gles20, PackingKeepsEveryBitOfAMillionNormalFloats) {
  std::mt19937 random(1);
  std::vector<float> values{0.0F,      -0.0F,           INFINITY, -INFINITY,
                            0x1p-126F, 0x1.fffffep127F, 1.0F,     0x1.fffffep-1F};
  while (values.size() < 1'000'008) {
    const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(random()));
    if (std::isnormal(value)) values.push_back(value);
  }
  // The factor is not known to the shader's compiler, which must therefore unpack and pack.
  const auto negate = cw::kernel([](const cw::Cell& cell, const cw::In<float>& a,
                                    const cw::Float& factor) { return a[cell.x] * factor; });
  const std::vector<float> negated = negate(shared_device("gles20").upload(values), -1.0F).read();
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(std::bit_cast<std::uint32_t>(negated[i]), std::bit_cast<std::uint32_t>(-values[i]))
        << values[i];
  }
}

TEST(Gles20, NamesWhatItCannotComputeExactly) {
  const auto a = shared_device("gles20").upload<float>({3, 5000});
  const auto of = [&](const std::string& formula, const cw::Options& options = {}) {
    return cw::js_kernel("function f(a) { const x = a[this.thread.x]; return " + formula + "; }",
                         options)(a)
        .read();
  };
  const auto refused = [&](const std::string& formula, const std::string& cause) {
    expect_error<cw::DeviceError>([&] { of(formula); }, {"gles20 cannot", cause, "'f'"});
  };
  refused("Math.imul(x, 0x45d9f3b)", "32-bit integers");
  refused("Math.random()", "random numbers");
  refused("Math.sin(x)", "sin");
  expect_error<cw::KernelFault>([&] { of("Math.imul(x, x)"); }, {"(x=1)", "beyond 2^24"});
  EXPECT_THAT(of("Math.imul(x, 3355)"), ElementsAre(10065, 16775000));
  EXPECT_NEAR(of("Math.sin(x)", {.math = cw::MathMode::Fast})[0], std::sin(3), 1e-3);
}

TEST(Gles20, WholeArithmeticIsExactUpToItsLimit) {
  constexpr int kMost = (1 << 24) - 1;
  std::mt19937 random(2);
  const auto draw = [&] {
    return static_cast<int>(random() % (kMost >> random() % 24)) * (random() % 2 == 0 ? 1 : -1);
  };
  std::vector<int> as{kMost, -kMost, kMost, 0, 7};
  std::vector<int> bs{1, 3, kMost, 5, 0};
  std::generate_n(std::back_inserter(as), 50'000, draw);
  std::generate_n(std::back_inserter(bs), 50'000, draw);
  const auto kernel =
      cw::kernel([](const cw::Cell& cell, const cw::In<int>& a, const cw::In<int>& b) {
        const cw::Int x = a[cell.x];
        const cw::Int y = b[cell.x];
        return std::tuple(x / y, x % y, (x / 2) & y, (x / 2) ^ (y / 2), x | y, x >> y, x & 255);
      });
  const auto on = [&](const cw::Device& device) {
    std::vector<std::vector<int>> results;
    const std::array<cw::Argument, 2> arguments{device.upload(as), device.upload(bs)};
    for (const cw::AnyArray& result : kernel.call(arguments)) results.push_back(result.read<int>());
    return results;
  };
  EXPECT_TRUE(on(shared_device("gles20")) == on(shared_device("reference")));
}

TEST(Gles20, ALoopPastTheBoundIsAFault) {
  const auto count = cw::js_kernel(R"(function f(a, n) {
    let sum = 0;
    for (let i = 0; i < n; i++) sum += sum < a[0] ? 1 : 0.5;
    return sum;
  })");
  const auto a = shared_device("gles20").upload({1e9F});
  EXPECT_THAT(count(a, 3000).read(), ElementsAre(3000));
  expect_error<cw::KernelFault>([&] { count(a, 1'000'001).read(); }, {"past 1000000 rounds"});
}

TEST(Gles20, KeepsToTheLoopsOfWebGl1) {
  const auto kernel = cw::js_kernel(R"(function f(a) {
    let n = 0;
    while (n < a[this.thread.x]) n += 2;
    return n;
  })");
  const std::array<cw::Argument, 1> arguments{shared_device("gles20").upload({3.0F})};
  const std::string shader = kernel.listing(cw::Listing::Gles20, arguments);
  EXPECT_THAT(shader, testing::StartsWith("#version 100"));
  EXPECT_THAT(shader, testing::Not(HasSubstr("while")));
  EXPECT_THAT(shader, testing::ContainsRegex("k[0-9]+ < 1000000.0;"));
}

TEST(Gles30, HalfStorageRoundsFloatsAndSparesIntegers) {
  const cw::Device device = shared_device("gles30:half");
  const std::vector<float> thirds = scaled()(device.upload<float>({1, 3072}), 1.0 / 3).read();
  EXPECT_NEAR(thirds[0], 1.0 / 3, 0x1p-12);
  EXPECT_EQ(std::bit_cast<int>(thirds[0]) & 0x1FFF, 0);
  EXPECT_NEAR(thirds[1], 1024, 0.5);
  const auto next =
      cw::kernel([](const cw::Cell& cell, const cw::In<int>& a) { return a[cell.x] + 1; });
  EXPECT_THAT(next(device.upload({1 << 30})).read(), ElementsAre((1 << 30) + 1));
}

class Fragments : public testing::TestWithParam<std::string> {
 protected:
  static cw::Device device() { return shared_device(GetParam()); }
  static cw::Device reference() { return shared_device("reference"); }
};
INSTANTIATE_TEST_SUITE_P(, Fragments, testing::Values("gles30", "gles30:unpacked", "gles20"),
                         cw::testing::device_label);

TEST_P(Fragments, ManyOutputsOfMixedElementsTakeSeveralDraws) {
  const auto kernel = cw::kernel([](const cw::Cell& cell) {
    const cw::Int i = cell.index();
    const cw::Float x = cw::cast<float>(i);
    return std::tuple(x, x + 1, x + 2, x + 3, i + 4, x + 5, x + 6, x + 7, x + 8,
                      cw::Float3(x, x + 0.5F, -x), cw::cast<std::uint8_t>(i),
                      cw::cast<std::uint16_t>(-i));
  });
  const auto numbers_on = [&](const cw::Device& device) {
    std::vector<std::vector<double>> results;
    for (const cw::AnyArray& result : kernel.on(device).over({3, 37, 91}).call({})) {
      const auto add = [&](const auto& numbers) {
        results.emplace_back(numbers.begin(), numbers.end());
      };
      switch (result.element().storage) {
        case cw::Storage::Uint8: add(result.read<std::uint8_t>()); break;
        case cw::Storage::Uint16: add(result.read<std::uint16_t>()); break;
        case cw::Storage::Int32: add(result.read<int>()); break;
        default: add(result.read<float>());
      }
    }
    return results;
  };
  EXPECT_TRUE(numbers_on(device()) == numbers_on(reference()));
}

TEST_P(Fragments, ARegionSparesItsNeighboursInEveryTextureRow) {
  const auto paint = cw::kernel([](const cw::Cell& cell) {
    return cw::Float3(cw::cast<float>(cell.x), cw::cast<float>(cell.y), -1.0F);
  });
  const auto on = [&](const cw::Device& device) {
    cw::AnyArray cells =
        device.upload(std::vector<cw::Vec<float, 3>>(101 * 99, {7, 8, 9}), {101, 99});
    paint.into(cells, {{33, 5}, {40, 61}})();
    return cells.read<float>();
  };
  EXPECT_EQ(on(device()), on(reference()));
}

TEST_P(Fragments, AFaultIsFoundInAnyTextureRow) {
  std::vector<float> indices(30'000);
  indices[29'001] = -77;
  const auto gather =
      cw::js_kernel("function f(a) { return a[a[this.thread.x]]; }", {.checked = true});
  expect_error<cw::KernelFault>([&] { gather(device().upload(indices)).read(); },
                                {"x=29001", "index -77"});
}

TEST_P(Fragments, DrawFillsATextureWithinTheGpu) {
  std::vector<std::uint8_t> bytes(std::size_t{71} * 130 * 4);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>(i % 251);
  const cw::gl::Context context = cw::gl::Context::of(device());
  cw::gl::Texture texture(context, 130, 71);
  cw::gl::draw(device().upload(bytes, {71, 130, 4}), texture);
  EXPECT_TRUE(std::ranges::equal(texture.read(), std::as_bytes(std::span(bytes))));
  if (context.version() == cw::gl::Version::Es20) return;

  std::vector<float> floats(24);
  std::iota(floats.begin(), floats.end(), 0.5F);
  cw::gl::Texture wide(context, 3, 2, cw::gl::Texture::Format::Rgba32f);
  wide.write(device().upload(floats, {2, 3, 4}));
  EXPECT_TRUE(std::ranges::equal(wide.read(), std::as_bytes(std::span(floats))));
}

}  // namespace

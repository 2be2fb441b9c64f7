// Pipelines that are fused, unrolled or run in tiles must give the bits of their separate launches.

#include <fmt/core.h>

#include <cellwise/cellwise.hpp>
#include <cstdlib>
#include <random>

#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/spy.hpp"

namespace {

namespace cw = cellwise;
using Field = cw::Array<float>;
using ::testing::HasSubstr;

const cw::Options kStrict{.math = cw::MathMode::Strict};

/// The same device with a cache so small that small arrays are worth tiles.
cw::Device with_tiny_cache(const std::string& name, int shared_bytes = 256 << 10) {
  const cw::testing::Spied<cw::testing::Spy> spied(cw::testing::shared_device(name));
  cw::ir::Target& target = spied.spy.claimed().target;
  target.core_cache_bytes = 128 << 10;
  target.shared_cache_bytes = shared_bytes;
  target.cores = 2;
  // With fewer lanes, the arithmetic would outweigh the memory that tiles save.
  target.vector_lanes = 16;
  return spied.device;
}

Field noise(const cw::Device& device, const cw::Shape& shape) {
  std::vector<float> values(shape.count());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 251) / 64;
  return device.upload(values, shape);
}

/// A random graph of stencils, repeated, whose state is two arrays.
class StencilGraph {
 public:
  explicit StencilGraph(unsigned seed) : random_(seed) {
    const int rank = std::array{2, 2, 2, 3, 3, 1}[roll(6)];
    shape = rank == 1      ? cw::Shape(66'000 + roll(99))
            : rank == 2    ? cw::Shape(200 + roll(40), roll(3) == 0 ? 384 : 330 + roll(70))
               : roll(2) == 0 ? cw::Shape(30 + roll(9), 30 + roll(9), 74 + roll(9))
                           : cw::Shape(150 + roll(9), 150 + roll(9), 3);
    iterations_ = roll(2) == 0 ? 1 : 2 + roll(6);
    const int count = iterations_ > 1 ? 1 + roll(2) : 2 + roll(4);
    for (int arrays = 2; arrays < 2 + count; ++arrays) {
      nodes_.push_back(
          {cw::js_kernel(source()).with(kStrict), {input(arrays - 1), input(roll(arrays))}});
    }
    second_result_ = roll(2) == 0 ? 1 : roll(1 + count);
  }

  std::tuple<Field, Field> operator()(const Field& a, const Field& b) const {
    return cw::repeat(iterations_, std::tuple(a, b), [&](const std::tuple<Field, Field>& state) {
      std::vector<Field> arrays{std::get<1>(state), std::get<0>(state)};
      for (const auto& [kernel, inputs] : nodes_) {
        std::vector<cw::Argument> arguments;
        arguments.reserve(inputs.size());
        for (const auto& [array, boundary] : inputs)
          arguments.emplace_back(arrays[array], boundary);
        arrays.emplace_back(kernel.call(arguments)[0]);
      }
      return std::tuple(arrays.back(), arrays[second_result_ == 1 ? 0 : second_result_]);
    });
  }

  cw::Shape shape;

 private:
  using Input = std::pair<int, cw::Boundary>;
  struct Node {
    cw::AnyKernel kernel;
    std::array<Input, 2> inputs;
  };

  int roll(int sides) { return static_cast<int>(random_() % sides); }

  Input input(int array) {
    using enum cw::Boundary;
    return {array, std::array{Zero, Zero, Zero, Zero, Clamp, Clamp, Clamp, Wrap, Flat}[roll(9)]};
  }

  std::string element(const char* array, const char* along_x = "") {
    std::string text = array;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      const int offset = roll(2) == 0 ? 0 : roll(5) - 2;
      text += fmt::format("[{} + {}{}]", "xyz"[axis], offset, axis == 0 ? along_x : "");
    }
    return text;
  }

  std::string source() {
    std::string text = "function f(a, b) { const { x, y, z } = this.thread; let s = (x + y) % 3;";
    for (int taps = 2 + roll(4); taps > 0; --taps) text += " s = s * 0.3 + " + element("a") + ";";
    if (roll(2) == 0) text += " s -= " + element("b") + ";";
    if (roll(5) == 0) {
      const int count = roll(2) == 0 ? 3 : 34;
      text += fmt::format(" for (let i = 0; i < {}; i++) s += {};", count, element("a", " - i"));
    }
    return text + " return s * 0.5; }";
  }

  std::mt19937 random_;
  int iterations_ = 1;
  int second_result_ = 0;
  std::vector<Node> nodes_;
};

using Fusion = cw::testing::DeviceTest;
CELLWISE_ON_EVERY_DEVICE(Fusion);

TEST_P(Fusion, RandomStencilGraphsEqualTheirSeparateLaunches) {
  const bool has_tiles = GetParam() == "cpu";
  if (!scatters() || GetParam() == "reference") GTEST_SKIP();
  const cw::Device used = has_tiles ? with_tiny_cache(GetParam()) : device();
  const char* wanted = std::getenv("CELLWISE_FUSION_GRAPHS");
  const int count = wanted != nullptr ? std::atoi(wanted) : has_tiles ? 16 : 6;
  std::string listings;
  for (int seed = 0; seed < count; ++seed) {
    const StencilGraph graph(seed);
    const auto pipeline = cw::pipeline([&](const Field& a, const Field& b) { return graph(a, b); });
    const Field start = noise(used, graph.shape);
    const std::string listing = pipeline.listing(start, start);
    listings += listing;
    const auto [first, second] = pipeline(start, start);
    const Field same = noise(reference(), graph.shape);
    const auto [expected_first, expected_second] = graph(same, same);
    EXPECT_TRUE(first.read() == expected_first.read() && second.read() == expected_second.read())
        << "seed " << seed << ", over " << to_string(graph.shape) << ":\n"
        << listing;
  }
  if (wanted != nullptr) std::puts(listings.c_str());
  EXPECT_THAT(listings, HasSubstr(has_tiles ? "in tiles" : "f + f"));
}

TEST_P(Fusion, KeepsNumbersThatAFloatCannotHold) {
  const auto shift = cw::js_kernel("function shift(a, t) { return a[this.thread.x] + (t % 7); }");
  const auto twice = [&](const Field& a) { return Field(shift(shift(a, 1e12 + 3), 1e12 + 4)); };
  const Field row = noise(device(), 9);
  EXPECT_EQ(cw::pipeline(twice)(row).read(), twice(row).read());
}

class Tiles : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::ranges::count(cw::testing::device_names(), "cpu") == 0) GTEST_SKIP();
    image = noise(with_tiny_cache("cpu"), {203, 333});
  }

  /// Gives the listing.
  std::string expect_same(const std::function<Field(Field)>& function) const {
    const cw::Pipeline pipeline(function);
    EXPECT_TRUE(pipeline(image).read() == function(image).read()) << pipeline.listing(image);
    return pipeline.listing(image);
  }

  const cw::Kernel<Field> blur = cw::kernel("blur", [](cw::Cell cell, cw::In<float, 2> a) {
                                   cw::Float sum = 0;
                                   for (int i = 0; i < 9; ++i)
                                     sum += a(cell.y + i / 3 - 1, cell.x + i % 3 - 1);
                                   return sum * 0.1F;
                                 }).with(kStrict);
  Field image;
};

TEST_F(Tiles, TakeSeveralIterationsAtATime) {
  const std::string listing = expect_same([&](const Field& a) { return cw::repeat(23, a, blur); });
  EXPECT_THAT(listing, ::testing::AllOf(HasSubstr("at a time"), HasSubstr("blur, blur")));
}

TEST_F(Tiles, AreNotWorthItForArraysThatFitTheSharedCache) {
  image = noise(with_tiny_cache("cpu", 8 << 20), {203, 333});
  EXPECT_THAT(expect_same([&](const Field& a) { return cw::repeat(23, a, blur); }),
              ::testing::Not(HasSubstr("in tiles")));
}

TEST_F(Tiles, TakeOtherGridsTypesAndSeveralOutputs) {
  const auto halve =
      cw::kernel("halve",
                 [](cw::Cell cell, cw::In<float, 2> a) {
                   const cw::Float sum =
                       a(2 * cell.y, 2 * cell.x) + a(2 * cell.y + 1, 2 * cell.x + 1);
                   return std::tuple(
                       sum, cw::cast<std::uint8_t>(cw::Int2{cw::Int(sum * 99), cell.index()}));
                 })
          .with(kStrict)
          .over({150, 200});
  const auto join = cw::js_kernel(R"(function join(a, b) {
    const x = this.thread.x >> 1, y = this.thread.y >> 1;
    return a[y][x] + b[y - 1][x][0] + b[y][x + 1][1] + Math.random();
  })")
                        .with({.math = cw::MathMode::Strict, .seed = 5})
                        .over({203, 333});
  const std::string listing = expect_same([&](const Field& a) {
    const auto [sums, pairs] = halve(blur(blur(a)));
    return blur(join(blur(sums), pairs));
  });
  EXPECT_THAT(listing, HasSubstr("in tiles"));
}

TEST_F(Tiles, DrawNewRandomNumbersThatNeighboursAgreeOn) {
  const auto draw = cw::kernel([](cw::In<float, 2>) { return cw::random(); });
  const auto step = cw::kernel([](cw::Cell cell, cw::In<float, 2> a) {
    return std::tuple(a(cell.y, cell.x), a(cell.y + 1, cell.x));
  });
  const auto pipeline = cw::pipeline([&](const Field& a) { return step(draw(a)); });
  const Field large = noise(image.device(), {400, 333});
  const auto [here, below] = pipeline(large);
  EXPECT_THAT(pipeline.listing(large), HasSubstr("in tiles"));
  const std::vector<float> first = here.read();
  EXPECT_TRUE(std::equal(first.begin() + 333, first.end(), below.read().begin()));
  EXPECT_TRUE(first != std::get<0>(pipeline(large)).read());
}

TEST_F(Tiles, AreGivenUpWhenTheArgumentsKeepChanging) {
  const auto pipeline = cw::pipeline([&](const Field& a) { return blur(blur(a)); });
  const auto listing = [&](int i) {
    return pipeline.listing(image.device().zeros({203 + i, 333}));
  };
  for (int i = 0; i < 16; ++i) EXPECT_THAT(listing(i), HasSubstr("in tiles"));
  EXPECT_EQ(listing(16), "blur\nblur\n");
}

TEST_F(Tiles, PassOnFaultsAndStopsAndLeaveOutWhatCanFault) {
  const auto checked = blur.with({.checked = true});
  const auto twice = cw::pipeline([&](const Field& a) { return blur(blur(checked(a))); });
  EXPECT_THAT(twice.listing(image), ::testing::StartsWith("blur\nin tiles"));
  cw::testing::expect_error<cw::KernelFault>([&] { twice(image).wait(); }, {"out of range"});

  const std::stop_source source;
  const auto stoppable = blur.with({.stop = source.get_token()});
  const auto both = [&](const Field& a) { return stoppable(stoppable(a)); };
  EXPECT_THAT(expect_same(both), HasSubstr("tiles"));
  const auto recorded = cw::pipeline(both);
  recorded(image).wait();
  source.request_stop();
  EXPECT_THROW(recorded(image).wait(), cw::Cancelled);
}

}  // namespace

#include "check.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace cellwise::bench {
namespace {

using ::testing::HasSubstr;
using ::testing::Optional;

/// A matrix product, computed here in float32.
class BenchmarkCheck : public ::testing::Test {
 protected:
  static constexpr int kDepth = 4096;

  std::vector<float> product(int terms) const {
    std::vector<float> output(subject.size.count());
    for (int cell = 0; cell < std::ssize(output); ++cell) {
      for (int i = 0; i < terms; ++i) {
        output[cell] +=
            inputs.of(subject, 0)[cell / 5 * kDepth + i] * inputs.of(subject, 1)[i * 5 + cell % 5];
      }
    }
    return output;
  }

  const Case subject{.formula = "matmul",
                     .size = {{5, 3}},
                     .arguments = {{{kDepth, 3}}, {{5, kDepth}}},
                     .constants = {{"n", kDepth}}};
  const Inputs inputs{{subject}};
  const Checker checker{subject, inputs};
};

TEST_F(BenchmarkCheck, AcceptsRoundingButNotAMissingTerm) {
  EXPECT_EQ(checker.check_output(product(kDepth)), std::nullopt);
  EXPECT_THAT(checker.check_output(product(kDepth - 1)), Optional(HasSubstr("are wrong")));
}

TEST_F(BenchmarkCheck, FindsOneWrongCell) {
  std::vector<float> output = product(kDepth);
  output[13] = NAN;
  EXPECT_THAT(checker.check_output(output),
              Optional(HasSubstr("1 of 15 numbers are wrong; at x 3, y 2")));
  output.pop_back();
  EXPECT_THAT(checker.check_output(output), Optional(HasSubstr("wrong size")));
}

TEST_F(BenchmarkCheck, JudgesAPeerByItsSample) {
  const std::vector<float> output = product(kDepth);
  std::vector<float> sample;
  for (const std::size_t position : sample_of(subject)) sample.push_back(output[position]);
  EXPECT_EQ(checker.check_sample(sample), std::nullopt);
  sample.back() += 1;
  EXPECT_THAT(checker.check_sample(sample), Optional(HasSubstr("1 of ")));
}

}  // namespace
}  // namespace cellwise::bench

#include <gmock/gmock.h>

#include <complex>
#include <numbers>
#include <random>
#include <utility>

#include "base/fft/butterfly.hpp"
#include "base/fft/plan.hpp"
#include "models/acoustic/kernels/multipliers.hpp"

namespace sonotile::core {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

template <int N>
void expect_butterfly_matches_definition() {
  std::mt19937 random(N);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Bin values[N];
  std::complex<double> input[N];
  for (int j = 0; j < N; ++j) {
    values[j] = {uniform(random), uniform(random)};
    input[j] = {values[j].re, values[j].im};
  }
  fft::butterfly(values);
  for (int k = 0; k < N; ++k) {
    std::complex<double> sum = 0;
    for (int j = 0; j < N; ++j)
      sum += input[j] * std::polar(1.0, -2 * std::numbers::pi * j * k / N);
    EXPECT_LT(std::abs(sum - std::complex<double>(values[k].re, values[k].im)), 2e-6)
        << N << ", " << k;
  }
}

TEST(Butterfly, EveryRadixMatchesTheDefinition) {
  []<int... Less>(std::integer_sequence<int, Less...>) {
    (expect_butterfly_matches_definition<Less + 1>(), ...);
  }(std::make_integer_sequence<int, 32>());
}

TEST(Plan, FactorisationsDescendAndRespectTheLimits) {
  EXPECT_THAT(fft::factorisations(24, 8, 2),
              UnorderedElementsAre(ElementsAre(8, 3), ElementsAre(6, 4)));
  EXPECT_TRUE(fft::factorisations(22, 8, 3).empty());
}

TEST(Plan, AConvolutionHoldsTheWholeKernel) {
  for (const int length : {17, 127, 257, 30011}) {
    for (const int span : fft::convolution_spans(length)) {
      EXPECT_GE(span, 2 * length - 1);
      EXPECT_LE(fft::largest_prime_factor(span), 7);
    }
  }
}

TEST(Corrections, HoldFloatPrecisionAtSmallAndLargeAngles) {
  for (const int halvings : {0, 1, 3}) {
    for (int step = 1; step <= 1000; ++step) {
      const auto theta2 =
          static_cast<float>(std::pow(acoustic::series_limit * (1 << halvings) * step / 1000, 2));
      const double theta = std::sqrt(double{theta2});
      const auto [derivative, source] = acoustic::kspace_corrections(theta2, halvings);
      const double tolerance = 1.5e-7 * (1 << 2 * halvings);
      EXPECT_NEAR(derivative, std::sin(theta) / theta, tolerance) << theta;
      EXPECT_NEAR(source, std::cos(theta), tolerance) << theta;
    }
  }
}

}  // namespace
}  // namespace sonotile::core

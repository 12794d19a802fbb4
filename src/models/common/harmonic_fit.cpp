#include "models/common/harmonic_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace sonotile::core {
namespace {

using Matrix = std::vector<std::vector<double>>;

/// Gauss-Jordan, for a positive definite matrix. Empty if it is singular to rounding.
Matrix inverse_of(Matrix matrix) {
  const double least_pivot = 1e-14 * matrix[0][0];
  for (std::size_t k = 0; k < matrix.size(); ++k) {
    const double pivot = std::exchange(matrix[k][k], 1);
    if (!(pivot > least_pivot)) return {};
    for (double& value : matrix[k]) value /= pivot;
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      if (row == k) continue;
      const double factor = std::exchange(matrix[row][k], 0);
      for (std::size_t i = 0; i < matrix.size(); ++i) matrix[row][i] -= factor * matrix[k][i];
    }
  }
  return matrix;
}

/// The sum of exp(2 i half n) over `count` steps n that are centred on 0.
double dirichlet(double half, Index count) {
  const double turns = std::round(half / std::numbers::pi);
  const double rest = half - turns * std::numbers::pi;
  const auto steps = static_cast<double>(count);
  const double sign = count % 2 == 0 && std::fmod(turns, 2) != 0 ? -1 : 1;
  return sign * (rest == 0 ? steps : std::sin(steps * rest) / std::sin(rest));
}

/// Next to nothing up to half the Nyquist frequency, and as much as the data count at twice it.
double damping(double phase_per_step) {
  return 1e-10 + std::pow(phase_per_step / (2 * std::numbers::pi), 12);
}

}  // namespace

HarmonicFit::HarmonicFit(Range steps, double phase_per_step, int harmonics, bool damped)
    : centre_(static_cast<double>(steps.begin + steps.end - 1) / 2),
      phase_per_step_(phase_per_step),
      harmonics_(harmonics) {
  const auto count = static_cast<double>(steps.size());
  const int size = 2 * harmonics + 1;
  Matrix normal(size, std::vector<double>(size));
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      normal[row][column] = dirichlet((row - column) * phase_per_step / 2, steps.size());
    }
    if (damped && row != harmonics)
      normal[row][row] += count * damping((row - harmonics) * phase_per_step);
  }
  inverse_ = inverse_of(std::move(normal));
  if (inverse_.empty()) amplification_ = HUGE_VAL;
  for (std::size_t h = 0; h < inverse_.size(); ++h) {
    amplification_ = std::max(amplification_, std::sqrt(count * inverse_[h][h]));
  }
}

std::complex<double> HarmonicFit::weight(int harmonic, Index step) const {
  const double phase = phase_per_step_ * (static_cast<double>(step) - centre_);
  const std::complex<double> turn = std::polar(1.0, -phase);
  std::complex<double> wave = std::polar(1.0, harmonics_ * phase);
  std::complex<double> sum;
  for (const double entry : inverse_.at(harmonics_ + harmonic)) {
    sum += entry * wave;
    wave *= turn;
  }
  return sum * std::polar(1.0, -harmonic * phase_per_step_ * centre_);
}

}  // namespace sonotile::core

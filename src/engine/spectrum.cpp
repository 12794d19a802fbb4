#include "engine/spectrum.hpp"

#include <cmath>
#include <numbers>

namespace sonotile::core {
namespace {

using std::numbers::pi;

/// k d
double phase_per_cell(Index bin, const Spectrum& line) {
  const Index signed_bin = 2 * bin < line.points ? bin : bin - line.points;
  return 2 * pi * (static_cast<double>(signed_bin) + (line.twisted ? 0.5 : 0)) /
         static_cast<double>(line.points);
}

Bin unit_bin(double phase) {
  return {static_cast<float>(std::cos(phase)), static_cast<float>(std::sin(phase))};
}

}  // namespace

std::vector<Bin> twist(Index points) {
  std::vector<Bin> factors(points);
  for (Index point = 0; point < points; ++point) {
    factors[point] = unit_bin(-pi * static_cast<double>(point) / static_cast<double>(points));
  }
  return factors;
}

std::vector<Bin> derivative(const Spectrum& line, double shift) {
  std::vector<Bin> factors(line.points);
  for (Index bin = 0; bin < line.points; ++bin) {
    const double phase = phase_per_cell(bin, line);
    const double k = phase / line.spacing;
    factors[bin] = {static_cast<float>(-k * std::sin(phase * shift)),
                    static_cast<float>(k * std::cos(phase * shift))};
  }
  return factors;
}

std::vector<Bin> half_cell_shift(const Spectrum& line) {
  std::vector<Bin> factors(line.points);
  for (Index bin = 0; bin < line.points; ++bin) {
    if (line.twisted || 2 * bin != line.points)
      factors[bin] = unit_bin(-phase_per_cell(bin, line) / 2);
  }
  return factors;
}

std::vector<double> squared_wavenumbers(const Spectrum& line, double scale) {
  std::vector<double> squares(line.points);
  for (Index bin = 0; bin < line.points; ++bin) {
    const double scaled = scale * phase_per_cell(bin, line) / line.spacing;
    squares[bin] = scaled * scaled;
  }
  return squares;
}

}  // namespace sonotile::core

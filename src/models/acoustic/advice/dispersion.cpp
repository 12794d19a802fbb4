#include "models/acoustic/advice/dispersion.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "models/acoustic/constants.hpp"
#include "models/acoustic/kernels/equations.hpp"
#include "models/common/bulk.hpp"
#include "models/common/resolution.hpp"
#include "models/common/source_spectrum.hpp"

namespace sonotile::core::acoustic {
namespace {

constexpr double most_error = 0.25;

bool keeps_its_loss(const Medium& medium, Material material, double frequency) {
  const std::optional<ModelledWave> wave = modelled_wave(medium, material, frequency);
  return wave && std::abs(wave->loss - 1) <= most_error;
}

bool is_surely_kept(const Problem& problem, const MediumExtremes& medium,
                    const std::vector<double>& frequencies) {
  const Material bound{medium.speed.highest, medium.absorption.highest};
  return effective_absorption(problem.medium) == Absorption::none ||
         std::ranges::all_of(frequencies, [&](double frequency) {
           return keeps_its_loss(problem.medium, bound, frequency);
         });
}

/// The point with the most loss in a wavelength, which at any frequency is the worst modelled.
Material lossiest_material(const Problem& problem, ProblemData& data) {
  const Index length = problem.grid.axes[0].points;
  const Index piece = ceil_div(Index{1} << 20, length);
  Material worst;
  for (Index first = 0; first < problem.grid.rows(); first += piece) {
    const Range rows{first, std::min(problem.grid.rows(), first + piece)};
    const std::vector<float> speeds = read_rows(problem, data, InputField::sound_speed, rows);
    const std::vector<float> losses = read_rows(problem, data, InputField::absorption, rows);
    for (std::size_t i = 0; i < speeds.size(); ++i) {
      if (double{speeds[i]} * losses[i] > worst.speed * worst.absorption) {
        worst = {speeds[i], losses[i]};
      }
    }
  }
  return worst;
}

std::string explain(Medium medium, Material material, double frequency) {
  const double stated = material.absorption * std::pow(frequency / 1e6, medium.alpha_power);
  std::string effect = "lets no wave travel";
  if (const std::optional<ModelledWave> wave = modelled_wave(medium, material, frequency)) {
    effect = formatted("gives {:.3g} dB/cm and {:.4g} m/s", wave->loss * stated,
                       wave->speed * material.speed);
  }
  medium.alpha_mode = AlphaMode::no_dispersion;
  return formatted(
      "at the source's {:.3g} MHz, alpha_coeff {:.4g} with alpha_power {} and {} state {:.3g} "
      "dB/cm and {:.5g} m/s, but k-Wave's absorption model {}; {}, or give {} to run that model as "
      "it is",
      frequency / 1e6, material.absorption, medium.alpha_power, setting("sound_speed"), stated,
      material.speed, effect,
      keeps_its_loss(medium, material, frequency)
          ? formatted("give {} for the stated values", setting("alpha_mode", "no_dispersion"))
          : "lower alpha_coeff",
      setting("alpha_mode", "full"));
}

}  // namespace

std::optional<ModelledWave> modelled_wave(const Medium& medium, Material material,
                                          double frequency) {
  // With k = z omega / c, the equations give z^2 - 2 a (i z^y + tan(pi y / 2) z^(y + 1)) = 1, where
  // a is the stated loss in nepers a radian. The root is followed from z = 1 as a rises from 0.
  constexpr int stages = 64;
  constexpr int newton_steps = 4;
  const double y = medium.alpha_power;
  const double tangent = dispersion(medium);
  const double wavenumber = 2 * std::numbers::pi * frequency / material.speed;
  const double stated = -material.absorption * tau(1, material.speed, y) / 2 * material.speed *
                        std::pow(wavenumber, y - 1);
  if (stated < 1e-9) return ModelledWave{};
  const std::complex<double> i(0, 1);
  std::complex<double> z = 1;
  std::complex<double> residual;
  for (int stage = 1; stage <= stages; ++stage) {
    const double a = stated * stage / stages;
    for (int step = 0; step < newton_steps; ++step) {
      const std::complex<double> term = 2 * a * std::pow(z, y);
      residual = z * z - term * (i + tangent * z) - 1.0;
      z -= residual / (2.0 * z - term * (i * y / z + tangent * (y + 1)));
    }
  }
  if (!(std::abs(residual) < 1e-6 && z.real() > 0 && z.imag() > 0)) return std::nullopt;
  return ModelledWave{z.imag() / stated, 1 / z.real()};
}

std::optional<std::string> misstated_loss(const Problem& problem, const MediumExtremes& medium,
                                          ProblemData& data) {
  // The error changes steadily with frequency. The ends of the band are a period as long as the
  // run, and the shortest wave that the grid holds everywhere.
  const double longest_period = static_cast<double>(problem.steps) * problem.dt;
  if (is_surely_kept(problem, medium,
                     {1 / longest_period, highest_frequency(problem.grid, medium.speed.lowest)})) {
    return std::nullopt;
  }
  return misstated_loss(problem, medium, data,
                        typical_frequencies(problem, data, medium.speed.lowest));
}

std::optional<std::string> misstated_loss(const Problem& problem, const MediumExtremes& medium,
                                          ProblemData& data,
                                          const std::vector<double>& frequencies) {
  if (is_surely_kept(problem, medium, frequencies)) return std::nullopt;
  const Material worst = lossiest_material(problem, data);
  for (const double frequency : frequencies) {
    if (!keeps_its_loss(problem.medium, worst, frequency)) {
      return explain(problem.medium, worst, frequency);
    }
  }
  return std::nullopt;
}

}  // namespace sonotile::core::acoustic

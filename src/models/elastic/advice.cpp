#include "models/elastic/advice.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "engine/field_loader.hpp"
#include "engine/root_work.hpp"
#include "models/common/bulk.hpp"
#include "models/common/resolution.hpp"
#include "models/elastic/layout.hpp"
#include "models/elastic/materials.hpp"
#include "models/elastic/stability.hpp"

namespace sonotile::core::elastic {
namespace {

struct MapExtremes {
  Extremes speed;
  Extremes shear_speed;
  std::array<Extremes, input_field_count> fields;
  bool negative_bulk_viscosity = false;

  void include(const MapExtremes& other) {
    negative_bulk_viscosity = negative_bulk_viscosity || other.negative_bulk_viscosity;
    speed.include(other.speed);
    shear_speed.include(other.shear_speed);
    for (int i = 0; i < input_field_count; ++i) fields.at(i).include(other.fields.at(i));
  }
  /// Of so many consecutive fields.
  [[nodiscard]] Extremes of(InputField first, int count = 1) const {
    Extremes all;
    for (int i = 0; i < count; ++i) all.include(fields.at(ordinal(first) + i));
    return all;
  }
};

/// Turns a row of means along x into the densities at its points. The last is its own mean.
void undo_means(std::span<float> row) {
  const std::vector<float> means(row.begin(), row.end());
  for (Index x = std::ssize(row) - 1; x >= 0; --x) {
    const float own = x + 1 < std::ssize(row) ? 2 * means[x] - row[x + 1] : means[x];
    // Within one material, errors need not be carried on.
    const bool is_level = x >= 2 && means[x - 1] == means[x - 2] &&
                          (means[x] == means[x - 1] || x + 1 == std::ssize(row));
    row[x] = is_level ? means[x - 1] : own > 0 && own < 2 * means[x] ? own : means[x];
  }
}

MapExtremes extremes_in(const Problem& problem, ProblemData& data, Range rows) {
  const Grid& grid = problem.grid;
  MapExtremes found;
  constexpr std::array wanted{InputField::lambda, InputField::mu, InputField::staggered_density_x,
                              InputField::chi, InputField::eta};
  std::array<std::vector<float>, wanted.size()> kept;
  for (int number = 0; number < input_field_count; ++number) {
    const auto field = static_cast<InputField>(number);
    const auto place = std::ranges::find(wanted, field) - wanted.begin();
    if (const auto value = problem.medium.uniform_value(field);
        value && place == std::ssize(wanted)) {
      found.fields.at(number) = {*value, *value};
      continue;
    }
    std::vector<float> values = read_rows(problem, data, field, rows);
    for (const float value : values) found.fields.at(number).include({value, value});
    if (place < std::ssize(wanted)) kept.at(place) = std::move(values);
  }
  auto& [lambda, mu, density, chi, eta] = kept;
  const Index length = grid.axes[0].points;
  for (Index i = 0; i < std::ssize(mu); ++i) {
    if (i % length == 0) undo_means(std::span(density).subspan(i, length));
    const float modulus = lambda[i] + 2 * mu[i];
    const auto refuse = [&](std::string_view name, float value, std::string_view rule) {
      const Index row = rows.begin + i / length;
      throw Error(
          "{} is {:.4g} at x = {}, y = {}{} (counted from 1); it must {}", name, value,
          i % length + 1, row % grid.axes[1].points + 1,
          grid.dimensions() == 3 ? formatted(", z = {}", row / grid.axes[1].points + 1) : "", rule);
    };
    if (!(modulus > 0)) refuse("lambda + 2 mu", modulus, "be positive");
    // With no compressional loss the two terms cancel, but for rounding.
    if (const float viscosity = chi[i] + 2 * eta[i]; viscosity < -1e-5F * eta[i])
      refuse("chi + 2 eta", viscosity, "not be negative, or sound would grow");
    const float speed = std::sqrt(modulus / density[i]);
    const float shear_speed = std::sqrt(mu[i] / density[i]);
    found.speed.include({speed, speed});
    if (mu[i] > 0) found.shear_speed.include({shear_speed, shear_speed});
    if (bulk_viscosity_is_negative(chi[i], eta[i], grid.dimensions()))
      found.negative_bulk_viscosity = true;
  }
  return found;
}

std::optional<std::string> doubt_about_dt(const Problem& problem, const MediumExtremes& medium) {
  if (problem.dt <= medium.stable_dt) return std::nullopt;
  return formatted(
      "dt is {:.3g} s, which may be unstable in this elastic medium; {:.3g} s would be stable",
      problem.dt, 0.95 * medium.stable_dt);
}

/// Plane waves decay all the same, so a uniform medium is safe.
std::optional<std::string> doubt_about_losses(const Problem& problem,
                                              const MediumExtremes& medium) {
  constexpr std::array maps{InputField::lambda, InputField::mu, InputField::chi, InputField::eta,
                            InputField::staggered_density_x};
  const auto is_uniform = [&](InputField map) {
    return problem.medium.uniform_value(map).has_value();
  };
  if (!medium.negative_bulk_viscosity || std::ranges::all_of(maps, is_uniform)) return std::nullopt;
  return formatted(
      "a solid's shear loss is so far above its compressional one that its bulk viscosity is "
      "negative, so waves can grow at its surface; keep the compressional loss above "
      "{}(shear speed / sound speed)^3 times the shear loss",
      problem.grid.dimensions() == 3 ? "4/3 " : "");
}

}  // namespace

MediumExtremes survey(const Problem& problem, ProblemData& data, const ferry::Communicator& ranks) {
  const Grid& grid = problem.grid;
  MapExtremes own;
  ranks.together([&] {
    const Range rows = share_of({0, grid.rows()}, ranks.rank(), ranks.size());
    for (Index row = rows.begin; row < rows.end; row += rows_per_piece(grid))
      own.include(
          extremes_in(problem, data, {row, std::min(rows.end, row + rows_per_piece(grid))}));
  });
  MapExtremes all;
  for (const MapExtremes& theirs : ranks.all_gather_value(own)) all.include(theirs);
  const auto greatest = [&](InputField first, InputField second) {
    return std::max(0.0, double{all.of(first).highest}) + 2.0 * all.of(second, 4).highest;
  };
  double step = longest_step(grid, greatest(InputField::lambda, InputField::mu),
                             greatest(InputField::chi, InputField::eta),
                             all.of(InputField::staggered_density_x, grid.dimensions()).lowest);
  // The extremes alone show that most media are stable.
  if (problem.dt > step) on_root(ranks, [&] { step = stable_step(problem, data, problem.dt); });
  return {
      all.speed, {0, 0}, all.shear_speed, ranks.broadcast_value(step), all.negative_bulk_viscosity};
}

void refuse_steady_results(const Problem& problem, const Recording& recording) {
  for (const Result result : all_results(problem.grid, recording)) {
    if (!is_steady(result.measure)) continue;
    throw Error(
        "{} is given only for fluids; in an elastic medium, take {} from {} on", family_of(result),
        is_whole_grid(result.measure) ? "p_max_all" : "p, p_max or p_rms", setting("start"));
  }
}

std::vector<std::string> warnings_about(const Problem& problem, const MediumExtremes& medium,
                                        ProblemData& data) {
  std::vector<std::string> warnings;
  if (const auto doubt = doubt_about_dt(problem, medium)) warnings.push_back(*doubt);
  if (const auto doubt = doubt_about_losses(problem, medium)) warnings.push_back(*doubt);
  const auto held = std::ranges::find_if(
      problem.sources, [&](const Source& source) { return holds_a_part(problem, source); });
  if (held != problem.sources.end() &&
      std::ranges::max(values_at(problem, data, InputField::mu, held->points.all())) > 0) {
    warnings.emplace_back(
        "a Dirichlet velocity source lies in a solid, where k-Wave holds only a part of the "
        "velocity, which can then be far from the signal; add the dataset u_source_whole = 1 to "
        "hold all of it");
  }
  const bool shear_is_slower = medium.shear_speed.lowest < medium.speed.lowest;
  warn_of_unresolved_signals(problem, data, shear_is_slower ? "the shear speed" : "the sound speed",
                             medium.least_speed(), warnings);
  return warnings;
}

std::string divergence_cause(const Problem& problem, const MediumExtremes& medium) {
  if (const auto doubt = doubt_about_dt(problem, medium)) return *doubt;
  if (const auto doubt = doubt_about_losses(problem, medium)) return *doubt;
  return "a solid reaches into a PML that feeds its waves; end the solid before the PML, or in a "
         "file "
         "raise the multi-axial ratio. Or else a source is beyond the range of float32";
}

}  // namespace sonotile::core::elastic

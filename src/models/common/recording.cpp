#include "models/common/recording.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace sonotile::core {
namespace {

constexpr std::array<const char*, measure_count> suffixes{
    "",     "_non_staggered", "_rms",     "_max",     "_min",     "_amp",       "_phase",
    "_avg", "_term",          "_max_all", "_min_all", "_amp_all", "_phase_all", "_final"};

template <typename Wanted>
std::vector<Result> results_if(const Grid& grid, const Recording& recording, const Wanted& wanted) {
  std::vector<Result> results = all_results(grid, recording);
  std::erase_if(results, [&](Result result) { return !wanted(result.measure); });
  return results;
}

/// Empty for a result that comes with another one.
std::string flag_of(Result result) {
  if (result.measure == Measure::phase || result.measure == Measure::phase_all) return "";
  return formatted("--{}{} ", family_of(result), is_series(result.measure) ? "_raw" : "");
}

}  // namespace

bool Measures::any_of(std::initializer_list<Measure> measures) const {
  return std::ranges::any_of(measures, [this](Measure measure) { return has(measure); });
}

bool Measures::any_at_sensors() const {
  return (bits_ << (measure_count - ordinal(Measure::max_all))).any();
}

std::string name_of(Result result) {
  constexpr std::array quantities{"p", "ux", "uy", "uz", "sxx", "syy", "szz", "sxy", "sxz", "syz"};
  std::string name = quantities.at(ordinal(result.quantity));
  if (result.measure == Measure::intensity) name[0] = 'I';
  if (result.measure == Measure::heating) name[0] = 'Q';
  name += suffixes.at(ordinal(result.measure));
  return result.harmonic > 1 ? formatted("{}_{}", name, result.harmonic) : name;
}

std::string family_of(Result result) {
  const int letters = is_stress(result.quantity) ? 2 : 1;
  return name_of(result).erase(1, result.quantity == Quantity::pressure ? 0 : letters);
}

std::string spell_recording(const Recording& recording) {
  std::string text;
  for (const Quantity quantity : {Quantity::pressure, Quantity::velocity_x, Quantity::stress_xx}) {
    for (int measure = 0; measure < measure_count; ++measure) {
      const Result result{quantity, static_cast<Measure>(measure)};
      if (recording.has(result)) text += flag_of(result);
    }
  }
  if (recording.frequency > 0) {
    text += formatted("--frequency {} --harmonics {} ", recording.frequency, recording.harmonics);
  }
  return formatted("{}-s {}", text, recording.first_step + 1);
}

std::vector<Result> all_results(const Grid& grid, const Recording& recording) {
  std::vector<Result> results;
  for (int measure = 0; measure < measure_count; ++measure) {
    for (int quantity = 0; quantity < quantity_count; ++quantity) {
      Result result{static_cast<Quantity>(quantity), static_cast<Measure>(measure)};
      if (!recording.has(result) || axes_of(result.quantity).second >= grid.dimensions()) continue;
      const int harmonics = is_tone(result.measure) ? recording.harmonics : 1;
      for (; result.harmonic <= harmonics; ++result.harmonic) results.push_back(result);
    }
  }
  return results;
}

std::vector<Result> results_of(const Grid& grid, const Recording& recording,
                               std::initializer_list<Measure> measures) {
  return results_if(grid, recording,
                    [&](Measure measure) { return std::ranges::count(measures, measure) > 0; });
}

std::vector<Result> series_results(const Grid& grid, const Recording& recording) {
  return results_if(grid, recording, is_series);
}

std::vector<Result> summary_results(const Grid& grid, const Recording& recording) {
  return results_if(grid, recording,
                    [](Measure measure) { return !is_series(measure) && !is_whole_grid(measure); });
}

std::vector<Result> field_results(const Grid& grid, const Recording& recording) {
  return results_if(grid, recording, is_whole_grid);
}

std::vector<Result> accumulated_results(const Grid& grid, const Recording& recording) {
  return results_if(grid, recording, [](Measure measure) {
    return is_whole_grid(measure) && measure != Measure::final;
  });
}

}  // namespace sonotile::core

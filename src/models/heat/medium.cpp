#include "models/heat/medium.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "engine/field_loader.hpp"
#include "engine/layout.hpp"
#include "engine/segmentation.hpp"
#include "models/heat/kernel_table.hpp"

namespace sonotile::core::heat {
namespace {

/// A coefficient while it is made: one value, or a field on the back end.
struct Values {
  Temporary<float> field;
  double uniform = 1;
};

class CoefficientMaker {
 public:
  explicit CoefficientMaker(const MapLoader& loader)
      : loader_(loader), problem_(loader.problem), backend_(loader.backend) {
    of(Coefficient::conductivity) = load(conducting_map());
    if (problem_.has(density_map) && problem_.has(specific_heat_map)) {
      Values& warming = of(Coefficient::warming) = load(density_map);
      multiply(warming, load(specific_heat_map), true);
    }
    Values& perfusion = of(Coefficient::perfusion) = {.uniform = 0};
    if (problem_.has(perfusion_map)) perfusion = load(perfusion_map);
    if (!problem_.has_blood()) return;
    perfusion = {};
    for (const FieldRule& map : blood_maps) multiply(perfusion, load(map));
    multiply(perfusion, of(Coefficient::warming));
  }

  [[nodiscard]] Values& of(Coefficient which) { return coefficients_.at(ordinal(which)); }

  [[nodiscard]] Survey survey() {
    constexpr std::array origins{"1 / (density specific_heat)",
                                 "the perfusion that the blood's values give", "the conductivity"};
    Survey found;
    for (int which = 0; which < coefficient_count; ++which)
      found.coefficients.at(which) = checked_extremes(coefficients_.at(which), origins.at(which));
    Values diffusivity;
    multiply(diffusivity, of(Coefficient::conductivity));
    if (conducts()) multiply(diffusivity, of(Coefficient::warming));
    found.diffusivity =
        checked_extremes(diffusivity, "thermal_conductivity / (density specific_heat)");
    return found;
  }

  /// For each axis: between each point and the next.
  [[nodiscard]] std::vector<Temporary<float>> face_conductivities() {
    std::vector<Temporary<float>> faces;
    for (int axis = 0; axis < problem_.grid.dimensions(); ++axis) {
      float* const values = faces.emplace_back(backend_.temporary<float>(loader_.points())).get();
      loader_.load_next(conducting_map().dataset, values, axis);
      backend_.apply(Call{kernels.harmonic_mean,
                          {.values = values,
                           .others = of(Coefficient::conductivity).field.get(),
                           .count = loader_.points()}});
    }
    return faces;
  }

 private:
  [[nodiscard]] bool conducts() const { return problem_.has(conductivity_map); }
  [[nodiscard]] FieldRule conducting_map() const {
    return conducts() ? conductivity_map : diffusivity_map;
  }

  [[nodiscard]] Values load(FieldRule map) const {
    if (const std::optional<float> uniform = problem_.value_of(map)) return {.uniform = *uniform};
    Values values{backend_.temporary<float>(loader_.points())};
    loader_.load(map.dataset, values.field.get());
    return values;
  }

  void multiply(Values& values, const Values& by, bool inverts = false) const {
    if (!values.field && !by.field) {
      values.uniform = std::pow(values.uniform * by.uniform, inverts ? -1 : 1);
      return;
    }
    if (!values.field) {
      values.field = backend_.temporary<float>(loader_.points());
      backend_.fill(values.field.get(), loader_.points(), static_cast<float>(values.uniform));
    }
    backend_.apply(Call{kernels.multiply,
                        {.values = values.field.get(),
                         .count = loader_.points(),
                         .factors = by.field.get(),
                         .factor = static_cast<float>(by.uniform),
                         .inverts = inverts}});
  }

  [[nodiscard]] Extremes checked_extremes(const Values& values, const char* origin) const {
    const auto uniform = static_cast<float>(values.uniform);
    const Extremes found = values.field
                               ? extremes_of(backend_, values.field.get(), loader_.points())
                               : Extremes{uniform, uniform};
    if (!std::isfinite(found.lowest))
      throw Error("{} is beyond the range of float32; check the units", origin);
    return found;
  }

  const MapLoader& loader_;
  const Problem& problem_;
  Backend& backend_;
  std::array<Values, coefficient_count> coefficients_;
};

}  // namespace

void Survey::include(const Survey& other) {
  for (int which = 0; which < coefficient_count; ++which)
    coefficients.at(which).include(other.coefficients.at(which));
  diffusivity.include(other.diffusivity);
}

bool varies(const Problem& problem, Coefficient which) {
  const auto is_field = [&](FieldRule map) { return problem.is_field(map); };
  if (which == Coefficient::conductivity)
    return is_field(conductivity_map) || is_field(diffusivity_map);
  const bool warming = problem.has(density_map) && problem.has(specific_heat_map) &&
                       (is_field(density_map) || is_field(specific_heat_map));
  if (which == Coefficient::warming) return warming;
  return is_field(perfusion_map) || std::ranges::any_of(blood_maps, is_field) ||
         (warming && problem.has_blood());
}

bool varies_by_axis(const Problem& problem) {
  return problem.is_staggered() && varies(problem, Coefficient::conductivity);
}

Extremes extremes_of(Backend& backend, const float* values, Index count) {
  constexpr Index piece = 4096;
  const auto piece_with = [&](bool largest) {
    const Index first = piece * extreme_row(backend, values, count, piece, largest);
    return backend.downloaded(values + first, std::min(piece, count - first));
  };
  return {std::ranges::min(piece_with(false), {},
                           [](float value) { return std::isfinite(value) ? value : -HUGE_VALF; }),
          std::ranges::max(piece_with(true))};
}

SlabMedium load_medium(const MapLoader& loader) {
  CoefficientMaker maker(loader);
  SlabMedium medium{.survey = maker.survey()};
  Segmentation segmentation(loader.backend, loader.points());
  std::map<int, int> tables;
  // A coefficient's maps are all tables, or all fields.
  const auto place = [&](int which, std::span<Temporary<float>> fields) {
    std::map<int, int> added;
    for (int map = which; const Temporary<float>& field : fields) {
      const std::optional<int> table = segmentation.add(field.get());
      if (!table) break;
      added[map++] = *table;
    }
    const bool fits = added.size() == fields.size();
    medium.features.maps[which] = fits ? MapKind::segmented : MapKind::field;
    if (fits) {
      tables.merge(added);
      return;
    }
    for (int map = which; Temporary<float>& field : fields)
      medium.maps.at(map++).values = field.release();
  };
  constexpr int conductivity = ordinal(Coefficient::conductivity);
  const bool has_faces = varies_by_axis(loader.problem);
  for (int which = 0; which < coefficient_count; ++which) {
    const Extremes& extremes = medium.survey.coefficients.at(which);
    medium.maps.at(which).uniform = extremes.lowest;
    if (which == conductivity && has_faces) {
      // Even where a slab is uniform, its last faces touch the next slab.
      std::vector<Temporary<float>> faces = maker.face_conductivities();
      place(which, faces);
    } else if (extremes.lowest != extremes.highest) {
      place(which, {&maker.of(static_cast<Coefficient>(which)).field, 1});
    }
  }
  // The tables change with each map that is added.
  for (const auto& [map, table] : tables)
    medium.maps.at(map).values = loader.backend.copy_of(segmentation.table(table));
  if (!tables.empty()) medium.segments = segmentation.keep_labels();
  if (!has_faces) std::ranges::fill(std::span(medium.maps).last(2), medium.maps[conductivity]);
  return medium;
}

Survey survey_medium(const Problem& problem, const Fields& fields, Backend& backend) {
  const Domain domain({.grid = problem.grid});
  const Index rows = problem.grid.rows();
  const Index piece = round_up(8 * rows_per_piece(problem.grid), rows_per_plane(problem.grid));
  Survey survey;
  for (Index row = 0; row < rows; row += piece) {
    const MapLoader loader{problem, fields, domain, backend, {row, std::min(rows, row + piece)}};
    survey.include(CoefficientMaker(loader).survey());
  }
  return survey;
}

}  // namespace sonotile::core::heat

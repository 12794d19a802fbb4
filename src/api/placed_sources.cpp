#include "api/placed_sources.hpp"

#include <algorithm>

#include "api/checks.hpp"

namespace sonotile::api {
namespace {

using core::SourceKind;

bool is_same_length(double a, double b) { return std::abs(a - b) <= 1e-6 * a; }

/// The spacings of the axes along which all of a mask's points have one coordinate.
std::vector<double> spacings_across(const Grid& grid, const Mask& mask) {
  std::vector<double> spacings;
  Index stride = 1;
  for (int axis = grid.dimensions() - 1; axis >= 0; stride *= mask.shape()[axis--]) {
    const auto coordinate = [&](Index point) { return point / stride % mask.shape()[axis]; };
    if (std::ranges::count(mask.points(), coordinate(mask.points()[0]), coordinate) ==
        std::ssize(mask.points())) {
      spacings.push_back(grid.spacing()[axis]);
    }
  }
  return spacings;
}

/// What turns a signal's values into those that are injected, at each position.
std::vector<float> scales_at(const Scene& scene, SourceKind kind, const Drive& drive,
                             const std::vector<Index>& positions) {
  const bool holds = drive.mode == SourceMode::dirichlet;
  const double per_speed =
      holds ? 0 : 2 * scene.dt() / thickness_of(scene.grid(), kind, drive.where);
  // A pressure source gives its value to each axis's part of the density.
  const double parts = scene.problem().grid.dimensions();
  std::vector<float> scales = scene.map_at(core::InputField::sound_speed, positions);
  for (float& scale : scales) {
    const double speed = scale;
    const double factor = holds ? 1 : per_speed * speed;
    scale = static_cast<float>(kind == SourceKind::pressure ? factor / (parts * speed * speed)
                                                            : factor);
  }
  return scales;
}

struct Contribution {
  Index position;
  Index column;
  float weight;
};

std::vector<Contribution> contributions_of(const Scene& scene, SourceKind kind,
                                           const std::vector<Drive>& drives,
                                           core::ThreadPool& pool) {
  std::vector<Contribution> all;
  Index first_column = 0;
  for (const Drive& drive : drives) {
    const auto column_of = [&](Index element) {
      return first_column + (drive.feed.columns() == 1 ? 0 : element);
    };
    if (const auto* mask = std::get_if<Mask>(&drive.where)) {
      const std::vector<Index> positions = positions_of(scene.grid(), *mask);
      const std::vector<float> scales = scales_at(scene, kind, drive, positions);
      for (Index i = 0; i < std::ssize(positions); ++i) {
        all.push_back({positions[i], column_of(i), scales[i]});
      }
    } else {
      const auto rows = scene.weights(
          drive.where, {.staggered_axis = kind == SourceKind::pressure ? -1 : ordinal(kind)}, pool);
      const std::vector<float> scales = scales_at(scene, kind, drive, rows->columns);
      for (Index element = 0; element < rows->rows(); ++element) {
        for (Index i = rows->starts[element]; i < rows->starts[element + 1]; ++i) {
          all.push_back({rows->columns[i], column_of(element), rows->values[i] * scales[i]});
        }
      }
    }
    first_column += drive.feed.columns();
  }
  std::ranges::stable_sort(all, {}, &Contribution::position);
  return all;
}

void place_with_weights(const std::vector<Contribution>& contributions, core::Source& source) {
  auto rows = std::make_shared<core::SparseRows>();
  for (const auto& [position, column, weight] : contributions) {
    const bool overlaps = !source.points.empty() && source.points.back() == position;
    if (overlaps && source.mode == core::SourceMode::dirichlet) {
      refuse("two sources with mode=\"dirichlet\" hold the same point");
    }
    if (overlaps && rows->columns.back() == column) {
      rows->values.back() += weight;
      continue;
    }
    if (!overlaps) {
      if (!source.points.empty()) rows->end_row();
      source.points.push_back(position);
    }
    rows->add(column, weight);
  }
  if (source.points.empty()) refuse("a source has no weight at any point of the grid");
  rows->end_row();
  source.weights = std::move(rows);
}

/// A lone mask needs no weights, unless it repeats a point or has one signal and several scales.
bool place_plainly(const Scene& scene, Drive& drive, core::Source& source) {
  const auto* mask = std::get_if<Mask>(&drive.where);
  if (mask == nullptr) return false;
  std::vector<Index> positions = positions_of(scene.grid(), *mask);
  std::vector<Index> sorted = positions;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return false;
  const std::vector<float> scales = scales_at(scene, source.kind, drive, positions);
  if (drive.feed.columns() == 1 && std::ranges::count(scales, scales[0]) != std::ssize(scales)) {
    return false;
  }
  for (Index column = 0; column < drive.feed.columns(); ++column) {
    drive.feed.scale(column, scales[column]);
  }
  source.points = std::move(positions);
  return true;
}

void require_one_mode(const std::vector<Drive>& drives) {
  for (const Drive& drive : drives) {
    if (drive.mode != drives[0].mode) refuse("sources of one quantity must have the same mode");
    if (drive.mode != SourceMode::dirichlet) continue;
    if (!std::holds_alternative<Mask>(drive.where)) {
      refuse("mode=\"dirichlet\" needs a mask; on an Array it would hold the weights' tails too");
    }
    if (drive.feed.steps() != drives[0].feed.steps()) {
      refuse("sources with mode=\"dirichlet\" must have signals of the same length");
    }
  }
}

}  // namespace

double thickness_of(const Grid& grid, SourceKind kind, const Where& where) {
  if (std::holds_alternative<Array>(where)) return cell_of(grid);
  if (kind != SourceKind::pressure) return grid.spacing()[ordinal(kind)];
  const auto agree = [](const std::vector<double>& lengths) {
    return !lengths.empty() && is_same_length(std::ranges::min(lengths), std::ranges::max(lengths));
  };
  if (agree(grid.spacing())) return grid.spacing()[0];
  if (const auto* mask = std::get_if<Mask>(&where)) {
    if (const auto spacings = spacings_across(grid, *mask); agree(spacings)) return spacings[0];
  }
  refuse(
      "on unequal spacings, an additive pressure mask has no one scale unless it lies in a plane "
      "across one axis; use an Array for this source, or equal spacings");
}

PlacedSource place_source(const Scene& scene, SourceKind kind, std::vector<Drive> drives,
                          const PlacedSource* earlier, core::ThreadPool& pool) {
  require_one_mode(drives);
  constexpr std::array modes{core::SourceMode::corrected, core::SourceMode::additive,
                             core::SourceMode::dirichlet};
  core::Source source{.kind = kind, .mode = modes.at(core::ordinal(drives[0].mode))};
  for (const Drive& drive : drives) {
    source.steps = std::max(source.steps, drive.feed.steps());
    source.elements += drive.feed.columns();
  }
  source.signal_per_point = source.elements > 1;

  const auto lies_alike = [](const Drive& a, const Drive& b) {
    return is_same(a.where, b.where) && a.mode == b.mode && a.feed.columns() == b.feed.columns();
  };
  if (earlier != nullptr && earlier->source.weights &&
      std::ranges::equal(drives, earlier->drives, lies_alike)) {
    source.points = earlier->source.points;
    source.weights = earlier->source.weights;
  } else if (drives.size() > 1 || !place_plainly(scene, drives[0], source)) {
    place_with_weights(contributions_of(scene, kind, drives, pool), source);
  }
  return {std::move(source), std::move(drives)};
}

}  // namespace sonotile::api

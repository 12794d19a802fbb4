#include "api/placed_sources.hpp"

#include <algorithm>
#include <numeric>

#include "api/checks.hpp"

namespace sonotile::api {
namespace {

using core::SourceKind;

bool is_same_length(double a, double b) { return std::abs(a - b) <= 1e-6 * a; }

/// The axes along which all of a mask's points have one coordinate.
std::vector<int> axes_across(const Mask& mask) {
  std::vector<int> axes;
  Index stride = 1;
  for (int axis = static_cast<int>(mask.shape().size()) - 1; axis >= 0;
       stride *= mask.shape()[axis--]) {
    const auto coordinate = [&](Index point) { return point / stride % mask.shape()[axis]; };
    if (std::ranges::count(mask.points(), coordinate(mask.points()[0]), coordinate) ==
        std::ssize(mask.points())) {
      axes.push_back(axis);
    }
  }
  return axes;
}

/// Empty unless it is a line, a rectangle or a disc.
std::optional<std::array<double, 3>> normal_of(const Element& element) {
  using Shape = Element::Shape;
  const bool flat = element.shape == Shape::line || element.shape == Shape::rectangle ||
                    element.shape == Shape::disc;
  return flat ? std::optional(element.normal) : std::nullopt;
}

/// Of a unit stress of one kind on a plane: the component of another kind that shears the plane.
double shearing_part(const std::array<double, 3>& normal, SourceKind given, SourceKind kind) {
  const auto [a, b] = axes_of(driven_by(given));
  std::array<double, 3> traction{};
  traction.at(a) = normal.at(b);
  traction.at(b) = normal.at(a);
  const double across = std::inner_product(normal.begin(), normal.end(), traction.begin(), 0.0);
  const auto along = [&](int axis) { return traction.at(axis) - across * normal.at(axis); };
  const auto [i, j] = axes_of(driven_by(kind));
  return normal.at(i) * along(j) + normal.at(j) * along(i);
}

/// The positions one point further along an axis, or back, on a periodic grid.
std::vector<Index> moved(const core::Grid& grid, std::vector<Index> positions, int axis,
                         Index by = 1) {
  const core::Axis& along = grid.axes.at(axis);
  Index stride = 1;
  for (int faster = 0; faster < axis; ++faster) stride *= grid.axes.at(faster).points;
  for (Index& position : positions) {
    const Index place = position / stride % along.points;
    position += stride * ((place + by + along.points) % along.points - place);
  }
  return positions;
}

/// For each point of a mask: the one axis along which it has no neighbour in the mask, or else -1.
std::vector<int> facing_axes(const core::Grid& grid, const std::vector<Index>& positions) {
  std::vector<Index> sorted = positions;
  std::ranges::sort(sorted);
  std::vector<int> axes(positions.size(), -1);
  std::vector<int> counts(positions.size());
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const std::vector<Index> ahead = moved(grid, positions, axis);
    const std::vector<Index> behind = moved(grid, positions, axis, -1);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (!std::ranges::binary_search(sorted, ahead[i]) &&
          !std::ranges::binary_search(sorted, behind[i]))
        axes[i] = ++counts[i] == 1 ? axis : -1;
    }
  }
  return axes;
}

/// What turns a drive's signals into the values that are injected for one kind of source.
///
/// A layer of thickness d that gains 2 c dt / d of a signal in each step sends that signal to both
/// sides, where c is the speed of the wave that it makes.
class Scales {
 public:
  Scales(const Scene& scene, SourceKind kind, const Drive& drive,
         const std::vector<Index>& positions)
      : scene_(scene),
        kind_(kind),
        drive_(drive),
        speeds_(scene.map_at(core::InputField::sound_speed, positions)) {
    if (drive.mode != SourceMode::dirichlet)
      thickness_ = thickness_of(scene.grid(), kind, drive.where);
    const std::optional<Field>& shear_speed = scene.medium().shear_speed;
    if (!shear_speed) return;
    shear_speeds_ = scene.map_at(*shear_speed, positions);
    if (kind >= SourceKind::stress_xy) keep_to_solid_edges(*shear_speed, positions);
    const auto* mask = std::get_if<Mask>(&drive.where);
    if (mask == nullptr || kind > SourceKind::velocity_z) return;
    std::vector<int> across = axes_across(*mask);
    std::erase_if(across, [&](int axis) { return mask->shape()[axis] == 1; });
    facing_ = across.size() == 1 ? std::vector(positions.size(), across[0])
                                 : facing_axes(scene.problem().grid, positions);
  }

  /// At one of the positions, which belongs to this element or point.
  [[nodiscard]] float at(Index i, Index element) const {
    const double speed = speeds_[i];
    const double shear_speed = shear_speeds_.empty() ? 0 : shear_speeds_[i];
    if (kind_ <= SourceKind::velocity_z)
      return static_cast<float>(of_velocity(speed, shear_speed, element));
    // The value goes to each part of the stress, or of a fluid's density.
    const double parts = kind_ >= SourceKind::stress_xy ? 2 : scene_.problem().grid.dimensions();
    if (!scene_.problem().elastic)
      return static_cast<float>(of_wave(speed) / (parts * speed * speed));
    if (kind_ == SourceKind::pressure) return static_cast<float>(-of_wave(speed) / parts);
    return static_cast<float>(of_stress(speed, shear_speed, element) / parts);
  }

 private:
  /// A shear stress lies between four points, and is that of a fluid if any of them is one. There
  /// it would only sum the signal, and push the medium for ever.
  void keep_to_solid_edges(const Field& shear_speed, const std::vector<Index>& positions) {
    const core::Grid& grid = scene_.problem().grid;
    const auto [a, b] = axes_of(driven_by(kind_));
    const std::vector<Index> beside = moved(grid, positions, a);
    for (const auto& corners : {beside, moved(grid, positions, b), moved(grid, beside, b)}) {
      std::ranges::transform(scene_.map_at(shear_speed, corners), shear_speeds_,
                             shear_speeds_.begin(),
                             [](float other, float own) { return other > 0 ? own : 0; });
    }
    if (kind_ == drive_.kind && std::ranges::count(shear_speeds_, 0) == std::ssize(positions)) {
      refuse(
          "{} is given where shear_speed is 0, but a fluid bears no shear; it acts half a cell "
          "further along {} and {}, where all four points around it must be solid",
          name_of(kind_), "xyz"[a], "xyz"[b]);
    }
  }

  [[nodiscard]] std::optional<std::array<double, 3>> normal_at(Index element) const {
    const auto* array = std::get_if<Array>(&drive_.where);
    return array != nullptr ? normal_of(array->elements()[element]) : std::nullopt;
  }

  /// A flat source in a solid makes a shear wave of the stress that shears its own plane.
  [[nodiscard]] double of_stress(double speed, double shear_speed, Index element) const {
    const double own = kind_ == drive_.kind ? 1 : 0;
    const bool is_shear = kind_ >= SourceKind::stress_xy;
    if (shear_speed == 0) return is_shear ? 0 : own * of_wave(speed);
    const auto normal = normal_at(element);
    if (!normal) return own * of_wave(is_shear ? shear_speed : speed);
    const double shearing = shearing_part(*normal, drive_.kind, kind_);
    return of_wave((own - shearing) * speed + shearing * shear_speed);
  }

  [[nodiscard]] double of_wave(double speed) const {
    return drive_.mode == SourceMode::dirichlet ? 1 : 2 * scene_.dt() / thickness_ * speed;
  }

  /// A flat source in a solid makes a shear wave of the motion within its own plane.
  [[nodiscard]] double of_velocity(double speed, double shear_speed, Index element) const {
    const double own = kind_ == drive_.kind ? 1 : 0;
    if (shear_speed == 0 || drive_.mode == SourceMode::dirichlet) return own * of_wave(speed);
    if (!facing_.empty() && facing_[element] >= 0 && facing_[element] != ordinal(kind_))
      return of_wave(shear_speed) * thickness_ / scene_.grid().spacing()[facing_[element]];
    const auto normal = normal_at(element);
    if (!normal) return own * of_wave(speed);
    const double along_normal = normal->at(ordinal(kind_)) * normal->at(ordinal(drive_.kind));
    return of_wave(along_normal * speed + (own - along_normal) * shear_speed);
  }

  const Scene& scene_;
  SourceKind kind_;
  const Drive& drive_;
  std::vector<float> speeds_;
  std::vector<float> shear_speeds_;
  double thickness_ = 0;
  /// For a velocity mask in an elastic medium: the axis that each point faces, or -1.
  std::vector<int> facing_;
};

WeightUse use_for(SourceKind kind) {
  const auto [a, b] = axes_of(driven_by(kind));
  if (kind <= SourceKind::velocity_z) return {.staggered_axis = a};
  return a == b ? WeightUse{} : WeightUse{.staggered_axis = a, .second_staggered_axis = b};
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
      const Scales scales(scene, kind, drive, positions);
      for (Index i = 0; i < std::ssize(positions); ++i) {
        all.push_back({positions[i], column_of(i), scales.at(i, i)});
      }
    } else {
      const auto rows = scene.weights(drive.where, use_for(kind), pool);
      const Scales scales(scene, kind, drive, rows->columns);
      for (Index element = 0; element < rows->rows(); ++element) {
        for (Index i = rows->starts[element]; i < rows->starts[element + 1]; ++i) {
          all.push_back(
              {rows->columns[i], column_of(element), rows->values[i] * scales.at(i, element)});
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
  std::vector<Index> points;
  for (const auto& [position, column, weight] : contributions) {
    const bool overlaps = !points.empty() && points.back() == position;
    if (overlaps && source.mode == core::SourceMode::dirichlet) {
      refuse("two sources with mode=\"dirichlet\" hold the same point");
    }
    if (overlaps && rows->columns.back() == column) {
      rows->values.back() += weight;
      continue;
    }
    if (!overlaps) {
      if (!points.empty()) rows->end_row();
      points.push_back(position);
    }
    rows->add(column, weight);
  }
  if (points.empty()) refuse("a source has no weight at any point of the grid");
  rows->end_row();
  source.points = std::move(points);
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
  const Scales of_points(scene, source.kind, drive, positions);
  std::vector<float> scales(positions.size());
  for (Index i = 0; i < std::ssize(scales); ++i) scales[i] = of_points.at(i, i);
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
  if (kind <= SourceKind::velocity_z) return grid.spacing()[ordinal(kind)];
  const auto agree = [](const std::vector<double>& lengths) {
    return !lengths.empty() && is_same_length(std::ranges::min(lengths), std::ranges::max(lengths));
  };
  if (agree(grid.spacing())) return grid.spacing()[0];
  if (const auto* mask = std::get_if<Mask>(&where)) {
    std::vector<double> spacings;
    for (const int axis : axes_across(*mask)) spacings.push_back(grid.spacing()[axis]);
    if (agree(spacings)) return spacings[0];
  }
  refuse(
      "on unequal spacings, an additive {} mask has no one scale unless it lies in a plane "
      "across one axis; use an Array for this source, or equal spacings",
      kind == SourceKind::pressure ? "pressure" : "stress");
}

std::vector<SourceKind> kinds_driven_by(const Scene& scene, const Drive& drive) {
  std::vector kinds{drive.kind};
  const auto* array = std::get_if<Array>(&drive.where);
  if (!scene.problem().elastic || array == nullptr || drive.kind == SourceKind::pressure)
    return kinds;
  const bool moves = drive.kind <= SourceKind::velocity_z;
  for (int number = 1; number < core::quantity_count; ++number) {
    const auto quantity = static_cast<core::Quantity>(number);
    const SourceKind kind = source_for(quantity);
    if (kind == drive.kind || is_stress(quantity) == moves ||
        axes_of(quantity).second >= scene.grid().dimensions())
      continue;
    const auto couples = [&](const Element& element) {
      const auto normal = normal_of(element);
      return normal && (moves ? normal->at(ordinal(kind)) * normal->at(ordinal(drive.kind))
                              : shearing_part(*normal, drive.kind, kind)) != 0;
    };
    if (std::ranges::any_of(array->elements(), couples)) kinds.push_back(kind);
  }
  return kinds;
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
    return is_same(a.where, b.where) && a.mode == b.mode && a.kind == b.kind &&
           a.feed.columns() == b.feed.columns();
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

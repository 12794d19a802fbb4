#include "models/acoustic/medium.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "engine/field_loader.hpp"
#include "engine/layout.hpp"
#include "engine/segmentation.hpp"
#include "models/acoustic/constants.hpp"
#include "models/acoustic/kernel_table.hpp"
#include "models/common/bulk.hpp"

namespace sonotile::core::acoustic {
namespace {

/// Coefficients that must have one kind of map.
using Group = std::vector<Coefficient>;

std::vector<Group> groups_in_use(const Problem& problem) {
  std::vector<Group> groups{{Coefficient::speed}, {Coefficient::ambient_density}};
  if (problem.medium.nonlinear) groups.push_back({Coefficient::b_on_a});
  if (effective_absorption(problem.medium) != Absorption::none)
    groups.push_back({Coefficient::tau});
  Group& steps = groups.emplace_back();
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    steps.push_back(velocity_step_along(axis));
  }
  return groups;
}

InputField origin_of(Coefficient coefficient) {
  constexpr std::array<InputField, coefficient_count> origins{
      InputField::sound_speed,         InputField::density,
      InputField::nonlinearity,        InputField::absorption,
      InputField::staggered_density_x, InputField::staggered_density_y,
      InputField::staggered_density_z};
  return origins.at(ordinal(coefficient));
}

bool may_derive_steps(const Problem& problem) {
  const auto varies = [&](InputField field) { return !problem.medium.uniform_value(field); };
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    if (!varies(staggered_density_along(axis))) return false;
  }
  return varies(InputField::density);
}

/// For some rows, which are followed by a plane unless they end the grid.
bool are_means(const Problem& problem, ProblemData& data, Range rows) {
  const Grid& grid = problem.grid;
  const Index length = grid.axes[0].points;
  const Index ny = grid.axes[1].points;
  const std::vector<float> density =
      read_rows(problem, data, InputField::density,
                {rows.begin, std::min(grid.rows(), rows.end + rows_per_plane(grid))});
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const std::vector<float> staggered =
        read_rows(problem, data, staggered_density_along(axis), rows);
    const Index step = std::array<Index, 3>{1, length, length * ny}.at(axis);
    for (Index row = rows.begin; row < rows.end; ++row) {
      if (axis > 0 && (axis == 1 ? row % ny : row / ny) + 1 == grid.axes.at(axis).points) continue;
      const Index start = (row - rows.begin) * length;
      for (Index i = start; i < start + length - (axis == 0 ? 1 : 0); ++i) {
        if (!Staggering::is_mean(staggered[i], (density[i] + density[i + step]) / 2)) return false;
      }
    }
  }
  return true;
}

MapKind likely_kind(std::span<const float> sample) {
  std::set<float> values;
  for (std::size_t i = 0; i < sample.size() && std::ssize(values) <= most_segments; ++i) {
    if (i == 0 || sample[i] != sample[i - 1]) values.insert(sample[i]);
  }
  if (std::ssize(values) > most_segments) return MapKind::field;
  return values.size() > 1 ? MapKind::segmented : MapKind::uniform;
}

class MediumLoader {
 public:
  MediumLoader(const Problem& problem, ProblemData& data, Backend& backend, const Block& block)
      : problem_(problem),
        data_(data),
        backend_(backend),
        block_(block),
        shape_(shape_of_block(problem.grid, block, work_field_count, backend.preferences())),
        fields_(problem.grid, backend, runs_of(problem.grid, block)),
        segmentation_(backend, fields_.points()) {
    medium_.order = shape_.order = backend.planner().row_order(shape_);
  }

  SlabMedium load() {
    std::vector<Group> groups = groups_in_use(problem_);
    for (const Group& group : groups) {
      const bool derivable = &group == &groups.back() && compare_with_means();
      if (derivable && kind_of(Coefficient::ambient_density) == MapKind::field) {
        derive_steps();
      } else if (!segment(group)) {
        derivable ? derive_steps() : set_kind(group, MapKind::field);
      }
    }
    if (medium_.derives_steps) groups.pop_back();
    // Tables change with each map that is added, and tau needs the speed in its place.
    for (const Group& group : groups) {
      if (kind_of(group.front()) != MapKind::field) upload_tables(group);
    }
    for (const Group& group : groups) {
      for (const Coefficient member : group) {
        if (kind_of(member) == MapKind::field) keep_as_field(member);
      }
    }
    return medium_;
  }

 private:
  [[nodiscard]] MapKind kind_of(Coefficient coefficient) const {
    return medium_.kinds.at(ordinal(coefficient));
  }

  void set_kind(const Group& group, MapKind kind) {
    for (const Coefficient member : group) medium_.kinds.at(ordinal(member)) = kind;
  }

  [[nodiscard]] Conversion conversion_to(Coefficient coefficient) const {
    return {{},
            coefficient,
            problem_.dt,
            problem_.medium.alpha_power,
            kind_of(Coefficient::speed),
            medium_.maps[ordinal(Coefficient::speed)],
            medium_.segments};
  }

  /// The field that a coefficient is made from, on the back end.
  Temporary<float>& input_of(Coefficient coefficient) {
    Temporary<float>& input = inputs_.at(ordinal(coefficient));
    if (!input) input = load_in_order(fields_, origin_of(coefficient));
    return input;
  }

  Temporary<float> load_in_order(FieldLoader& loader, InputField field) {
    Temporary<float> plain = backend_.temporary<float>(loader.points());
    loader.load(source_of(problem_, data_, field), plain.get());
    if (shape_.order.is_plain()) return plain;
    Temporary<float> ordered = backend_.temporary<float>(loader.points());
    backend_.apply(Reordering{plain.get(), ordered.get(), loader.points(), shape_.order});
    return ordered;
  }

  /// Whether the staggered densities are means. Each that is nearly one becomes exactly that, so
  /// that the results do not depend on how the other points, or other slabs, are stored.
  bool compare_with_means() {
    const Grid& grid = problem_.grid;
    if (!may_derive_steps(problem_)) return false;
    Temporary<float> beyond;
    if (const Index end = block_.planes.end; end < plane_count(grid)) {
      FieldLoader next_plane(grid, backend_, runs_of(grid, {{end, end + 1}, block_.rows}));
      beyond = load_in_order(next_plane, InputField::density);
    }
    const auto rows = static_cast<int>(block_.row_count());
    const auto differs = backend_.temporary<int>(1);
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      faces_.at(axis) = backend_.temporary<float>(shape_.face_points(axis, rows));
      backend_.apply(Staggering{shape_, rows, axis, input_of(Coefficient::ambient_density).get(),
                                axis == pencil_axis(grid) ? beyond.get() : nullptr,
                                input_of(velocity_step_along(axis)).get(), faces_.at(axis).get(),
                                differs.get()});
    }
    return backend_.downloaded(differs.get(), 1).front() == 0;
  }

  void derive_steps() {
    medium_.derives_steps = true;
    set_kind({Coefficient::ambient_density}, MapKind::field);
    for (int axis = 0; axis < problem_.grid.dimensions(); ++axis) {
      inputs_.at(ordinal(velocity_step_along(axis))).reset();
      medium_.faces.at(axis) = faces_.at(axis).release();
    }
  }

  bool segment(const Group& group) {
    if (group.front() == Coefficient::tau && kind_of(Coefficient::speed) == MapKind::field) {
      return false;
    }
    for (const Coefficient member : group) {
      if (problem_.medium.uniform_value(origin_of(member))) continue;
      const std::optional<int> map = segmentation_.add(input_of(member).get());
      if (!map) return false;
      segmented_maps_.at(ordinal(member)) = *map;
    }
    // The density is still to be compared with the staggered ones.
    if (group.front() == Coefficient::ambient_density) return true;
    for (const Coefficient member : group) inputs_.at(ordinal(member)).reset();
    return true;
  }

  [[nodiscard]] float input_in(int segment, Coefficient coefficient) const {
    const std::optional<float> uniform = problem_.medium.uniform_value(origin_of(coefficient));
    return uniform ? *uniform
                   : segmentation_.table(segmented_maps_.at(ordinal(coefficient))).at(segment);
  }

  void upload_tables(const Group& group) {
    std::vector<std::vector<float>> tables;
    bool constant = true;
    for (const Coefficient member : group) {
      std::vector<float>& table = tables.emplace_back();
      for (int segment = 0; segment < segmentation_.size(); ++segment) {
        const float speed = member == Coefficient::tau ? input_in(segment, Coefficient::speed) : 0;
        table.push_back(conversion_to(member).converted(input_in(segment, member), speed));
        constant = constant && table.back() == table.front();
      }
      medium_.maps.at(ordinal(member)).uniform = table.front();
    }
    if (constant) return;

    set_kind(group, MapKind::segmented);
    for (std::size_t i = 0; i < group.size(); ++i) {
      medium_.maps.at(ordinal(group[i])).values = backend_.copy_of(tables[i]);
    }
    if (medium_.segments == nullptr) medium_.segments = segmentation_.keep_labels();
  }

  void keep_as_field(Coefficient coefficient) {
    Conversion conversion = conversion_to(coefficient);
    conversion.values = input_of(coefficient).release();
    conversion.count = fields_.points();
    if (coefficient >= Coefficient::tau) backend_.apply(Call{kernels.conversion, conversion});
    medium_.maps.at(ordinal(coefficient)).values = conversion.values;
  }

  const Problem& problem_;
  ProblemData& data_;
  Backend& backend_;
  Block block_;
  SlabShape shape_;
  FieldLoader fields_;
  Segmentation segmentation_;
  std::array<Temporary<float>, coefficient_count> inputs_;
  std::array<Temporary<float>, 3> faces_;
  std::array<int, coefficient_count> segmented_maps_{};
  SlabMedium medium_;
};

}  // namespace

int varying_coefficients(const Problem& problem) {
  const auto varies = [&](Coefficient coefficient) {
    return !problem.medium.uniform_value(origin_of(coefficient));
  };
  int count = 0;
  std::vector<Group> groups = groups_in_use(problem);
  if (problem.medium.staggered_by_means) groups.pop_back();
  for (const Group& group : groups) {
    for (const Coefficient member : group) {
      count += varies(member) || (member == Coefficient::tau && varies(Coefficient::speed)) ? 1 : 0;
    }
  }
  return count;
}

bool staggers_by_means(const Problem& problem, ProblemData& data) {
  if (!may_derive_steps(problem)) return false;
  const Index piece = rows_per_piece(problem.grid);
  for (Index row = 0; row < problem.grid.rows(); row += piece) {
    if (!are_means(problem, data, {row, std::min(problem.grid.rows(), row + piece)})) return false;
  }
  return true;
}

std::optional<Traits> foresee_medium(const Problem& problem, ProblemData& data, Traits traits,
                                     Range rows) {
  const Index piece = std::min(rows.size(), rows_per_piece(problem.grid));
  const Index first = rows.begin + (rows.size() - piece) / 2;
  const bool is_small = rows.size() <= 2 * piece;
  std::vector<float> sample(piece * traits.points[0]);
  for (const Group& group : groups_in_use(problem)) {
    MapKind kind = group.front() == Coefficient::tau ? traits.maps[ordinal(Coefficient::speed)]
                                                     : MapKind::uniform;
    for (const Coefficient member : group) {
      if (problem.medium.uniform_value(origin_of(member))) continue;
      if (!is_small && !data.locate(origin_of(member))) return std::nullopt;
      data.read_field(origin_of(member), {first, first + piece}, sample);
      kind = std::max(kind, likely_kind(sample));
    }
    for (const Coefficient member : group) traits.maps[ordinal(member)] = kind;
  }
  if (traits.maps[ordinal(Coefficient::velocity_step_x)] == MapKind::field &&
      may_derive_steps(problem) && are_means(problem, data, {first, first + 1})) {
    traits.derives_steps = true;
    traits.maps[ordinal(Coefficient::ambient_density)] = MapKind::field;
    std::fill_n(traits.maps + ordinal(Coefficient::velocity_step_x), 3, MapKind::uniform);
  }
  return traits;
}

SlabMedium load_medium(const Problem& problem, ProblemData& data, Backend& backend,
                       const Block& block) {
  return MediumLoader(problem, data, backend, block).load();
}

}  // namespace sonotile::core::acoustic

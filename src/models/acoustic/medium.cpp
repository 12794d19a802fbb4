#include "models/acoustic/medium.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "engine/field_loader.hpp"
#include "engine/segmentation.hpp"
#include "models/acoustic/constants.hpp"
#include "models/acoustic/kernel_table.hpp"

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
  MediumLoader(const Problem& problem, ProblemData& data, Backend& backend, Range rows)
      : problem_(problem),
        data_(data),
        backend_(backend),
        fields_(problem.grid, backend, rows),
        segmentation_(backend, fields_.points()) {}

  SlabMedium load() {
    const std::vector<Group> groups = groups_in_use(problem_);
    for (const Group& group : groups) {
      if (!segment(group)) set_kind(group, MapKind::field);
    }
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
    if (!input) {
      input = backend_.temporary<float>(fields_.points());
      fields_.load(source_of(problem_, data_, origin_of(coefficient)), input.get());
    }
    return input;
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
  FieldLoader fields_;
  Segmentation segmentation_;
  std::array<Temporary<float>, coefficient_count> inputs_;
  std::array<int, coefficient_count> segmented_maps_{};
  SlabMedium medium_;
};

}  // namespace

int varying_coefficients(const Problem& problem) {
  const auto varies = [&](Coefficient coefficient) {
    return !problem.medium.uniform_value(origin_of(coefficient));
  };
  int count = 0;
  for (const Group& group : groups_in_use(problem)) {
    for (const Coefficient member : group) {
      count += varies(member) || (member == Coefficient::tau && varies(Coefficient::speed)) ? 1 : 0;
    }
  }
  return count;
}

std::optional<Traits> foresee_medium(const Problem& problem, ProblemData& data, Traits traits,
                                     Range rows) {
  constexpr Index fewest_pieces = 8;
  const Index piece = rows_per_piece(problem.grid);
  if (rows.size() < fewest_pieces * piece) return std::nullopt;
  const Index first = rows.begin + rows.size() / 2;
  std::vector<float> sample(piece * traits.points[0]);
  for (const Group& group : groups_in_use(problem)) {
    MapKind kind = group.front() == Coefficient::tau ? traits.maps[ordinal(Coefficient::speed)]
                                                     : MapKind::uniform;
    for (const Coefficient member : group) {
      if (problem.medium.uniform_value(origin_of(member))) continue;
      if (!data.locate(origin_of(member))) return std::nullopt;
      data.read_field(origin_of(member), {first, first + piece}, sample);
      kind = std::max(kind, likely_kind(sample));
    }
    for (const Coefficient member : group) traits.maps[ordinal(member)] = kind;
  }
  return traits;
}

SlabMedium load_medium(const Problem& problem, ProblemData& data, Backend& backend, Range rows) {
  return MediumLoader(problem, data, backend, rows).load();
}

}  // namespace sonotile::core::acoustic

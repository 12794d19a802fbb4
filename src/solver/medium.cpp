#include "solver/medium.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "physics/operators.hpp"
#include "solver/segmentation.hpp"

namespace sonotile::core {
namespace {

/// Coefficients that must have one kind of map.
using Group = std::vector<Coefficient>;

std::vector<Group> groups_in_use(const Problem& problem) {
  std::vector<Group> groups{{Coefficient::speed}, {Coefficient::ambient_density}};
  if (problem.medium.nonlinear) groups.push_back({Coefficient::b_on_a});
  if (physics::effective_absorption(problem.medium) != Absorption::none)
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
  MediumLoader(const Problem& problem, ProblemData& data, ThreadPool& pool, Backend& backend,
               SlabTraits& traits, SlabView& slab)
      : problem_(problem),
        data_(data),
        backend_(backend),
        traits_(traits),
        slab_(slab),
        length_(traits.points[0]),
        points_(slab.rows * length_),
        piece_points_(std::min(points_, rows_per_piece(problem.grid) * length_)),
        piece_(backend.mirror(sizeof(float) * piece_points_)),
        segmentation_(points_, piece_points_, pool) {}

  void load() {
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
        if (kind_of(member) != MapKind::field) continue;
        auto* values = backend_.allocate<float>(points_);
        load_field(origin_of(member), conversion_to(member), values);
        slab_.maps[ordinal(member)].values = values;
      }
    }
    if (problem_.initial_pressure) load_field(InputField::initial_pressure, {}, slab_.density);
  }

 private:
  [[nodiscard]] MapKind kind_of(Coefficient coefficient) const {
    return traits_.maps[ordinal(coefficient)];
  }

  void set_kind(const Group& group, MapKind kind) {
    for (const Coefficient member : group) traits_.maps[ordinal(member)] = kind;
  }

  [[nodiscard]] Conversion conversion_to(Coefficient coefficient) const {
    return {.to = coefficient,
            .dt = problem_.dt,
            .alpha_power = problem_.medium.alpha_power,
            .speed_kind = kind_of(Coefficient::speed),
            .speed = slab_.maps[ordinal(Coefficient::speed)],
            .segments = slab_.segments};
  }

  /// Points count from the slab's first, and make whole rows.
  std::span<const float> read(InputField field, Range points) {
    const std::span values(reinterpret_cast<float*>(piece_->on_host()), points.size());
    data_.read_field(
        field, {slab_.first_row + points.begin / length_, slab_.first_row + points.end / length_},
        values);
    return values;
  }

  bool segment(const Group& group) {
    if (group.front() == Coefficient::tau && kind_of(Coefficient::speed) == MapKind::field) {
      return false;
    }
    return std::ranges::all_of(group, [&](Coefficient member) {
      if (problem_.medium.uniform_value(origin_of(member))) return true;
      const std::optional<int> map =
          segmentation_.add([&](Range points) { return read(origin_of(member), points); });
      segmented_maps_.at(ordinal(member)) = map.value_or(0);
      return map.has_value();
    });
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
        table.push_back(
            conversion_work::converted(conversion_to(member), input_in(segment, member), speed));
        constant = constant && table.back() == table.front();
      }
      slab_.maps[ordinal(member)].uniform = table.front();
    }
    if (constant) return;

    set_kind(group, MapKind::segmented);
    for (std::size_t i = 0; i < group.size(); ++i) {
      slab_.maps[ordinal(group[i])].values = backend_.copy_of(tables[i]);
    }
    if (slab_.segments != nullptr) return;
    auto* segments = backend_.allocate<std::uint8_t>(points_);
    backend_.upload(segments, segmentation_.labels().data(), points_);
    slab_.segments = segments;
  }

  void load_field(InputField field, const Conversion& conversion, float* values) {
    const std::optional<float> uniform = problem_.medium.uniform_value(field);
    std::optional<FileRegion> region = uniform ? std::nullopt : data_.locate(field);
    if (uniform) {
      backend_.fill(values, points_, *uniform);
    } else if (region) {
      region->offset += Index{sizeof(float)} * slab_.first_row * length_;
      backend_.read(*region, values, sizeof(float) * points_);
    } else {
      for (Index begin = 0; begin < points_; begin += piece_points_) {
        const auto piece = read(field, {begin, std::min(points_, begin + piece_points_)});
        backend_.upload(values + begin, piece.data(), piece.size_bytes());
      }
    }
    const auto convert = [&](Conversion how) {
      how.values = values;
      how.count = points_;
      how.row_length = length_;
      const Index row = conversion_work::suspect_row(backend_.convert(how));
      // The host has not seen these values. Reading the worst row checks it, and names what is
      // wrong.
      if (region) read(field, {row * length_, (row + 1) * length_});
    };
    // The input notes the extremes of what it gives out, and stability depends on these two.
    if (region && (field == InputField::sound_speed || field == InputField::absorption)) {
      convert({.seek_largest = true});
    }
    convert(conversion);
  }

  const Problem& problem_;
  ProblemData& data_;
  Backend& backend_;
  SlabTraits& traits_;
  SlabView& slab_;
  Index length_;
  Index points_;
  Index piece_points_;
  std::unique_ptr<Mirror> piece_;
  Segmentation segmentation_;
  std::array<int, coefficient_count> segmented_maps_{};
};

}  // namespace

Index rows_per_piece(const Grid& grid) {
  constexpr Index points = Index{1} << 20;
  return ceil_div(points, grid.axes[0].points);
}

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

std::optional<SlabTraits> foresee_medium(const Problem& problem, ProblemData& data,
                                         SlabTraits traits, Range rows) {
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

void load_medium(const Problem& problem, ProblemData& data, ThreadPool& pool, Backend& backend,
                 SlabTraits& traits, SlabView& slab) {
  MediumLoader(problem, data, pool, backend, traits, slab).load();
}

}  // namespace sonotile::core

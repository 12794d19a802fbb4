#include "solver/medium.hpp"

#include <algorithm>
#include <array>

#include "physics/operators.hpp"
#include "solver/segmentation.hpp"

namespace sonotile {
namespace {

InputField origin_of(Coefficient coefficient) {
  constexpr std::array<InputField, coefficient_count> origins{
      InputField::sound_speed,         InputField::density,
      InputField::nonlinearity,        InputField::absorption,
      InputField::staggered_density_x, InputField::staggered_density_y,
      InputField::staggered_density_z};
  return origins.at(ordinal(coefficient));
}

/// Turns the input's fields into coefficients, piece by piece. Points count from the slab's first.
class CoefficientReader {
 public:
  CoefficientReader(const Problem& problem, ProblemData& data, ThreadPool& pool, Index first_row)
      : problem_(problem), data_(data), pool_(pool), first_row_(first_row) {}

  [[nodiscard]] bool uniform(Coefficient coefficient) const {
    return problem_.medium.uniform_value(origin_of(coefficient)) &&
           (coefficient != Coefficient::tau || uniform(Coefficient::speed));
  }

  std::span<const float> read(InputField field, Range points) {
    read_into(values_, field, points);
    return values_;
  }

  std::span<const float> read(Coefficient coefficient, Range points) {
    read_into(values_, origin_of(coefficient), points);
    if (coefficient == Coefficient::tau) {
      read_into(speeds_, InputField::sound_speed, points);
      pool_.for_pieces(points.size(), [&](Range part) { convert_to_tau(part); });
    } else if (coefficient >= Coefficient::velocity_step_x) {
      pool_.for_pieces(points.size(), [&, dt = problem_.dt](Range part) {
        for (Index i = part.begin; i < part.end; ++i) values_[i] = dt / values_[i];
      });
    }
    return values_;
  }

 private:
  void read_into(std::vector<float>& values, InputField field, Range points) {
    values.resize(points.size());
    if (const std::optional<float> value = problem_.medium.uniform_value(field)) {
      std::fill(values.begin(), values.end(), *value);
      return;
    }
    const Index length = problem_.grid.axes[0].points;
    data_.read_field(field, {first_row_ + points.begin / length, first_row_ + points.end / length},
                     values);
  }

  void convert_to_tau(Range part) {
    double factor = 0;
    for (Index i = part.begin; i < part.end; ++i) {
      if (i == part.begin || speeds_[i] != speeds_[i - 1]) {
        factor = physics::tau_per_coefficient(problem_.medium, speeds_[i]);
      }
      values_[i] = static_cast<float>(values_[i] * factor);
    }
  }

  const Problem& problem_;
  ProblemData& data_;
  ThreadPool& pool_;
  Index first_row_;
  std::vector<float> values_;
  std::vector<float> speeds_;
};

/// The coefficients that the equations use. Those of a group get one kind of map.
std::vector<std::vector<Coefficient>> groups_in_use(const Problem& problem) {
  std::vector<std::vector<Coefficient>> groups{{Coefficient::speed},
                                               {Coefficient::ambient_density}};
  if (problem.medium.nonlinear) groups.push_back({Coefficient::b_on_a});
  if (problem.medium.absorption != Absorption::none) groups.push_back({Coefficient::tau});
  std::vector<Coefficient>& steps = groups.emplace_back();
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    steps.push_back(velocity_step_along(axis));
  }
  return groups;
}

class MediumLoader {
 public:
  MediumLoader(const Problem& problem, ProblemData& data, ThreadPool& pool, Backend& backend,
               SlabTraits& traits, SlabView& slab)
      : backend_(backend),
        traits_(traits),
        slab_(slab),
        points_(Index{slab.rows} * traits.points[0]),
        piece_(rows_per_piece(problem.grid) * traits.points[0]),
        reader_(problem, data, pool, slab.first_row),
        segmentation_(points_, piece_, pool) {}

  void load(const std::vector<Coefficient>& group) {
    const auto is_uniform = [&](Coefficient member) { return reader_.uniform(member); };
    if (std::all_of(group.begin(), group.end(), is_uniform)) {
      for (const Coefficient member : group) {
        set(member, MapKind::uniform, {.uniform = reader_.read(member, {0, 1}).front()});
      }
    } else if (!segment(group)) {
      for (const Coefficient member : group) {
        auto* field = backend_.allocate<float>(points_);
        upload(member, field);
        set(member, MapKind::field, {.values = field});
      }
    }
  }

  /// Tables change with each map that is added, so they go last.
  void upload_segments() {
    bool needed = false;
    for (int coefficient = 0; coefficient < coefficient_count; ++coefficient) {
      if (traits_.maps[coefficient] != MapKind::segmented) continue;
      slab_.maps[coefficient].values =
          backend_.copy_of(segmentation_.table(segmented_maps_.at(coefficient)));
      needed = true;
    }
    if (!needed) return;
    auto* segments = backend_.allocate<std::uint8_t>(points_);
    backend_.upload(segments, segmentation_.labels().data(), points_);
    slab_.segments = segments;
  }

  template <typename What>
  void upload(What what, float* field) {
    for (Index begin = 0; begin < points_; begin += piece_) {
      const auto values = reader_.read(what, {begin, std::min(points_, begin + piece_)});
      backend_.upload(field + begin, values.data(), values.size_bytes());
    }
  }

 private:
  void set(Coefficient coefficient, MapKind kind, Map map) {
    traits_.maps[ordinal(coefficient)] = kind;
    slab_.maps[ordinal(coefficient)] = map;
  }

  bool segment(const std::vector<Coefficient>& group) {
    bool constant = true;
    for (const Coefficient member : group) {
      const std::optional<int> map =
          segmentation_.add([&](Range points) { return reader_.read(member, points); });
      if (!map) return false;
      segmented_maps_.at(ordinal(member)) = *map;
      const std::vector<float>& table = segmentation_.table(*map);
      constant = constant && std::count(table.begin(), table.end(), table[0]) == std::ssize(table);
    }
    for (const Coefficient member : group) {
      set(member, constant ? MapKind::uniform : MapKind::segmented,
          {.uniform = segmentation_.table(segmented_maps_.at(ordinal(member))).front()});
    }
    return true;
  }

  Backend& backend_;
  SlabTraits& traits_;
  SlabView& slab_;
  Index points_;
  Index piece_;
  CoefficientReader reader_;
  Segmentation segmentation_;
  std::array<int, coefficient_count> segmented_maps_{};
};

}  // namespace

Index rows_per_piece(const Grid& grid) {
  constexpr Index points = Index{1} << 21;
  return ceil_div(points, grid.axes[0].points);
}

void load_medium(const Problem& problem, ProblemData& data, ThreadPool& pool, Backend& backend,
                 SlabTraits& traits, SlabView& slab) {
  MediumLoader loader(problem, data, pool, backend, traits, slab);
  for (const std::vector<Coefficient>& group : groups_in_use(problem)) loader.load(group);
  loader.upload_segments();
  if (problem.initial_pressure) loader.upload(InputField::initial_pressure, slab.density);
}

}  // namespace sonotile

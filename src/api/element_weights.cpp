#include "api/element_weights.hpp"

#include <algorithm>
#include <numeric>

#include "api/checks.hpp"
#include "api/quadrature.hpp"
#include "api/windowed_sinc.hpp"

namespace sonotile::api {
namespace {

using Entries = std::vector<std::pair<Index, float>>;

/// Within 0.2% down to four points a wavelength.
constexpr int reach = 4;
const SincTable& spatial_kernel() {
  static const SincTable table({reach, 6.31});
  return table;
}

/// Sorts the entries, and adds those of one position.
void append_row(core::SparseRows& rows, Entries entries) {
  std::ranges::stable_sort(entries, {}, &Entries::value_type::first);
  for (const auto& [position, value] : entries) {
    if (rows.entries() > rows.starts.back() && rows.columns.back() == position) {
      rows.values.back() += value;
    } else {
      rows.add(position, value);
    }
  }
  rows.end_row();
}

Index padded_position(const Grid& grid, const std::vector<Index>& shape, Index point) {
  const bool is_padded = shape != grid.shape();
  Index position = 0;
  for (int axis = grid.dimensions() - 1; axis >= 0; --axis) {
    position = position * grid.padded_shape()[axis] + point % shape[axis] +
               (is_padded ? 0 : grid.padding_before(axis));
    point /= shape[axis];
  }
  return position;
}

/// Adds up patches' kernels in the box that holds them all.
class Spreader {
 public:
  /// The patches' positions are in cells of the padded grid.
  Spreader(const Grid& grid, const std::vector<Patch>& patches) : grid_(grid) {
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      const auto [low, high] = std::ranges::minmax(
          patches, {}, [&](const Patch& patch) { return patch.position.at(axis); });
      first_.at(axis) = first_point(low.position.at(axis));
      size_.at(axis) = first_point(high.position.at(axis)) + 2 * Index{reach} - first_.at(axis);
    }
    box_.resize(size_[0] * size_[1] * size_[2]);
    for (const Patch& patch : patches) add(patch);
  }

  /// Tails go round a periodic axis. With `mirror`, those beyond a radius's axis come back;
  /// otherwise they are dropped.
  [[nodiscard]] Entries entries(bool mirror) const {
    Entries entries;
    for (Index i = 0; i < std::ssize(box_); ++i) {
      if (box_[i] == 0) continue;
      std::array point{first_[0] + i % size_[0], first_[1] + i / size_[0] % size_[1],
                       first_[2] + i / (size_[0] * size_[1])};
      if (grid_.options().axisymmetric) {
        if (mirror) point[1] = std::abs(point[1]);
        if (point[1] < 0 || point[1] >= grid_.padded_shape()[1]) continue;
      }
      Index position = 0;
      for (int axis = grid_.dimensions() - 1; axis >= 0; --axis) {
        const Index points = grid_.padded_shape()[axis];
        position = position * points + (point.at(axis) % points + points) % points;
      }
      entries.emplace_back(position, box_[i]);
    }
    return entries;
  }

 private:
  static Index first_point(double cells) {
    return static_cast<Index>(std::floor(cells)) - reach + 1;
  }

  void add(const Patch& patch) {
    std::array<std::array<float, 2 * std::size_t{reach}>, 3> taps{{{1}, {1}, {1}}};
    std::array<Index, 3> start{};
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      const Index first = first_point(patch.position.at(axis));
      start.at(axis) = first - first_.at(axis);
      for (Index point = first; float& tap : taps.at(axis)) {
        tap = static_cast<float>(
            spatial_kernel()(static_cast<double>(point++) - patch.position.at(axis)));
      }
    }
    for (int z = 0; z < 2 * reach; ++z) {
      for (int y = 0; y < 2 * reach; ++y) {
        const float factor = static_cast<float>(patch.measure) * taps[1][y] * taps[2][z];
        if (factor == 0) continue;
        float* row = &box_[start[0] + size_[0] * (start[1] + y + size_[1] * (start[2] + z))];
        for (int x = 0; x < 2 * reach; ++x) row[x] += factor * taps[0][x];
      }
    }
  }

  const Grid& grid_;
  std::array<Index, 3> first_{};
  std::array<Index, 3> size_{1, 1, 1};
  std::vector<float> box_;
};

void require_inside(const Grid& grid, Index number, const Vector& position) {
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double first = grid.coordinate(axis, 0);
    const double last = grid.coordinate(axis, grid.shape()[axis] - 1);
    // A point stands for the half cell to each side of it.
    const double margin = 0.500001 * grid.spacing()[axis];
    if (position.at(axis) >= first - margin && position.at(axis) <= last + margin) continue;
    refuse("element {} reaches outside the grid, to {} = {:.4g} m; the grid spans {:.4g} to {:.4g}",
           number, "xyz"[axis], position.at(axis), first, last);
  }
}

/// The patches of an element, which must lie in the grid, at positions in metres.
std::vector<Patch> patches_in(const Grid& grid, const Element& element, Index number) {
  const auto cover = [&](double finest) {
    std::vector<Patch> patches = patches_of(element, finest, cell_of(grid));
    const auto below_axis = [&](const Patch& patch) {
      return grid.options().axisymmetric && patch.position[1] < 0;
    };
    if (!std::ranges::all_of(patches, below_axis)) std::erase_if(patches, below_axis);
    for (const Patch& patch : patches) require_inside(grid, number, patch.position);
    return patches;
  };
  // A size in millimetres in place of metres would otherwise take all memory before it is refused.
  (void)cover(std::max(element.width, element.other_width));
  return cover(std::ranges::min(grid.spacing()));
}

/// On an axisymmetric grid a patch is a ring. It receives in proportion to its radius, and its
/// mirror image sends too.
void sweep_about_axis(std::vector<Patch>& patches, bool receives) {
  if (patches.size() == 1 && (receives || patches[0].position[1] == 0)) return;
  for (std::size_t i = 0, count = patches.size(); i < count; ++i) {
    Patch image = patches[i];
    image.position[1] *= -1;
    if (receives) {
      patches[i].measure *= patches[i].position[1];
    } else {
      patches.push_back(image);
    }
  }
}

Entries entries_of(const Grid& grid, const Element& element, Index number, WeightUse use) {
  std::vector<Patch> patches = patches_in(grid, element, number);
  if (grid.options().axisymmetric) sweep_about_axis(patches, use.receives);
  double total = 0;
  for (const Patch& patch : patches) total += patch.measure;
  for (Patch& patch : patches) {
    if (use.receives) patch.measure /= total;
    // A radial velocity is odd about the axis.
    if (grid.options().axisymmetric && use.staggered_axis == 1 && patch.position[1] < 0) {
      patch.measure *= -1;
    }
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      double& place = patch.position.at(axis);
      place = snapped((place - grid.coordinate(axis, 0)) / grid.spacing()[axis] +
                      static_cast<double>(grid.padding_before(axis)) -
                      (axis == use.staggered_axis || axis == use.second_staggered_axis ? 0.5 : 0));
    }
  }
  return Spreader(grid, patches).entries(use.receives);
}

}  // namespace

double cell_of(const Grid& grid) {
  const std::vector<double>& spacing = grid.spacing();
  return std::pow(std::reduce(spacing.begin(), spacing.end(), 1.0, std::multiplies()),
                  1.0 / grid.dimensions());
}

core::SparseRows weights_of(const Grid& grid, const Array& array, WeightUse use,
                            core::ThreadPool& pool) {
  const std::vector<Element>& elements = array.elements();
  std::vector<core::SparseRows> each(elements.size());
  pool.for_each(std::ssize(elements), [&](Index number, int /*thread*/) {
    append_row(each[number], entries_of(grid, elements[number], number, use));
  });
  core::SparseRows rows;
  for (const core::SparseRows& row : each) {
    rows.columns.insert(rows.columns.end(), row.columns.begin(), row.columns.end());
    rows.values.insert(rows.values.end(), row.values.begin(), row.values.end());
    rows.end_row();
  }
  return rows;
}

core::SparseRows weights_of(const Grid& grid, const Weights& weights) {
  const WeightRows& given = weights.rows();
  core::SparseRows rows;
  for (std::size_t row = 0; row + 1 < given.starts.size(); ++row) {
    Entries entries;
    for (Index entry = given.starts[row]; entry < given.starts[row + 1]; ++entry) {
      if (given.values[entry] == 0) continue;
      entries.emplace_back(padded_position(grid, weights.shape(), given.points[entry]),
                           given.values[entry]);
    }
    append_row(rows, std::move(entries));
  }
  return rows;
}

std::vector<Index> positions_of(const Grid& grid, const Mask& mask) {
  std::vector<Index> positions(mask.points().size());
  std::ranges::transform(mask.points(), positions.begin(),
                         [&](Index point) { return padded_position(grid, mask.shape(), point); });
  return positions;
}

Index size_of(const Where& where) {
  if (const auto* mask = std::get_if<Mask>(&where)) return std::ssize(mask->points());
  if (const auto* array = std::get_if<Array>(&where)) return std::ssize(array->elements());
  return std::ssize(std::get<Weights>(where).rows().starts) - 1;
}

void require_same_grid(std::string_view name, const Where& where, const Grid& grid) {
  if (size_of(where) == 0) refuse("{} has no point in it", name);
  if (const auto* array = std::get_if<Array>(&where)) {
    if (array->elements()[0].dimensions == grid.dimensions()) return;
    refuse("{} has elements of a {}D grid, but the grid is {}D", name,
           array->elements()[0].dimensions, grid.dimensions());
  }
  const auto* mask = std::get_if<Mask>(&where);
  const std::vector<Index>& shape =
      mask != nullptr ? mask->shape() : std::get<Weights>(where).shape();
  if (shape == grid.shape() || shape == grid.padded_shape()) return;
  refuse("{} has the shape {}, but the grid has {}", name, spelled(shape), spelled(grid.shape()));
}

}  // namespace sonotile::api

#include <sonotile/grid.hpp>

#include "api/checks.hpp"
#include "base/fft/plan.hpp"

namespace sonotile {
namespace {

constexpr Index least_default_pml = 10;
constexpr Index longest_axis = Index{1} << 24;

template <typename T>
void give_each_axis_one(std::string_view name, std::vector<T>& values, std::size_t axes) {
  if (values.size() == 1) values.assign(axes, T{values[0]});
  if (values.size() == axes) return;
  api::refuse("{} has {} values; it must have one, or one for each of the {} axes", name,
              values.size(), axes);
}

}  // namespace

Grid::Grid(std::vector<Index> shape, std::vector<double> spacing, GridOptions options)
    : shape_(std::move(shape)), spacing_(std::move(spacing)), options_(std::move(options)) {
  const auto fits = [](Index points) { return points >= 1 && points <= longest_axis; };
  if (shape_.empty() || shape_.size() > 3 || !std::ranges::all_of(shape_, fits)) {
    api::refuse("shape is {}; it must have 1 to 3 axes, of 1 to 2^24 points", api::spelled(shape_));
  }
  if (options_.axisymmetric && dimensions() != 2) {
    api::refuse("an axisymmetric grid has 2 axes, but shape is {}", api::spelled(shape_));
  }
  const bool chooses_pml = options_.pml.empty();
  if (chooses_pml) options_.pml = {least_default_pml};
  give_each_axis_one("spacing", spacing_, shape_.size());
  give_each_axis_one("pml", options_.pml, shape_.size());
  give_each_axis_one("pml_alpha", options_.pml_alpha, shape_.size());

  for (int axis = 0; axis < dimensions(); ++axis) {
    api::positive("spacing", static_cast<float>(spacing_[axis]));
    if (const double alpha = options_.pml_alpha[axis]; alpha != 0)
      api::positive("pml_alpha", alpha);
    Index& pml = options_.pml[axis];
    const Index sides = options_.axisymmetric && axis == 1 ? 1 : 2;
    const Index most = options_.pml_inside ? shape_[axis] / sides : longest_axis;
    if (pml < 0 || pml > most) api::refuse("pml is {}; it must be from 0 to {}", pml, most);
    Index padded = shape_[axis] + (options_.pml_inside ? 0 : sides * pml);
    if (chooses_pml && !options_.pml_inside) {
      // An odd point that is left over lies before the far layer.
      padded = 2 * core::fft::fast_size(core::ceil_div<Index>(padded, 2));
      pml = (padded - shape_[axis]) / sides;
    }
    padded_shape_.push_back(padded);
  }
  (void)api::count_of(padded_shape_);
  if (dimensions() == 3 && padded_shape_[2] == 1) {
    api::refuse("shape is {} and z has no PML; leave that axis out", api::spelled(shape_));
  }
}

Index Grid::padding_before(int axis) const {
  return options_.pml_inside || (options_.axisymmetric && axis == 1) ? 0 : options_.pml.at(axis);
}

double Grid::coordinate(int axis, Index point) const {
  const Index origin = options_.axisymmetric && axis == 1 ? 0 : shape_.at(axis) / 2;
  return static_cast<double>(point - origin) * spacing_.at(axis);
}

}  // namespace sonotile

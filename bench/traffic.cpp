#include "traffic.hpp"

#include <vector>

#include "gpu/programs.hpp"
#include "models/acoustic/kernel_table.hpp"

namespace sonotile::core::bench {
namespace {

using acoustic::Coefficient;
using acoustic::kernels;
using acoustic::Traits;

/// In fields. Segmented maps share one byte a point.
double map_traffic(const Traits& traits, const std::vector<Coefficient>& used) {
  double fields = 0;
  bool segments = false;
  for (const Coefficient coefficient : used) {
    fields += traits.maps[ordinal(coefficient)] == MapKind::field ? 1 : 0;
    segments |= traits.maps[ordinal(coefficient)] == MapKind::segmented;
  }
  return fields + (segments ? 0.25 : 0);
}

std::vector<Coefficient> pressure_maps(const Traits& traits, bool with_density) {
  std::vector<Coefficient> used{Coefficient::speed};
  if (traits.absorption != Absorption::none) used.push_back(Coefficient::tau);
  if (traits.nonlinear) used.push_back(Coefficient::b_on_a);
  if (traits.nonlinear || with_density) used.push_back(Coefficient::ambient_density);
  return used;
}

}  // namespace

double bytes_moved(const Kernel& kernel, int fields, const Problem& problem, const Traits& traits) {
  const double spectrum = 2.0 * traits.pitch / traits.points[0];
  const bool power_law = traits.absorption == Absorption::power_law;
  double layers = 0;
  std::vector<Coefficient> steps;
  for (int axis = 0; axis < traits.dimensions; ++axis) {
    layers += 2.0 * static_cast<double>(problem.grid.axes.at(axis).pml_size) / traits.points[axis];
    steps.push_back(acoustic::velocity_step_along(axis));
  }
  double moved = 0;
  if (&kernel == &kernels.velocity) {
    if (traits.derives_steps) steps = {Coefficient::ambient_density};
    moved = fields * (2 * spectrum + 2) + map_traffic(traits, steps);
  } else if (&kernel == &kernels.density) {
    moved = (traits.dimensions + (power_law ? 2 : 1)) * spectrum + 2 + 2 * layers +
            map_traffic(traits, power_law ? std::vector{Coefficient::ambient_density}
                                          : pressure_maps(traits, true));
  } else if (&kernel == &kernels.pressure) {
    moved = 3 * spectrum + 1 + map_traffic(traits, pressure_maps(traits, false));
  } else if (kernel.kind == KernelKind::rows) {
    moved = spectrum + 1;
  } else if (gpu::works_on_lines(kernel)) {
    const bool branches =
        &kernel == &gpu::branching_inverse_y || &kernel == &kernels.branching_pencils;
    moved = (2 * fields + (branches ? 1 : 0)) * spectrum;
  }
  return moved * sizeof(float) * static_cast<double>(problem.grid.points());
}

double bytes_moved(const PlaneStage& stage, const Problem& problem, const Traits& traits) {
  // The rows' own traffic, but that a field which branches is read only once.
  const bool velocity = &stage.call.kernel() == &kernels.velocity;
  const double spectrum =
      1.0 * sizeof(Bin) * traits.pitch * static_cast<double>(problem.grid.rows());
  return bytes_moved(stage.call.kernel(), velocity ? traits.dimensions : 1, problem, traits) -
         (velocity ? spectrum : 0);
}

}  // namespace sonotile::core::bench

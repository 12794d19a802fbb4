#include "models/heat/slab.hpp"

#include <algorithm>

#include "engine/spectrum.hpp"
#include "models/heat/scheme.hpp"

namespace sonotile::core::heat {

Slab::Slab(const Problem& problem, const Fields& fields, const Domain& domain, const Layout& layout,
           const std::vector<Index>& sensors, const Partition& partition, std::size_t local,
           ThreadPool& pool)
    : core::Slab(domain.grid(), partition.planes.at(local), partition.team.slabs.at(local)(pool)),
      loader_{problem, fields, domain, backend(), rows(), &seen_},
      traits_{shape_of(domain.grid(), rows(), layout.work_fields, backend().preferences()), {}} {
  const Grid& grid = domain.grid();
  anticipate(problem);
  // The medium comes first, since its inputs take room that the arrays will have.
  const SlabMedium medium = load_medium(loader_);
  static_cast<Features&>(traits_) = medium.features;
  std::ranges::copy(medium.maps, view_.maps);
  view_.segments = medium.segments;
  survey_ = medium.survey;

  describe(view_);
  set_derivatives(grid);
  LocalPoints own = local_points(grid, sensors, rows());
  view_.sensor_count = std::ssize(own.positions);
  view_.sensors = backend().copy_of(own.positions);
  view_.sensor_rows = place_sensors(std::move(own));
  list_arrays(layout, view_, open_arrays(traits_));
  open_buffers(steps_per_batch(grid, std::ssize(sensors), backend().preferences()), 0,
               view_.sensor_count);
  readings_ = backend().mirror(sizeof(Reading) * reading_count(view_.rows));
  view_.readings = reinterpret_cast<Reading*>(readings_->on_device());
}

/// Most large media consist of a few tissues, and their kernels can compile while they load.
void Slab::anticipate(const Problem& problem) const {
  constexpr Index slow_to_load = Index{1} << 24;
  if (loader_.points() < slow_to_load || problem.is_filtered()) return;
  Traits likely = traits_;
  for (int which = 0; which < coefficient_count; ++which) {
    if (varies(problem, static_cast<Coefficient>(which))) likely.maps[which] = MapKind::segmented;
  }
  backend().planner().anticipate(
      likely, static_cast<int>(rows().size()), false,
      std::array<Stage, 2>{
          update_stage(traits_.dimensions,
                       {.perfusion_field = problem.is_perfused() ? traits_.dimensions : no_field}),
          flux_stage(traits_.dimensions)});
}

void Slab::set_derivatives(const Grid& grid) {
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const Axis& along = grid.axes.at(axis);
    for (const auto& [factor, shift] :
         {std::pair(Factor::gradient, 0.5), {Factor::divergence, -0.5}}) {
      view_.factors[axis].tables[ordinal(factor)] = backend().copy_of(
          derivative_of(loader_.problem.stencil, {along.points, along.spacing}, shift));
    }
  }
  view_.pencil_gradient = view_.factors[pencil_axis(grid)][Factor::gradient];
  view_.pencil_divergence = view_.factors[pencil_axis(grid)][Factor::divergence];
}

void Slab::clear_scratch() const {
  backend().fill(view_.array(Array::scratch), 2 * traits_.bins_before(view_.rows), 0);
}

std::vector<float> Slab::at_sensors(Array array) const {
  if (view_.sensor_count == 0) return {};
  const auto found = backend().temporary<float>(view_.sensor_count);
  backend().apply(Gather{view_.array(array), view_.sensors, view_.sensor_count, found.get()});
  return backend().downloaded(found.get(), view_.sensor_count);
}

void Slab::measure(const Measure& job) const {
  backend().run(PointStage{{kernels.measure, job}}, {});
  readings_->fetch(sizeof(Reading) * reading_count(view_.rows));
}

Reading Slab::reading() const {
  readings_->wait();
  Reading whole;
  for (const Reading& part : std::span(reinterpret_cast<const Reading*>(readings_->on_host()),
                                       reading_count(view_.rows))) {
    Measure::include(whole, part);
  }
  return whole;
}

}  // namespace sonotile::core::heat

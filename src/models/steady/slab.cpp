#include "models/steady/slab.hpp"

#include <algorithm>
#include <cmath>

#include "models/common/elements.hpp"
#include "models/common/pml.hpp"
#include "models/steady/layout.hpp"

namespace sonotile::core::steady {

Slab::Slab(const Problem& problem, const Scheme& scheme, const Partition& partition,
           std::size_t local, ThreadPool& pool)
    : core::Slab(problem.grid, partition.planes.at(local), partition.team.slabs.at(local)(pool)),
      grid_(problem.grid),
      traits_(traits_of(problem, scheme, rows(), backend().preferences())) {
  describe(view_);
  view_.pace = scheme.pace();
  LocalPoints sensors = local_sensors(grid_, problem.sensors, rows());
  sensor_places_ = places_of(sensors.positions);
  view_.sensor_rows = place_sensors(std::move(sensors));
  const int number = partition.first_slab + static_cast<int>(local);
  list_arrays(
      traits_, view_,
      open_arrays(traits_, columns_of(partition.decomposition, plane_columns(), number).size()));
  for (int axis = 0; axis < traits_.dimensions; ++axis) describe_axis(problem, scheme, axis);
  open_buffers(1, 0, 0);
  readings_ = backend().mirror(sizeof(Reading) * reading_count(view_.rows));
  view_.readings = reinterpret_cast<Reading*>(readings_->on_device());

  view_.maps[ordinal(Coefficient::buoyancy)].uniform = view_.axes[0].uniform_buoyancy;
  if (varies(Coefficient::mobility)) return;
  const auto value = [&](InputField field) {
    return problem.medium.uniform_value(field).value_or(0);
  };
  const auto [mobility, stiffness, friction] =
      response(tuning_of(problem.medium, scheme.frequency)
                   .q(value(InputField::sound_speed), value(InputField::density),
                      value(InputField::absorption)),
               uniform_bound_, view_.pace, false);
  view_.maps[ordinal(Coefficient::mobility)].uniform = mobility;
  view_.maps[ordinal(Coefficient::stiffness)].uniform = stiffness;
  view_.maps[ordinal(Coefficient::friction)].uniform = friction;
}

void Slab::describe_axis(const Problem& problem, const Scheme& scheme, int axis) {
  const Axis& along = grid_.axes.at(axis);
  AxisView& view = view_.axes[axis];
  const auto tables = operators_along(along);
  for (int which = 0; which < operator_count; ++which)
    view.operators[which] = backend().copy_of(tables.at(which));
  // At the drive's frequency, the usual material then loses pml_alpha nepers a cell at full depth.
  const double sigma = along.pml_alpha * std::tan(scheme.step_angle() / 2) * scheme.usual_speed /
                       (scheme.omega() * along.spacing);
  const auto gain = [&](double grading) { return 1 / (1 + sigma * grading); };
  view.gain[0] = backend().copy_of(pml_table(along, 0.5, gain));
  view.gain[1] = backend().copy_of(pml_table(along, 0, gain));
  if (varies(Coefficient::buoyancy)) return;
  view.uniform_buoyancy = 1 / problem.medium.uniform_value(staggered_density_along(axis)).value();
  uniform_bound_ += double{view.uniform_buoyancy} * tables.at(ordinal(Operator::bound))[0].re *
                    static_cast<double>(along.points);
}

std::vector<Index> Slab::places_of(std::vector<Index> positions) const {
  for (Index& position : positions) position = real_place(traits_, position);
  return positions;
}

Slab::OwnTone Slab::own_part(const Tone& tone) const {
  LocalPoints own = local_points(grid_, tone.points, rows());
  std::vector<Bin> phasors;
  phasors.reserve(own.numbers.size());
  for (const Index number : own.numbers) phasors.push_back(bin_of(tone.phasors[number]));
  OwnTone part{tone.quantity, tone.holds,
               backend().temporary_copy_of(places_of(std::move(own.positions))),
               backend().temporary_copy_of(phasors)};
  part.points = {std::ssize(phasors), part.places.get(), part.phasors.get()};
  return part;
}

void Slab::set_tones(const std::vector<Tone>& tones) {
  tones_.clear();
  for (const Tone& tone : tones) tones_.push_back(own_part(tone));
}

void Slab::set_witnesses(std::vector<Index> positions) {
  witnesses_.reset();
  means_.reset();
  view_.witness_count = std::ssize(positions);
  witnesses_ = backend().temporary_copy_of(places_of(std::move(positions)));
  means_ = backend().temporary<Bin>(2 * view_.witness_count);
  view_.witnesses = witnesses_.get();
  view_.means = means_.get();
}

void Slab::take_reading(const TakeReading& job) const {
  run(kernels.reading, job);
  readings_->fetch(sizeof(Reading) * reading_count(view_.rows));
}

Reading Slab::reading() const {
  readings_->wait();
  Reading sum;
  for (const Reading& part : std::span(reinterpret_cast<const Reading*>(readings_->on_host()),
                                       reading_count(view_.rows))) {
    TakeReading::include(sum, part);
  }
  sum.point += rows().begin * traits_.points[0];
  return sum;
}

void Slab::clear(int field) const {
  backend().fill(view_.real(field), 2 * traits_.bins_before(view_.rows), 0);
}

std::vector<float> Slab::term_at_sensors() const {
  std::vector<float> values(sensor_places_.size());
  const Index piece = std::min(std::ssize(values), sensors_per_piece);
  const auto places = backend().temporary<Index>(piece);
  const auto found = backend().temporary<float>(piece);
  for (Index first = 0; first < std::ssize(values); first += piece) {
    const Index count = std::min(piece, std::ssize(values) - first);
    backend().upload(places.get(), &sensor_places_[first], sizeof(Index) * count);
    backend().apply(Gather{view_.real(term_field), places.get(), count, found.get()});
    backend().download(&values[first], found.get(), sizeof(float) * count);
  }
  return values;
}

}  // namespace sonotile::core::steady

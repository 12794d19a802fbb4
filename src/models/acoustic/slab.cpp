#include "models/acoustic/slab.hpp"

#include <algorithm>
#include <numeric>

#include "engine/field_loader.hpp"
#include "engine/radial.hpp"
#include "models/acoustic/accumulators.hpp"
#include "models/acoustic/constants.hpp"
#include "models/acoustic/kernel_table.hpp"
#include "models/acoustic/layout.hpp"
#include "models/acoustic/settling.hpp"
#include "models/common/elements.hpp"

namespace sonotile::core::acoustic {
namespace {

ChannelView& channel_of(SensorView& sensors, Result result) {
  return result.measure == Measure::non_staggered_raw
             ? sensors.unstaggered[ordinal(result.quantity) - 1]
             : sensors.channels[ordinal(result.quantity)];
}

}  // namespace

Slab::Slab(const Problem& problem, const Recording& recording, const Block& block,
           const SlabMedium& medium, Index steps_per_batch, std::unique_ptr<Backend> own_backend)
    : WaveSlab(problem.grid, block, std::move(own_backend)),
      problem_(problem),
      recording_(recording),
      traits_(traits_of(problem, recording, block, backend().preferences())) {
  describe(view_);
  view_.dt = problem.dt;
  view_.dispersion = dispersion(problem.medium);

  adopt(medium);
  for (int axis = 0; axis < traits_.dimensions; ++axis) describe_axis(axis);
  for (const Source& source : problem.sources) place_source(source);
  place_sensors();
  place_witnesses();
  list_arrays(problem, recording, view_, open_arrays(traits_));
  view_.first_weight = signals_per_step_;
  signals_per_step_ += SampleWeights::count(recording);
  open_buffers(steps_per_batch, signals_per_step_, samples_per_step_);
  energy_readings_ =
      backend().mirror(sizeof(EnergyReading) * energy_work::reading_count(view_.points));
  view_.energy_readings = reinterpret_cast<EnergyReading*>(energy_readings_->on_device());
}

void Slab::load_initial_pressure(ProblemData& data) {
  if (!problem_.initial_pressure) return;
  float* const loaded = traits_.order.is_plain() ? view_.density : view_.velocity[0];
  FieldLoader(problem_.grid, backend(), runs())
      .load(source_of(problem_, data, InputField::initial_pressure), loaded);
  if (loaded == view_.density) return;
  backend().apply(Reordering{loaded, view_.density, view_.points, traits_.order});
  backend().fill(loaded, view_.points, 0);
}

void Slab::adopt(const SlabMedium& medium) {
  std::ranges::copy(medium.kinds, traits_.maps);
  std::ranges::copy(medium.maps, view_.maps);
  std::ranges::copy(medium.faces, view_.faces);
  traits_.order = medium.order;
  traits_.derives_steps = medium.derives_steps;
  view_.segments = medium.segments;
  MeansView& means = view_.sensors.means;
  means.nonlinear = traits_.nonlinear;
  means.density_kind = traits_.maps[ordinal(Coefficient::ambient_density)];
  means.speed_kind = traits_.maps[ordinal(Coefficient::speed)];
  means.reference_speed = problem_.medium.reference_speed;
}

void Slab::describe_axis(int axis) {
  const Axis& along = problem_.grid.axes.at(axis);
  AxisView& view = view_.axes[axis];
  const Index first = axis == 1 && traits_.dimensions == 3 ? block().rows.begin : 0;
  const auto upload = [&](const std::vector<float>& table) {
    return table.empty() ? nullptr : backend().copy_of(table) + first;
  };
  view.density_damping = upload(pml_profile(problem_, axis, 0));
  view.velocity_damping = upload(pml_profile(problem_, axis, 0.5));
  view.no_damping = backend().allocate_filled(along.points, 1);
  view.stretch = upload(along.stretch);
  view.staggered_stretch = upload(along.staggered_stretch);
  if (along.radial) view.inverse_radii = backend().copy_of(inverse_radii(along));
}

void Slab::place_source(const Source& source) {
  LocalPoints local = local_points(problem_.grid, source.points, runs());
  view_.sources[ordinal(source.kind)] = {.mode = source.mode,
                                         .signal_per_point = source.signal_per_point,
                                         .points = upload_points(local.positions)};
  source_point_counts_.at(ordinal(source.kind)) = std::ssize(local.positions);
  if (source.weights) place_elements(source, local.numbers);
  view_.sources[ordinal(source.kind)].first_signal = add_signal(source, std::move(local.numbers));
}

void Slab::place_elements(const Source& source, const std::vector<Index>& numbers) {
  LocalSpread local = local_spread(source, numbers);
  SpreadView& spread = view_.sources[ordinal(source.kind)].spread = upload_spread(local);
  spread.values = backend().allocate<float>(spread.points);
  element_gains_.at(ordinal(source.kind)) = std::move(local.gains);
}

void Slab::place_sensors() {
  if (!recording_.any_at_sensors()) return;
  view_.sensor_rows = WaveSlab::place_sensors(problem_, view_.sensors);
  for (const Result result : series_results(problem_.grid, recording_))
    channel_of(view_.sensors, result).first_sample = add_series(result);
}

void Slab::place_witnesses() {
  std::vector<Index> positions;
  for (const Witness& witness : choose_witnesses(problem_, recording_))
    positions.push_back(witness.position);
  LocalPoints local = local_points(problem_.grid, positions, runs());
  view_.witnesses.count = std::ssize(local.positions);
  view_.witnesses.positions = backend().copy_of(local.positions);
  witness_numbers_ = std::move(local.numbers);
}

void Slab::set_weights(const Batch& batch, const SampleWeights& weights) {
  for (Index step = batch.steps.begin; step < batch.steps.end; ++step) {
    weights.fill(step, buffers().signals(batch, step).subspan(view_.first_weight));
  }
}

double Slab::injected_squares(const Batch& batch, Index step, const Source& source) const {
  const float* values =
      buffers().signals(batch, step).data() + view_.sources[ordinal(source.kind)].first_signal;
  const Index points = source_point_counts_.at(ordinal(source.kind));
  const auto square = [](double value) { return value * value; };
  if (source.weights) {
    const std::vector<double>& gains = element_gains_.at(ordinal(source.kind));
    return std::transform_reduce(gains.begin(), gains.end(), values, 0.0, std::plus(),
                                 [&](double gain, float value) { return gain * square(value); });
  }
  if (!source.signal_per_point) return static_cast<double>(points) * square(*values);
  return std::transform_reduce(values, values + points, 0.0, std::plus(), square);
}

void Slab::measure_energy(const EnergyJob& job) {
  backend().run(PointStage{{kernels.energy, job}}, {});
  energy_readings_->fetch(sizeof(EnergyReading) * energy_work::reading_count(view_.points));
}

std::span<const EnergyReading> Slab::energy() {
  energy_readings_->wait();
  return {reinterpret_cast<const EnergyReading*>(energy_readings_->on_host()),
          static_cast<std::size_t>(energy_work::reading_count(view_.points))};
}

std::vector<float> Slab::linear_part(Result result) const {
  return sums_of(result, backend(), view_);
}

std::vector<float> Slab::summary(Result result) const {
  return summarise(result, problem_.steps - recording_.first_step, backend(), view_);
}

const float* Slab::field(Result result) const {
  auto* const scratch = reinterpret_cast<float*>(view_.work[scratch_field]);
  const bool final = result.measure == Measure::final;
  if (final && result.quantity == Quantity::pressure) {
    pack_rows(view_.work[pressure_field], scratch);
    return scratch;
  }
  const float* field =
      final ? view_.velocity[ordinal(result.quantity) - 1] : accumulated_field(result, view_);
  if (traits_.order.is_plain()) return field;
  backend().apply(Reordering{field, scratch, view_.points, traits_.order.inverse()});
  return scratch;
}

}  // namespace sonotile::core::acoustic

#include "solver/slab.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include "physics/operators.hpp"
#include "physics/radial.hpp"
#include "solver/accumulators.hpp"
#include "solver/elements.hpp"
#include "solver/field_loader.hpp"
#include "solver/layout.hpp"
#include "solver/tables.hpp"
#include "stages/energy_work.hpp"

namespace sonotile::core {
namespace {

constexpr long long no_bad_step = std::numeric_limits<long long>::max();

template <typename Sensors>
auto& channel_of(Sensors& sensors, Result result) {
  return result.measure == Measure::non_staggered_raw
             ? sensors.unstaggered[ordinal(result.quantity) - 1]
             : sensors.channels[ordinal(result.quantity)];
}

}  // namespace

Slab::Slab(const Problem& problem, const Recording& recording, Range planes,
           const SlabMedium& medium, Index steps_per_batch, std::unique_ptr<Backend> backend)
    : problem_(problem), recording_(recording), planes_(planes), backend_(std::move(backend)) {
  const Range own = rows_of(problem.grid, planes);
  traits_ = traits_of(problem, recording, own, backend_->preferences());
  view_.first_row = static_cast<int>(own.begin);
  view_.rows = static_cast<int>(own.size());
  view_.points = own.size() * traits_.points[0];
  view_.dt = problem.dt;
  view_.dispersion = physics::dispersion(problem.medium);

  adopt(medium);
  allocate_state();
  for (int axis = 0; axis < traits_.dimensions; ++axis) describe_axis(axis);
  for (const Source& source : problem.sources) place_source(source);
  place_sensors();
  allocate_accumulators(problem, recording, *backend_, arrays_, view_);
  view_.first_weight = signals_per_step_;
  signals_per_step_ += physics::SampleWeights::count(recording);
  for (Slot& slot : slots_) {
    slot.signals = backend_->mirror(sizeof(float) * (1 + steps_per_batch * signals_per_step_));
    slot.samples = backend_->mirror(samples_offset({}, steps_per_batch));
    std::memcpy(slot.samples->on_host(), &no_bad_step, sizeof no_bad_step);
    slot.samples->send(sizeof no_bad_step);
  }
  energy_readings_ =
      backend_->mirror(sizeof(EnergyReading) * energy_work::reading_count(view_.points));
  view_.energy_readings = reinterpret_cast<EnergyReading*>(energy_readings_->on_device());
}

void Slab::load_initial_pressure(ProblemData& data) {
  if (!problem_.initial_pressure) return;
  FieldLoader(problem_, data, *backend_, rows()).load(InputField::initial_pressure, view_.density);
}

void Slab::reset() {
  arrays_.reset(*backend_);
  for (Slot& slot : slots_) {
    std::memcpy(slot.samples->on_host(), &no_bad_step, sizeof no_bad_step);
    slot.samples->send(sizeof no_bad_step);
  }
}

void Slab::adopt(const SlabMedium& medium) {
  std::ranges::copy(medium.kinds, traits_.maps);
  std::ranges::copy(medium.maps, view_.maps);
  view_.segments = medium.segments;
  MeansView& means = view_.sensors.means;
  means.nonlinear = traits_.nonlinear;
  means.density_kind = traits_.maps[ordinal(Coefficient::ambient_density)];
  means.speed_kind = traits_.maps[ordinal(Coefficient::speed)];
  means.reference_speed = problem_.medium.reference_speed;
}

void Slab::allocate_state() {
  for (Bin*& field : view_.work)
    field = arrays_.add<Bin>(*backend_, traits_.bins_before(view_.rows));
  for (int axis = 0; axis < traits_.dimensions; ++axis) {
    view_.velocity[axis] = arrays_.add<float>(*backend_, view_.points);
  }
  view_.density = arrays_.add<float>(*backend_, view_.points);
}

void Slab::describe_axis(int axis) {
  const Axis& along = problem_.grid.axes.at(axis);
  AxisView& view = view_.axes[axis];
  view.factors = upload_factors(*backend_, {along.points, along.spacing});
  view.density_damping = backend_->copy_of(physics::pml_profile(problem_, axis, 0));
  view.velocity_damping = backend_->copy_of(physics::pml_profile(problem_, axis, 0.5));
  view.no_damping = backend_->allocate_filled(along.points, 1);
  view.stretch = backend_->copy_of(along.stretch);
  view.staggered_stretch = backend_->copy_of(along.staggered_stretch);
  if (along.radial) view.inverse_radii = backend_->copy_of(physics::inverse_radii(along));
  if (axis == 0) {
    view.split_density = arrays_.add<float>(*backend_, Index{view_.rows} * traits_.row_ends.stored);
    return;
  }
  const std::vector<int> numbers = layer_rows(problem_.grid, axis, rows());
  view.layer_rows = backend_->copy_of(numbers);
  const Index count = std::ranges::max(numbers) + 1;
  view.split_density = arrays_.add<float>(*backend_, count * traits_.points[0]);
}

void Slab::place_source(const Source& source) {
  LocalPoints local = local_points(problem_.grid, source.points, rows());
  std::vector<Index> row_start(view_.rows + 1);
  std::vector<int> x;
  for (const Index position : local.positions) {
    ++row_start[position / traits_.points[0] + 1];
    x.push_back(static_cast<int>(position % traits_.points[0]));
  }
  std::partial_sum(row_start.begin(), row_start.end(), row_start.begin());
  view_.sources[ordinal(source.kind)] = {
      .mode = source.mode,
      .signal_per_point = source.signal_per_point,
      .row_start = backend_->copy_of(row_start),
      .x = backend_->copy_of(x),
      .first_signal = signals_per_step_,
      .filtered =
          backend_->allocate<float>(source.mode == SourceMode::corrected ? view_.points : 0)};
  source_point_counts_.at(ordinal(source.kind)) = std::ssize(x);
  std::vector<Index>& columns = signal_columns_.at(ordinal(source.kind));
  if (source.weights) {
    place_elements(source, local.numbers);
    columns.resize(source.elements);
    std::iota(columns.begin(), columns.end(), 0);
  } else {
    columns = source.signal_per_point ? std::move(local.numbers) : std::vector<Index>{0};
  }
  signals_per_step_ += std::ssize(columns);
  if (columns.empty()) return;
  const auto [least, most] = std::ranges::minmax(columns);
  signal_spans_.at(ordinal(source.kind)) = {least, most + 1};
}

void Slab::place_elements(const Source& source, const std::vector<Index>& numbers) {
  LocalSpread local = local_spread(source, numbers);
  view_.sources[ordinal(source.kind)].spread = {
      .points = std::ssize(numbers),
      .starts = backend_->copy_of(local.starts),
      .elements = backend_->copy_of(local.elements),
      .weights = backend_->copy_of(local.weights),
      .values = backend_->allocate<float>(std::ssize(numbers))};
  element_gains_.at(ordinal(source.kind)) = std::move(local.gains);
}

void Slab::place_sensors() {
  if (!recording_.pressure.any_at_sensors() && !recording_.velocity.any_at_sensors()) return;

  SensorView& sensors = view_.sensors;
  LocalPoints local;
  if (problem_.sensors.elements) {
    ElementParts parts = element_parts(problem_.grid, *problem_.sensors.elements, rows());
    sensors.weights = backend_->copy_of(parts.weights);
    local = {std::move(parts.positions), std::move(parts.numbers)};
  } else {
    local = local_sensors(problem_.grid, problem_.sensors, rows());
  }
  std::vector<unsigned char> has_sensor(view_.rows);
  for (const Index position : local.positions) has_sensor[position / traits_.points[0]] = 1;
  sensors.count = std::ssize(local.numbers);
  sensors.positions = backend_->copy_of(local.positions);
  sensors.rows = backend_->copy_of(has_sensor);
  sensor_numbers_ = std::move(local.numbers);

  for (const Result result : series_results(problem_.grid, recording_)) {
    channel_of(sensors, result).first_sample = samples_per_step_;
    samples_per_step_ += sensors.count;
  }
}

Index Slab::samples_offset(const Batch& batch, Index step) const {
  return Index{sizeof no_bad_step} +
         Index{sizeof(float)} * (step - batch.steps.begin) * samples_per_step_;
}

void Slab::set_signal(const Batch& batch, SourceKind kind, Range columns,
                      std::span<const float> signal) {
  const std::vector<Index>& own = signal_columns_.at(ordinal(kind));
  float* row = reinterpret_cast<float*>(slots_.at(batch.slot).signals->on_host()) +
               view_.sources[ordinal(kind)].first_signal;
  for (; !signal.empty(); signal = signal.subspan(columns.size()), row += signals_per_step_) {
    std::ranges::transform(own, row, [&](Index column) { return signal[column - columns.begin]; });
  }
}

void Slab::set_weights(const Batch& batch, const physics::SampleWeights& weights) {
  auto* signals = reinterpret_cast<float*>(slots_.at(batch.slot).signals->on_host());
  for (Index step = batch.steps.begin; step < batch.steps.end;
       ++step, signals += signals_per_step_) {
    weights.fill(step, {signals + view_.first_weight, signals + signals_per_step_});
  }
}

void Slab::send_signals(const Batch& batch) {
  if (signals_per_step_ == 0) return;
  slots_.at(batch.slot).signals->send(sizeof(float) * batch.steps.size() * signals_per_step_);
}

Frame Slab::frame(const Batch& batch, Index step) const {
  const Slot& slot = slots_.at(batch.slot);
  std::byte* samples = slot.samples->on_device();
  return {.step = step,
          .signals = reinterpret_cast<const float*>(slot.signals->on_device()) +
                     (step - batch.steps.begin) * signals_per_step_,
          .samples = reinterpret_cast<float*>(samples + samples_offset(batch, step)),
          .first_bad_step = reinterpret_cast<long long*>(samples)};
}

void Slab::fetch_samples(const Batch& batch) {
  const bool sampled = batch.steps.end > recording_.first_step;
  slots_.at(batch.slot)
      .samples->fetch(samples_offset(batch, sampled ? batch.steps.end : batch.steps.begin));
}

std::optional<Index> Slab::wait(const Batch& batch) {
  Mirror& samples = *slots_.at(batch.slot).samples;
  samples.wait();
  long long step = 0;
  std::memcpy(&step, samples.on_host(), sizeof step);
  return step == no_bad_step ? std::nullopt : std::optional<Index>(step);
}

double Slab::injected_squares(const Batch& batch, Index step, const Source& source) const {
  const float* values = reinterpret_cast<const float*>(slots_.at(batch.slot).signals->on_host()) +
                        (step - batch.steps.begin) * signals_per_step_ +
                        view_.sources[ordinal(source.kind)].first_signal;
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

void Slab::measure_energy(const EnergyStage& stage) {
  backend_->run(stage, {});
  energy_readings_->fetch(sizeof(EnergyReading) * energy_work::reading_count(view_.points));
}

std::span<const EnergyReading> Slab::energy() {
  energy_readings_->wait();
  return {reinterpret_cast<const EnergyReading*>(energy_readings_->on_host()),
          static_cast<std::size_t>(energy_work::reading_count(view_.points))};
}

std::span<const float> Slab::samples(const Batch& batch, Index step, Result result) const {
  const std::byte* row = slots_.at(batch.slot).samples->on_host() + samples_offset(batch, step);
  return {reinterpret_cast<const float*>(row) + channel_of(view_.sensors, result).first_sample,
          sensor_numbers_.size()};
}

std::vector<float> Slab::summary(Result result) const {
  return summarise(result, problem_.steps - recording_.first_step, *backend_, view_);
}

const float* Slab::field(Result result) const {
  if (result.measure != Measure::final) return accumulated_field(result, view_);
  if (result.quantity != Quantity::pressure) return view_.velocity[ordinal(result.quantity) - 1];
  // The pressure's rows are as far apart as a spectrum's.
  const std::size_t row = sizeof(float) * traits_.points[0];
  auto* pressure = reinterpret_cast<float*>(view_.work[scratch_field]);
  const Index run = evenly_spaced_rows();
  for (Index first = 0; first < view_.rows; first += run) {
    backend_->copy(pressure + first * traits_.points[0],
                   view_.work[pressure_field] + traits_.bins_before(first),
                   {row, static_cast<std::size_t>(run), row, sizeof(Bin) * traits_.pitch});
  }
  return pressure;
}

}  // namespace sonotile::core

#include "models/elastic/slab.hpp"

#include <algorithm>
#include <cmath>

#include "engine/field_loader.hpp"
#include "engine/spectrum.hpp"
#include "models/elastic/kernel_table.hpp"
#include "models/elastic/layout.hpp"
#include "models/elastic/stability.hpp"

namespace sonotile::core::elastic {
namespace {

bool normal_sources_coincide(const Problem& problem) {
  const auto source_along = [&](int axis) {
    return std::ranges::find(problem.sources, source_for(stress_of(axis, axis)), &Source::kind);
  };
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    if (source_along(axis) == problem.sources.end() ||
        source_along(axis)->points != source_along(0)->points)
      return false;
  }
  return true;
}

}  // namespace

Slab::Slab(const Problem& problem, const Recording& recording, Range planes,
           const SlabMedium& medium, Index steps_per_batch, std::unique_ptr<Backend> own_backend)
    : WaveSlab(problem.grid, planes, std::move(own_backend)),
      problem_(problem),
      recording_(recording),
      traits_(traits_of(problem, rows(), backend().preferences())) {
  describe(view_);
  view_.dt = problem.dt;
  const double duration = static_cast<double>(problem.steps) * problem.dt;
  view_.least_squared_speed =
      1 / (std::max(1.0, squared_wavenumber(problem.grid)) * duration * duration);
  view_.normal_sources_coincide = normal_sources_coincide(problem);
  std::ranges::copy(medium.kinds, traits_.maps);
  for (int map = 0; map < coefficient_count; ++map)
    std::ranges::copy(medium.maps.at(map), view_.maps[map]);
  const Fields fields(problem);
  view_.scratch = fields.scratch;
  for (const Quantity quantity : components_of(problem.grid))
    view_.components[ordinal(quantity)].field = fields.of(quantity);

  for (int axis = 0; axis < traits_.dimensions; ++axis) describe_axis(axis);
  for (const Source& source : problem.sources) place_source(source);
  if (recording.any_at_sensors()) place_sensors();
  list_arrays(problem, recording, view_, open_arrays(traits_));
  open_buffers(steps_per_batch, signals_per_step_, samples_per_step_);
  energy_readings_ = backend().mirror(sizeof(EnergyReading) * MeasureEnergy::count(view_, 0));
  view_.energy_readings = reinterpret_cast<EnergyReading*>(energy_readings_->on_device());
}

void Slab::describe_axis(int axis) {
  const Axis& along = problem_.grid.axes.at(axis);
  view_.layer_points[axis] = static_cast<int>(along.pml_size);
  const auto set = [&](Factor factor, std::vector<Bin> table) {
    const auto length = static_cast<float>(along.points);
    for (Bin& bin : table) bin = {bin.re / length, bin.im / length};
    view_.factors[axis].tables[ordinal(factor)] = backend().copy_of(table);
  };
  const Spectrum line{along.points, along.spacing};
  set(Factor::gradient, derivative(line, 0.5));
  set(Factor::divergence, derivative(line, -0.5));
  set(Factor::unstagger, half_cell_shift(line));

  const LayerProfiles& profiles = problem_.elasticity.layers.at(axis);
  for (const bool staggered : {false, true}) {
    const std::vector<float>& others = profiles.others.at(staggered ? 1 : 0);
    std::vector<float> excess = profiles.own.at(staggered ? 1 : 0);
    std::ranges::transform(excess, others, excess.begin(), [](double own, double other) {
      return static_cast<float>(own / other - 1);
    });
    const std::array<const float*, 2> tables{backend().copy_of(others), backend().copy_of(excess)};
    for (const Quantity quantity : components_of(problem_.grid)) {
      if (is_staggered(quantity, axis) != staggered) continue;
      view_.components[ordinal(quantity)].damping[axis] = tables[0];
      view_.components[ordinal(quantity)].excess[axis] = tables[1];
    }
  }
}

void Slab::place_source(const Source& source) {
  LocalPoints local = local_points(problem_.grid, source.points, rows());
  SourceView& own = view_.sources[ordinal(source.kind)];
  own = {.holds = source.mode == SourceMode::dirichlet,
         .signal_per_point = source.signal_per_point,
         .count = std::ssize(local.positions),
         .positions = backend().copy_of(local.positions)};
  source_places_.at(ordinal(source.kind)) = std::move(local.sorted_places);
  if (source.weights) own.spread = upload_spread(local_spread(source, local.numbers));
  own.first_signal = add_signal(source, std::move(local.numbers));
}

void Slab::place_sensors() {
  view_.sensor_rows = WaveSlab::place_sensors(problem_, view_.sensors);
  for (const Result result : series_results(problem_.grid, recording_)) {
    ChannelView& channel = result.measure == Measure::raw
                               ? view_.channels[ordinal(result.quantity)]
                               : view_.unstaggered[axes_of(result.quantity).first];
    channel.first_sample = add_series(result);
  }
}

void Slab::load_initial_pressure(ProblemData& data) const {
  if (!problem_.initial_pressure) return;
  FieldLoader(problem_.grid, backend(), rows())
      .load(source_of(problem_, data, InputField::initial_pressure), view_.initial_pressure);
}

void Slab::measure_energy() const {
  backend().run(PointStage{{kernels.energy, 0}}, {});
  energy_readings_->fetch(sizeof(EnergyReading) * MeasureEnergy::count(view_, 0));
}

EnergyReading Slab::energy() const {
  energy_readings_->wait();
  const auto* first = reinterpret_cast<const EnergyReading*>(energy_readings_->on_host());
  EnergyReading total;
  for (const EnergyReading& part : std::span(first, MeasureEnergy::count(view_, 0)))
    MeasureEnergy::include(total, part);
  return total;
}

std::vector<float> Slab::summary(Result result) const {
  const ChannelView& channel = view_.channels[ordinal(result.quantity)];
  const Index count = view_.sensors.count;
  if (result.measure != Measure::rms)
    return backend().downloaded(result.measure == Measure::max ? channel.max : channel.min, count);
  const auto samples = static_cast<double>(problem_.steps - recording_.first_step);
  std::vector<float> values(count);
  std::ranges::transform(backend().downloaded(channel.sum_of_squares, count), values.begin(),
                         [&](double sum) { return static_cast<float>(std::sqrt(sum / samples)); });
  return values;
}

const float* Slab::field(Result result) const {
  if (result.measure == Measure::max_all) return view_.max_all[ordinal(result.quantity)];
  if (result.measure == Measure::min_all) return view_.min_all[ordinal(result.quantity)];
  backend().run(PlaneStage{{}, {kernels.pack, result.quantity}, {}}, {});
  return reinterpret_cast<const float*>(view_.work[Scratch::result_field]);
}

}  // namespace sonotile::core::elastic

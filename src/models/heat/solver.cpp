#include "models/heat/solver.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "engine/field_writer.hpp"
#include "engine/root_work.hpp"
#include "models/heat/train.hpp"
#include "models/heat/units.hpp"

namespace sonotile::core::heat {
namespace {

using enum MapLoader::Parity;

constexpr Sum whole_rise{{{Array::rise}, {Array::carried_rise}}};
constexpr Sum whole_dose{{{Array::dose}, {Array::carried_dose}}};

}  // namespace

void Solver::start(std::vector<Index> substeps) {
  substeps_ = std::move(substeps);
  const Protocol& protocol = problem_.protocol;
  std::vector<Pace> paces;
  double work = 0;
  for (std::size_t i = 0; i < substeps_.size(); ++i) {
    const auto count = static_cast<double>(substeps_[i]);
    work += count * static_cast<double>(protocol.totals()[i]);
    if (slabs_.layout().jumps)
      paces.push_back(
          {substeps_[i], slabs_.scheme().largest_loss(protocol.segments()[i].dt / count)});
  }
  carries_ = work > most_plain_sums;
  if (slabs_.layout().jumps) trains_ = plan_jumps(protocol, paces);
  work_ = 0;

  slabs_.stepper().finish();
  for (const Slab& slab : slabs_.own()) slab.reset();
  load_start();
  load_filtered_maps();
  resume();
}

void Solver::load_start() {
  const bool is_odd = slabs_.domain().is_odd();
  base_ = is_odd ? 0 : problem_.value_of(start_map).value_or(0);
  if (is_odd || problem_.is_field(start_map)) {
    slabs_.load(start_map.dataset, Array::carried_rise, odd);
    if (!is_odd) {
      Extremes own;
      for (const Slab& slab : slabs_.own()) {
        own.include(extremes_of(slab.backend(), slab.view().array(Array::carried_rise),
                                slab.view().points));
      }
      for (const Extremes& theirs : slabs_.ranks().all_gather_value(own)) own.include(theirs);
      // Tissue rests at the dose's threshold, and is best held as 0.
      base_ = std::clamp(dose_threshold, own.lowest, own.highest);
      slabs_.assign(Array::carried_rise, {{{Array::carried_rise}}, -base_});
    }
    slabs_.copy(Array::peak, Array::carried_rise);
  }
  if (!problem_.has(first_dose_map)) return;
  // A dose that no result needs is still read, and so checked.
  slabs_.load(first_dose_map.dataset,
              slabs_.layout().has(Array::carried_dose) ? Array::carried_dose : Array::dose, even);
}

void Solver::load_filtered_maps() {
  filtered_for_.clear();
  for (const auto& [map, place] : slabs_.layout().filtered) {
    const Array first = slot_array(place.first_slot);
    slabs_.load(map, first, odd);
    if (map == ambient_map.dataset) slabs_.assign(first, {{{first}}, -base_});
    if (!place.has_slot_for_each()) continue;
    const std::vector<Segment>& segments = problem_.protocol.segments();
    // The first slot is filtered last, since the others are copies of it.
    for (int slot = place.slots() - 1; slot >= 0; --slot) {
      const auto user = std::ranges::find(segments, place.steps[slot], &Segment::dt);
      const Array array = slot_array(place.first_slot + slot);
      if (slot > 0) slabs_.copy(array, first);
      slabs_.stepper().run(slabs_.scheme().filter(
          user->dt / static_cast<double>(substeps_[user - segments.begin()]), array));
    }
  }
}

void Solver::resume() const {
  slabs_.run(slabs_.scheme().analysis(Array::rise, Array::carried_rise));
}

Forcing Solver::forcing(const std::string& map, const Segment& segment, double dt, double weight) {
  Forcing found{.weight = static_cast<float>(weight)};
  const auto filtered = slabs_.layout().filtered.find(map);
  if (filtered == slabs_.layout().filtered.end()) {
    const double value = *problem_.maps.at(map) - (map == ambient_map.dataset ? double{base_} : 0);
    found.uniform = static_cast<float>(value * slabs_.scheme().correction(dt));
    return found;
  }
  const FilteredMap& place = filtered->second;
  if (place.has_slot_for_each()) {
    const auto slot = std::ranges::find(place.steps, segment.dt) - place.steps.begin();
    found.map = slot_array(place.first_slot + static_cast<int>(slot));
    return found;
  }
  found.map = slot_array(place.first_slot + 1);
  if (std::exchange(filtered_for_[map], dt) != dt) {
    slabs_.copy(found.map, slot_array(place.first_slot));
    slabs_.stepper().run(slabs_.scheme().filter(dt, found.map));
  }
  return found;
}

void Solver::queue_step(Index number, StepKind kind, const Batch& batch) {
  const Index place = problem_.protocol.segment_at(number);
  const Segment& segment = problem_.protocol.segments()[place];
  const Index substeps = substeps_[place];
  const double dt = segment.dt / static_cast<double>(substeps);
  const bool is_node = kind == StepKind::node;

  UpdateJob update{.base = base_};
  if (kind != StepKind::free) {
    if (segment.scale != 0)
      update.source = forcing(source_name(segment.source), segment, dt, dt * segment.scale);
    if (slabs_.scheme().is_perfused())
      update.ambient = forcing(ambient_map.dataset, segment, dt, dt);
    if (slabs_.layout().has(Array::carried_rise)) update.carried = Array::carried_rise;
    if (method_.outputs.peak || !method_.substeps) update.peak = Array::peak;
    if (method_.outputs.need_dose() || is_node) update.dose = Array::dose;
    if (is_node) update.peak = Array::repeat_peak;
  }
  const std::vector<Stage> stages = slabs_.scheme().step(dt, update);
  for (Index substep = number * substeps; substep < (number + 1) * substeps; ++substep) {
    slabs_.stepper().run(stages, batch, kind == StepKind::free ? 0 : number);
    if (kind != StepKind::plain || !carries_ || (substep + 1) % steps_between_carries != 0)
      continue;
    carry(Array::rise, Array::carried_rise);
    if (method_.outputs.need_dose()) carry(Array::dose, Array::carried_dose);
    slabs_.clear_scratch();
    resume();
  }
  work_ += substeps;
  if (kind != StepKind::free && slabs_.sensors() > 0)
    slabs_.stepper().run(std::array<Stage, 1>{PointStage{{kernels.sample, whole_rise}}}, batch,
                         number);
}

/// What the larger sum cannot take up stays in the smaller.
void Solver::carry(Array from, Array to) const {
  slabs_.assign(Array::scratch, {{{to}, {from}}});
  slabs_.assign(from, {{{to}, {Array::scratch, -1}, {from}}});
  slabs_.copy(to, Array::scratch);
}

Index Solver::step_through(Range steps, StepKind kind, const SeriesSink& sink,
                           const Observer& observe) {
  const Index batch_steps = ceil_div(steps_per_batch(slabs_.domain().grid(), slabs_.sensors(),
                                                     slabs_.own().front().backend().preferences()),
                                     std::ranges::max(substeps_));
  const auto queue = [&](const Batch& batch) {
    for (Index number = batch.steps.begin; number < batch.steps.end; ++number)
      queue_step(number, kind, batch);
    for (const Slab& slab : slabs_.own()) slab.buffers().fetch(batch, slabs_.sensors() > 0);
  };
  const auto collect = [&](const Batch& batch) {
    if (const std::optional<Index> bad = slabs_.stepper().first_bad_step(batch)) {
      throw Divergence(
          "the temperature has left the range of float32 by step {}; check the units of Q and of "
          "the medium",
          std::max(*bad, batch.steps.begin) + 1);
    }
    if (slabs_.sensors() > 0) {
      const std::vector<float> values = slabs_.samples(batch);
      deliver(slabs_.ranks(), batch.steps.size() * slabs_.sensors(),
              [&] { sink(batch.steps, values); });
    }
    return observe(batch.steps.end);
  };
  return TimeLoop{[&](Index /*step*/) { return batch_steps; }, queue, collect}.advance(steps);
}

std::optional<Index> Solver::train_at(Index step) const {
  if (trains_.empty()) return std::nullopt;
  Index within = 0;
  const Index part = problem_.protocol.descend(step, [&](Index number, Index own_step) {
    within = own_step;
    return trains_.contains(number);
  });
  const auto train = trains_.find(part);
  if (train == trains_.end()) return std::nullopt;
  const Index first = train->second.nodes.front() * problem_.protocol.parts()[part].period;
  return within == first ? std::optional(part) : std::nullopt;
}

Index Solver::advance(Range steps, const SeriesSink& sink, const Observer& observe) {
  std::vector<float> temperatures;
  const SeriesSink with_base = [&](Range rows, std::span<const float> values) {
    temperatures.assign(values.begin(), values.end());
    for (float& value : temperatures) value += base_;
    sink(rows, temperatures);
  };
  bool goes_on = true;
  const Observer noting = [&](Index done) {
    goes_on = observe(done) && goes_on;
    return goes_on;
  };
  constexpr Index most_looked_ahead = 4096;
  Index step = steps.begin;
  while (goes_on && step < steps.end) {
    if (const std::optional<Index> part = train_at(step)) {
      step = TrainRun(*this, *part, step, with_base, noting).run();
      continue;
    }
    Index end = step + 1;
    while (end < steps.end && end < step + most_looked_ahead && !train_at(end)) ++end;
    step = step_through({step, end}, StepKind::plain, with_base, noting);
  }
  slabs_.stepper().finish();
  return step;
}

std::vector<SavedArray> Solver::saved_arrays() const {
  constexpr std::array<std::pair<Array, const char*>, 5> names{
      {{Array::rise, "rise"},
       {Array::carried_rise, "carried_rise"},
       {Array::dose, "dose"},
       {Array::carried_dose, "carried_dose"},
       {Array::peak, "peak"}}};
  std::vector<SavedArray> saved;
  for (const auto& [array, name] : names) {
    if (!slabs_.layout().has(array)) continue;
    const auto holdings = [which = array](const core::Slab& slab) {
      return std::vector<Holding>{
          {static_cast<const Slab&>(slab).view().array(which), slab.rows()}};
    };
    saved.push_back({{name, field_shape(slabs_.domain().grid())}, holdings, true});
  }
  return saved;
}

void Solver::write(Output output, const std::optional<FieldSink>& sink) const {
  Sum sum = whole_dose;
  if (output == Output::final) sum = whole_rise;
  if (output == Output::peak) sum = {{{Array::peak}}};
  if (output == Output::final || output == Output::peak) sum.constant = base_;
  slabs_.assign(Array::scratch, sum,
                output == Output::lesion ? Assign::Form::lesion : Assign::Form::bounded);
  write_field(slabs_.domain().grid(), slabs_.plain(), slabs_.ranks(), sink,
              [&](std::size_t local) { return slabs_.own()[local].view().array(Array::scratch); });
}

double Solver::hottest() const {
  // A reading is of magnitudes, so it is taken in kelvin.
  const auto highest = [&](Sum rise) -> double {
    rise.constant = base_ - absolute_zero;
    return slabs_.measure(rise).largest + absolute_zero;
  };
  const double peak = highest({{{Array::peak}}});
  if (method_.outputs.peak || !method_.substeps) return peak;
  const double mean_rate = slabs_.measure(whole_dose).largest / (problem_.protocol.duration() / 60);
  return std::max({peak, highest(whole_rise), dose_reference + std::log2(mean_rate)});
}

double Solver::lesion_size() const {
  slabs_.assign(Array::scratch, whole_dose, Assign::Form::lesion);
  auto size = static_cast<double>(slabs_.measure({{{Array::scratch}}}).nonzero);
  const Grid& grid = problem_.grid;
  for (int axis = 0; axis < std::min(problem_.bounded_axes, grid.dimensions()); ++axis)
    size *= grid.axes.at(axis).spacing;
  return size;
}

}  // namespace sonotile::core::heat

#include "solver/simulation.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "solver/layout.hpp"
#include "solver/medium.hpp"
#include "solver/tables.hpp"

namespace sonotile {
namespace {

void scatter(std::span<const float> values, const std::vector<Index>& places, float* whole) {
  for (std::size_t i = 0; i < values.size(); ++i) whole[places[i]] = values[i];
}

/// Every kind of stage occurs before the loop or in one of these steps.
std::vector<Stage> example_stages(const Problem& problem, const Recording& recording) {
  std::vector<Stage> examples = preparation_stages(problem);
  for (const Index step : {Index{0}, std::min<Index>(1, problem.steps - 1), problem.steps - 1}) {
    const std::vector<Stage> stages = step_stages(problem, recording, step);
    examples.insert(examples.end(), stages.begin(), stages.end());
  }
  return examples;
}

}  // namespace

Simulation::Simulation(const Problem& problem, const Recording& recording, ProblemData& data,
                       std::unique_ptr<Backend> backend, ThreadPool& pool)
    : problem_(problem),
      recording_(recording),
      data_(data),
      steps_per_batch_(steps_per_batch(problem, recording, backend->preferences())) {
  slabs_.emplace_back(problem, recording, Range{0, plane_count(problem.grid)}, steps_per_batch_,
                      std::move(backend));
  for (Slab& slab : slabs_) slab.load(data, pool);
}

void Simulation::prepare() {
  const std::vector<Stage> examples = example_stages(problem_, recording_);
  const Batch batch{{0, 1}};
  for (Slab& slab : slabs_) {
    const Index columns = rows_per_plane(problem_.grid) * slab.traits().pitch;
    PencilView pencils = upload_pencil_tables(slab.backend(), problem_, slab.traits().pitch,
                                              {0, columns}, slab.planes().size());
    for (int field = 0; field < work_field_count; ++field) {
      std::vector<Bin*> planes;
      for (Index z = 0; z < pencils.length; ++z)
        planes.push_back(slab.view().work[field] + z * columns);
      pencils.planes[field] = slab.backend().copy_of(planes);
    }
    slab.backend().bind(slab.traits(), slab.view(), pencils, examples);
    for (const Source& source : problem_.sources) {
      slab.set_signal(batch, source, std::vector<float>(source.columns(), 1));
    }
    slab.send_signals(batch);
  }
  run(preparation_stages(problem_), batch, 0);
  for (const Slab& slab : slabs_) slab.backend().finish();
}

void Simulation::advance(Range steps, ResultSink& sink, const Observer& observe) {
  const auto batch_from = [&](Index step, int slot) {
    return Batch{{step, std::min(steps.end, step + steps_per_batch_)}, slot};
  };
  Batch batch = batch_from(steps.begin, 0);
  queue(batch);
  while (batch.steps.size() > 0) {
    const Batch next = batch_from(batch.steps.end, 1 - batch.slot);
    if (next.steps.size() > 0) queue(next);
    collect(batch, sink);
    observe(batch.steps.end);
    batch = next;
  }
}

void Simulation::run(const std::vector<Stage>& stages, const Batch& batch, Index step) {
  for (const Stage& stage : stages) {
    for (const Slab& slab : slabs_) slab.backend().run(stage, slab.frame(batch, step));
  }
}

void Simulation::queue(const Batch& batch) {
  for (const Source& source : problem_.sources) {
    const Range driven{batch.steps.begin, std::min(batch.steps.end, source.steps)};
    if (driven.size() <= 0) continue;
    buffer_.resize(driven.size() * source.columns());
    data_.read_signal(source.kind, driven, buffer_);
    for (Slab& slab : slabs_) slab.set_signal(batch, source, buffer_);
  }
  for (Slab& slab : slabs_) slab.send_signals(batch);
  for (Index step = batch.steps.begin; step < batch.steps.end; ++step) {
    run(step_stages(problem_, recording_, step), batch, step);
  }
  for (Slab& slab : slabs_) slab.fetch_samples(batch);
}

void Simulation::collect(const Batch& batch, ResultSink& sink) {
  Index bad_step = batch.steps.end;
  for (Slab& slab : slabs_) bad_step = std::min(bad_step, slab.wait(batch).value_or(bad_step));
  if (bad_step < batch.steps.end) {
    throw Error("the pressure is no longer finite at step {} of {}; dt is probably too large",
                bad_step + 1, problem_.steps);
  }

  const Index first = recording_.first_step;
  const Range sampled{std::max(batch.steps.begin, first), batch.steps.end};
  if (sampled.size() <= 0) return;
  const Index sensors = problem_.sensors.size();
  for (const Result result : series_results(problem_.grid, recording_)) {
    buffer_.resize(sampled.size() * sensors);
    for (const Slab& slab : slabs_) {
      for (Index step = sampled.begin; step < sampled.end; ++step) {
        scatter(slab.samples(batch, step, result), slab.sensor_numbers(),
                buffer_.data() + (step - sampled.begin) * sensors);
      }
    }
    sink.write_series(result, {sampled.begin - first, sampled.end - first}, buffer_);
  }
}

void Simulation::conclude(ResultSink& sink) const {
  std::vector<float> values;
  for (const Result result : summary_results(problem_.grid, recording_)) {
    values.resize(problem_.sensors.size());
    for (const Slab& slab : slabs_)
      scatter(slab.summary(result), slab.sensor_numbers(), values.data());
    sink.write_summary(result, values);
  }
  const Index piece = rows_per_piece(problem_.grid);
  for (const Result result : field_results(problem_.grid, recording_)) {
    for (const Slab& slab : slabs_) {
      for (Index row = slab.rows().begin; row < slab.rows().end; row += piece) {
        const Range rows{row, std::min(slab.rows().end, row + piece)};
        values.resize(rows.size() * problem_.grid.axes[0].points);
        slab.read_field(result, rows, values);
        sink.write_field(result, rows, values);
      }
    }
  }
}

}  // namespace sonotile

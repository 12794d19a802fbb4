#include "models/acoustic/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/acoustic/constants.hpp"
#include "models/acoustic/kernel_table.hpp"
#include "models/acoustic/settling.hpp"

namespace sonotile::core::acoustic {
namespace {

/// A job of a pencil stage, and how its line goes on beyond an axisymmetric grid.
struct ContinuedJob {
  LineJob job;
  Continuation continuation = Continuation::periodic;
};

/// The steps before its own that a mean needs.
constexpr Index remembered_steps = 3;

/// Whether it asks for the quantity as it is stored.
bool records_at_sensors(const Measures& measures) {
  return measures.any_of({Measure::raw, Measure::rms, Measure::max, Measure::min});
}

/// With one signal, a corrected source is the same field in every step but for a factor.
bool is_prepared_once(const Source& source) {
  return source.mode == SourceMode::corrected && !source.signal_per_point;
}

class Schedule {
 public:
  explicit Schedule(const Problem& problem)
      : problem_(problem), pencil_axis_(problem.grid.dimensions() - 1) {}

  std::vector<Stage> take() { return std::move(stages_); }

  /// Does what a source needs before its values can be injected.
  void prepare_source(const Source& source) {
    if (source.weights) stages_.emplace_back(PointStage{{kernels.spread, {source.kind}}});
    if (source.mode == SourceMode::corrected) correct_source(source.kind);
  }

  void correct_source(SourceKind kind) {
    const RowJob job{.subject = Subject::source, .index = ordinal(kind), .field = scratch_field};
    const ColumnJobs scratch = column_jobs({{scratch_field}});
    plane({}, {kernels.analyse, job}, scratch);
    pencil({{{.field = scratch_field, .filter = Filter::source_correction, .scale = normalised(1)},
             continued(kind == SourceKind::velocity_y)}});
    plane(scratch, {kernels.synthesise, job}, {});
  }

  /// An initial pressure erases all else that step 0 would do, so only this is left of it.
  void start_from_pressure(RowJob job) {
    const ColumnJobs pressure = column_jobs({{pressure_spectrum}});
    plane({}, {kernels.analyse, {.subject = Subject::initial_pressure}}, pressure);
    job.damped = false;
    advance_velocity(job, -0.5);
    job.subject = Subject::adopted_pressure;
    plane({}, {kernels.analyse, job}, pressure);
  }

  /// The x derivatives are applied on the rows, so work field a ends up as the spectrum of
  /// component a's derivative along a, but for the pencil's factor and the correction.
  void advance_velocity(const RowJob& job, double steps) {
    const LineJob gradient{.field = pressure_spectrum,
                           .factor = Factor::gradient,
                           .branch = pencil_axis_,
                           .filter = Filter::derivative_correction,
                           .scale = normalised(steps)};
    stages_.emplace_back(PencilStage(kernels.branching_pencils, {1, {gradient}}, continued(false)));
    plane(column_jobs({{.field = 0, .factor = Factor::gradient, .branch = 1}, {2}}),
          {kernels.velocity, job}, column_jobs({{0}, {1, Factor::divergence}, {2}}));
  }

  void advance_pressure(const RowJob& job) {
    ColumnJobs components;
    std::vector<ContinuedJob> divergence;
    for (int axis = 0; axis <= pencil_axis_; ++axis) {
      components.jobs[components.count++] = {axis};
      divergence.push_back({{.field = axis,
                             .factor = axis == pencil_axis_ ? Factor::divergence : Factor::none,
                             .filter = Filter::derivative_correction,
                             .scale = normalised(1)},
                            continued(axis == 1)});
    }
    if (problem_.grid.axisymmetric()) {
      divergence.push_back({{.field = spreading_field,
                             .factor = Factor::unstagger,
                             .filter = Filter::derivative_correction,
                             .scale = normalised(1)},
                            Continuation::staggered_even});
    }
    hand_on(only(pencil_axis_ + 1) - 1);
    pencil(divergence);

    const ColumnJobs pressure = column_jobs({{pressure_spectrum}});
    if (effective_absorption(problem_.medium) != Absorption::power_law) {
      plane(components, {kernels.density, job}, pressure);
      hand_on(only(pressure_spectrum));
      return;
    }
    const ColumnJobs absorbed = column_jobs({{0}, {1}});
    plane(components, {kernels.density, job}, absorbed);
    hand_on(only(0) | only(1));
    const float y = problem_.medium.alpha_power;
    LineJob loss = wavenumber_power(0, y - 2);
    if (problem_.medium.alpha_mode == AlphaMode::no_absorption) loss.scale = 0;
    pencil({{loss}, {wavenumber_power(1, y - 1)}});
    plane(absorbed, {kernels.pressure, job}, pressure);
    hand_on(only(pressure_spectrum));
  }

  void sample(const SampleJob& job) { stages_.emplace_back(PointStage{{kernels.sample, job}}); }

  /// k-Wave's series of a radial velocity wraps round from the outer edge. A mean must not.
  void sample_unstaggered(const SampleJob& job) {
    const int axis = job.unstaggered_axis;
    const Continuation proper = continued(axis == 1);
    if (axis != 1 || proper == Continuation::periodic) {
      unstagger(axis, Continuation::periodic);
      sample(job);
      return;
    }
    if (job.records) {
      unstagger(axis, Continuation::periodic);
      sample({.unstaggered_axis = axis});
    }
    if (job.averages) {
      unstagger(axis, proper);
      sample({axis, false, true, job.mirrors_start});
    }
  }

 private:
  /// Transforms along x, since all spectra start there, and along the component's own axis.
  void unstagger(int axis, Continuation continuation) {
    const bool along_y = axis == 1 && axis != pencil_axis_;
    RowJob job{.index = axis,
               .field = scratch_field,
               .factor = axis == 0 ? Factor::unstagger : Factor::none};
    plane({}, {kernels.analyse, job},
          along_y ? column_jobs({{scratch_field, Factor::unstagger}}) : ColumnJobs{});
    if (axis == pencil_axis_) pencil({{{scratch_field, Factor::unstagger}, continuation}});
    job.factor = Factor::none;
    job.scale = static_cast<float>(1 / points(0) / (along_y ? points(1) : 1));
    plane(along_y ? column_jobs({{scratch_field}}) : ColumnJobs{}, {kernels.synthesise, job}, {});
  }

  [[nodiscard]] double points(int axis) const {
    return static_cast<double>(problem_.grid.axes.at(axis).points);
  }

  /// For the lines of a pencil stage, which hold the velocity along y or else something other.
  [[nodiscard]] Continuation continued(bool velocity_y) const {
    if (!problem_.grid.axisymmetric()) return Continuation::periodic;
    return velocity_y ? Continuation::staggered_odd : Continuation::even;
  }

  /// Includes the factor that the transforms within a plane leave out.
  [[nodiscard]] float normalised(double scale) const {
    return static_cast<float>(scale / points(0) / (pencil_axis_ == 2 ? points(1) : 1));
  }

  [[nodiscard]] LineJob wavenumber_power(int field, float exponent) const {
    return {.field = field,
            .filter = Filter::power,
            .exponent = exponent,
            .scale = normalised(std::pow(angle_per_wavenumber(problem_), -exponent))};
  }

  /// A stage continues all its lines in one way, so on an axisymmetric grid each job has its own.
  void pencil(const std::vector<ContinuedJob>& jobs) {
    LineJobs lines;
    for (const ContinuedJob& job : jobs) {
      lines.jobs[lines.count++] = job.job;
      if (!problem_.grid.axisymmetric() && &job != &jobs.back()) continue;
      stages_.emplace_back(
          PencilStage(kernels.pencils, std::exchange(lines, {}), job.continuation));
    }
  }

  void plane(const ColumnJobs& before, const Call& rows, const ColumnJobs& after) {
    const bool has_y = pencil_axis_ == 2;
    stages_.emplace_back(
        PlaneStage{has_y ? before : ColumnJobs{}, rows, has_y ? after : ColumnJobs{}});
  }

  /// For the stage that has just been added.
  void hand_on(FieldSet fields) { std::get<PlaneStage>(stages_.back()).hands_on = fields; }

  const Problem& problem_;
  int pencil_axis_;
  std::vector<Stage> stages_;
};

void drive_sources(const Problem& problem, Index step, Schedule& schedule, RowJob& job) {
  for (const Source& source : problem.sources) {
    if (step >= source.steps) continue;
    job.driving[ordinal(source.kind)] = true;
    if (!is_prepared_once(source)) schedule.prepare_source(source);
  }
}

}  // namespace

std::vector<Stage> preparation_stages(const Problem& problem) {
  Schedule schedule(problem);
  for (const Source& source : problem.sources) {
    if (is_prepared_once(source)) schedule.prepare_source(source);
  }
  return schedule.take();
}

Index first_step_of_steady_sums(const Problem& problem, const Recording& recording) {
  const Index first = recording.first_steady_step - (recording.has_means() ? remembered_steps : 0);
  const auto windows = settling_windows(problem, recording);
  return windows ? std::min(first, windows->early.begin) : first;
}

bool keeps_loss(const Problem& problem, const Recording& recording) {
  return recording.averages_loss() && effective_absorption(problem.medium) != Absorption::none;
}

std::vector<Stage> free_step_stages(const Problem& problem) {
  Schedule schedule(problem);
  schedule.advance_velocity({}, 1);
  schedule.advance_pressure({});
  return schedule.take();
}

std::vector<Stage> step_stages(const Problem& problem, const Recording& recording, Index step) {
  RowJob job{.sampled = step >= recording.first_step,
             .fits_tones = step >= recording.first_steady_step};
  const bool averages =
      recording.has_means() && step >= recording.first_steady_step - remembered_steps;
  const bool fits_tones = job.fits_tones && recording.pressure.has(Measure::amplitude);
  if (averages || fits_tones || (job.sampled && records_at_sensors(recording.pressure)))
    job.kept_pressure = KeptRows::sensors;
  if (step == problem.steps - 1 && recording.pressure.has(Measure::final)) {
    job.kept_pressure = KeptRows::all;
  }

  Schedule schedule(problem);
  const bool starts_from_pressure = step == 0 && problem.initial_pressure;
  if (starts_from_pressure) {
    schedule.start_from_pressure(job);
  } else {
    drive_sources(problem, step, schedule, job);
    schedule.advance_velocity(job, 1);
    schedule.advance_pressure(job);
  }

  SampleJob sample{.records = job.sampled && (records_at_sensors(recording.pressure) ||
                                              records_at_sensors(recording.velocity)),
                   .averages = averages,
                   .mirrors_start = problem.initial_pressure && step == remembered_steps - 1,
                   .fits_tones = fits_tones,
                   .has_loss = keeps_loss(problem, recording) && !starts_from_pressure};
  if (sample.records || averages || fits_tones) schedule.sample(sample);
  if (const auto windows = settling_windows(problem, recording);
      windows && step >= windows->early.begin) {
    schedule.sample({.of_witnesses = true});
  }
  sample.records = job.sampled && recording.velocity.has(Measure::non_staggered_raw);
  sample.averages = averages && recording.averages_flux();
  for (int axis = 0; axis < problem.grid.dimensions() && (sample.records || sample.averages);
       ++axis) {
    sample.unstaggered_axis = axis;
    schedule.sample_unstaggered(sample);
  }
  return schedule.take();
}

std::vector<Stage> example_stages(const Problem& problem, const Recording& recording) {
  // A kind occurs before the loop, in one of these steps, or in the watch for blow-ups.
  std::vector<Stage> examples = preparation_stages(problem);
  for (const Index step : {Index{0}, std::min<Index>(1, problem.steps - 1), problem.steps - 1}) {
    const std::vector<Stage> stages = step_stages(problem, recording, step);
    examples.insert(examples.end(), stages.begin(), stages.end());
  }
  std::ranges::copy(free_step_stages(problem), std::back_inserter(examples));
  examples.emplace_back(PointStage{{kernels.energy, {}}});
  return examples;
}

}  // namespace sonotile::core::acoustic

#include "app/check.hpp"

#include <algorithm>
#include <climits>

#include "api/wave_run.hpp"
#include "app/destinations.hpp"
#include "app/host_need.hpp"
#include "app/steady_input.hpp"
#include "base/fft/plan.hpp"
#include "cli/run_request.hpp"
#include "cpu/cpu_backend.hpp"
#include "gpu/gpu_backend.hpp"
#include "hardware/gpu_choice.hpp"
#include "hardware/split_choice.hpp"
#include "hardware/threads.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "io/output_layout.hpp"
#include "models/acoustic/sample_weights.hpp"
#include "models/acoustic/schedule.hpp"
#include "models/common/bulk.hpp"
#include "models/common/resolution.hpp"
#include "models/common/source_spectrum.hpp"
#include "models/elastic/advice.hpp"
#include "models/elastic/stability.hpp"

namespace sonotile::core {
namespace {

/// As many GPUs as the options name, or else as a run would take that had plenty of them, each with
/// the room that --max_gpu_memory allows.
int count_gpus(const Options& options, const GpuDemand& demand) {
  constexpr int plenty = 4096;
  if (!options.gpus.empty())
    return std::min(static_cast<int>(options.gpus.size()), demand.most_gpus());
  if (options.gpu || !options.max_gpu_memory) return 1;
  return static_cast<int>(choose_gpus(demand, std::vector(plenty, *options.max_gpu_memory)).size());
}

std::vector<Index> faster_grid(const Grid& grid) {
  std::vector<Index> sizes = grid.sizes();
  std::ranges::transform(sizes, sizes.begin(), fft::fast_size);
  return sizes == grid.sizes() ? std::vector<Index>() : sizes;
}

/// As Stepper::predict does, but with given rates. Slabs that share a GPU have no prediction.
void predict(const Options& options, Findings& found) {
  const Decomposition& split = found.needs.split;
  if (split.slabs != found.needs.gpus) return;
  Rates rates{.node_slabs = split.slabs / options.nodes};
  if (const auto& given = options.rates)
    rates = {(*given)[0], (*given)[1], (*given)[2], rates.node_slabs};
  const Grid& grid = found.problem.grid;
  const int groups = chosen_groups(grid, split, early_sending_of(options));
  const StepLoad load = load_of(acoustic::free_step_stages(found.problem));
  found.prediction = {predict_step(grid, split, groups, load, rates),
                      predict_step(grid, {}, 1, load, rates), rates};
  if (const auto advice = advice_on_split(grid, split, groups, load, rates))
    found.warnings.push_back(*advice);
}

/// Makes the medium's bound on dt as close as it can be had.
acoustic::Stability elastic_stability(const Problem& problem, MediumExtremes& medium,
                                      ProblemData& data) {
  medium.stable_dt = std::max(medium.stable_dt, elastic::stable_step(problem, data, HUGE_VAL));
  acoustic::Stability found{.stable = problem.dt <= medium.stable_dt,
                            .largest_dt = medium.stable_dt};
  for (const Axis& axis : std::span(problem.grid.axes).first(problem.grid.dimensions()))
    found.cfl = std::max<double>(found.cfl, medium.speed.highest * problem.dt / axis.spacing);
  return found;
}

}  // namespace

Needs needs_of(const Options& options, const Grid& grid, const SlabFootprint& slab,
               const std::function<Footprint(const ProcessRole&)>& on_host, double output_bytes) {
  const GpuDemand demand = gpu_demand(options, grid, slab);
  const int gpus = count_gpus(options, demand);
  const int own_slabs = options.slabs.value_or(gpus);
  const auto slabs = static_cast<int>(std::min<Index>(Index{own_slabs} * options.nodes, INT_MAX));
  const Decomposition split = checked_shape_for(options, grid, slabs, own_slabs);
  if (options.max_gpu_memory) {
    check_gpu_capacity(demand.footprint, slabs, ceil_div(own_slabs, gpus), *options.max_gpu_memory,
                       demand.most_slabs, "a GPU");
  }
  const auto host = [&](int count, const Preferences& preferences, int cpu_threads) {
    return on_host(
        {shape_for(options, grid, count * options.nodes, count), count, preferences, cpu_threads});
  };
  Needs needs{gpus * options.nodes,
              split,
              slab(split, gpu::preferences, options.nodes > 1).times(ceil_div(own_slabs, gpus)),
              host(options.slabs.value_or(1), cpu::preferences("auto"), thread_count(options, 1)),
              host(own_slabs, gpu::preferences, 0),
              output_bytes,
              faster_grid(grid)};
  if (!checked_outputs(options).empty())
    require_room_for_output(options.output, output_bytes, options.deflate_level);
  return needs;
}

Findings check(const Options& options) {
  InputFile input(options.input);
  Findings found{.input = options.input, .problem = input.problem()};
  const Problem& problem = found.problem;
  drop_absent_terms(found.problem, input, ferry::Communicator::self());
  found.recording = apply_options(options, found.problem);
  std::optional<SteadyInput> steady;
  if (options.steady) {
    steady.emplace(options, problem, found.recording, input);
    found.recording.harmonics = options.harmonics;
  } else {
    (void)acoustic::SampleWeights(problem, found.recording);
    found.problem.medium.staggered_by_means = acoustic::staggers_by_means(problem, input);
  }
  const SlabFootprint slab =
      steady ? steady->footprint : WaveRun::footprint(problem, found.recording);
  found.needs = needs_of(
      options, problem.grid, slab,
      [&](const ProcessRole& role) {
        return host_need_of(options, problem, found.recording, input.buffers(), role, slab).total();
      },
      result_bytes(output_layout(problem, found.recording)));

  // The input checks whatever it gives out.
  read_bulk(problem, input, 0, 1, [](const BulkPiece& /*piece*/) {});
  found.medium = problem.elastic ? elastic::survey(problem, input, ferry::Communicator::self())
                                 : MediumExtremes{input.extremes(InputField::sound_speed),
                                                  input.extremes(InputField::absorption)};
  found.resolved_frequency = highest_frequency(problem.grid, found.medium.least_speed());
  if (steady) {
    steady::require_resolved_everywhere(problem, input, steady->scheme);
    review_steady_loss(problem, found.medium, input, steady->drive.frequency);
    found.frequency = steady->drive.frequency;
    found.source_frequencies.assign(problem.sources.size(), found.frequency);
    found.steady_steps = steady->scheme.steps_per_period;
    found.stability.stable = true;
    return found;
  }
  found.warnings = WaveRun::review(problem, found.recording, found.medium, input);
  // The model of a step's time is fitted to a fluid's stages.
  if (!problem.elastic) predict(options, found);
  found.stability = problem.elastic ? elastic_stability(problem, found.medium, input)
                                    : acoustic::stability_of(problem, found.medium, input);
  for (const Source& source : problem.sources) {
    found.source_frequencies.push_back(dominant_frequency(problem, source, input));
    found.frequency = std::max(found.frequency, found.source_frequencies.back());
  }
  found.frequency = options.frequency.value_or(found.frequency);
  if (found.stability.warning) found.warnings.push_back(*found.stability.warning);
  return found;
}

}  // namespace sonotile::core

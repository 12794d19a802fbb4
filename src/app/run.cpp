#include "app/run.hpp"

#include <chrono>
#include <utility>

#include "app/hardware.hpp"
#include "app/summary.hpp"
#include "cli/progress.hpp"
#include "cli/run_request.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "model/text.hpp"
#include "solver/simulation.hpp"

namespace sonotile {
namespace {

class Stopwatch {
 public:
  /// Seconds since the last lap.
  double lap() {
    const Clock::time_point last = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - last).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

}  // namespace

void run(const Options& options, Console& console) {
  Stopwatch stopwatch;
  InputFile input(options.input);
  Problem problem = input.problem();
  const Recording recording = apply_options(options, problem);
  console.log(
      formatted("{}: {}; {}", options.input, describe_grid(problem), describe_physics(problem)));

  ThreadPool pool(thread_count(options));
  const Hardware hardware(options);
  console.log("Running on " + hardware.description(pool.threads()));
  OutputFile output(options.output, problem, recording, options.deflate_level);
  Simulation simulation(problem, recording, input, hardware.make_backend(pool), pool);
  PhaseTimes times{.data_loading = stopwatch.lap()};

  simulation.prepare();
  times.pre_processing = stopwatch.lap();
  {
    Progress progress(console, problem.steps, options.progress_percent);
    simulation.advance({0, problem.steps}, output, [&](Index steps) { progress.update(steps); });
  }
  times.simulation = stopwatch.lap();

  simulation.conclude(output);
  times.post_processing = stopwatch.lap();
  times.total =
      times.data_loading + times.pre_processing + times.simulation + times.post_processing;
  output.commit({.threads = pool.threads(), .times = times, .gpu_name = hardware.gpu_name()});
  console.log(
      formatted("Loading {:.2f} s, preparing {:.2f} s, stepping {:.2f} s, writing {:.2f} s",
                times.data_loading, times.pre_processing, times.simulation, times.post_processing),
      1);
  console.log(formatted("Wrote {} after {}, at {:.4g} ms a step", options.output,
                        describe_duration(times.total),
                        1e3 * times.simulation / static_cast<double>(problem.steps)));
}

}  // namespace sonotile

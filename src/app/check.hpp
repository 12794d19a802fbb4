#pragma once

#include <string>
#include <vector>

#include "app/host_need.hpp"
#include "cli/options.hpp"
#include "engine/step_model.hpp"
#include "models/acoustic/advice/survey.hpp"
#include "models/acoustic/footprint.hpp"

// `sonotile check`: whether a run's input, flags and output path are valid, and what it would need,
// without running.

namespace sonotile::core {

/// What a run of any model would take.
struct Needs {
  /// On all nodes.
  int gpus = 1;
  Decomposition split;
  Footprint gpu_memory;
  /// The host memory of one process that runs the whole grid on the CPU, and on those GPUs.
  Footprint host_memory_on_cpu;
  Footprint host_memory_with_gpus;
  double output_bytes = 0;
  /// Empty if every axis has a fast size already.
  std::vector<Index> faster_grid;
};

/// `grid` is the one that is simulated. Throws an Error if the run cannot fit where the options put
/// it, or its output on the disk.
[[nodiscard]] Needs needs_of(const Options& options, const Grid& grid, const SlabFootprint& slab,
                             const std::function<Footprint(const ProcessRole&)>& on_host,
                             double output_bytes);

struct HeatFindings {
  std::string input;
  heat::Problem problem;
  /// In words.
  std::string size;
  std::string physics;
  std::vector<std::string> results;
  double diffusion_reference = 0;
  double perfusion_reference = 0;
  /// Otherwise the run will try its steps on noise first.
  bool surely_stable = false;
  Needs needs;
  std::vector<std::string> warnings;
};

/// Of engine/step_model.hpp.
struct Prediction {
  double step_seconds;
  double on_one_gpu;
  Rates rates;
};

struct Findings {
  std::string input;
  Problem problem;
  Recording recording;
  MediumExtremes medium;
  acoustic::Stability stability;
  /// For each source, in Hz.
  std::vector<double> source_frequencies;
  /// --frequency, or else the highest of those. 0 if there is none.
  double frequency = 0;
  /// The highest that has two points to a wavelength everywhere.
  double resolved_frequency = 0;
  /// With --steady, which has no limit on dt: the steps that it takes for a period.
  std::optional<Index> steady_steps;
  std::optional<Prediction> prediction;
  Needs needs;
  std::vector<std::string> warnings;

  [[nodiscard]] double points_per_wavelength() const { return 2 * resolved_frequency / frequency; }
};

/// Reads the whole input, and throws an Error where a run would. It needs no GPU, and leaves
/// no file.
[[nodiscard]] Findings check(const Options& options);
[[nodiscard]] HeatFindings check_heat(const Options& options);

/// Lines for people.
[[nodiscard]] std::vector<std::string> describe_findings(const Findings& found);
[[nodiscard]] std::vector<std::string> describe_findings(const HeatFindings& found);
[[nodiscard]] std::string findings_as_json(const Findings& found);
[[nodiscard]] std::string findings_as_json(const HeatFindings& found);
[[nodiscard]] std::string refusal_as_json(const std::string& cause);

}  // namespace sonotile::core

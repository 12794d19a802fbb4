#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/variables.hpp"
#include "hardware/request.hpp"
#include "models/common/problem.hpp"
#include "models/common/recording.hpp"
#include "models/heat/problem.hpp"

namespace sonotile::core {

enum class Action : std::uint8_t { run, check, python_command, show_help, show_version };

struct Options : HardwareRequest {
  Options() {
    storage = "auto";
    owns_process = true;
  }

  Action action = Action::run;
  std::string input;
  std::string output;

  int progress_percent = 5;
  int deflate_level = 0;
  int verbosity = 0;

  // These reach the solver through apply_options.
  Index first_sampled_step = 1;
  std::optional<Index> benchmark_steps;
  Measures pressure;
  Measures velocity;
  bool copy_sensor_mask = false;
  /// In Hz.
  std::optional<double> frequency;
  int harmonics = 1;
  /// Empty unless the user has chosen one.
  std::optional<AlphaMode> alpha_mode;

  /// Whether the steady-state solver runs, in place of steps in time.
  bool steady = false;
  std::optional<double> tolerance;
  std::optional<Index> max_periods;

  /// Whether the command is `sonotile heat`, and the options that only it takes.
  bool heat = false;
  heat::Outputs heat_outputs;
  bool jumps = false;
  /// The first flag that was given which only heat takes, and the first which only waves take.
  std::string heat_flag;
  std::string wave_flag;

  bool xdmf = false;
  /// These three are for Action::check.
  bool json = false;
  int nodes = 1;
  std::optional<std::array<double, 3>> rates;

  /// Empty for a run without checkpoints, and so are the next three.
  std::string checkpoint_file;
  /// A leg stops after so many seconds, or steps.
  std::optional<int> checkpoint_interval;
  std::optional<Index> checkpoint_timesteps;
  /// The seconds between saves that do not stop it.
  std::optional<int> checkpoint_every;

  std::string mpi = "auto";
};

struct CommandLine {
  Options options;
  std::vector<std::string> warnings;
  /// The first reason to refuse the line. Even then `options.input` and `options.output` hold what
  /// could be made out, so that an older result can be cleared before this is reported.
  std::optional<std::string> error;
};

/// For a solver that has no local decomposition. It warns if the line asks for one.
void take_exact_slabs(CommandLine& line, std::string_view solver);

/// The reason to refuse a flag that the kind of run does not take, if one was given.
[[nodiscard]] std::optional<std::string> misplaced_flag(const Options& options, bool heats);

/// Gives a variable's value, or null, as std::getenv does.
using Environment = std::function<const char*(const char* name)>;

/// `arguments` leaves out the program's name. Not thread-safe, because getopt_long is not.
[[nodiscard]] CommandLine parse_command_line(
    std::span<const std::string> arguments, const Environment& environment,
    const std::vector<std::string>& names = variable_names());

}  // namespace sonotile::core

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/variables.hpp"
#include "model/problem.hpp"
#include "model/recording.hpp"

namespace sonotile::core {

enum class Action : std::uint8_t { run, check, plot, show_help, show_version };
enum class BackendChoice : std::uint8_t { automatic, gpu, cpu };
enum class CpuIsaChoice : std::uint8_t { automatic, generic, avx2, avx512 };

struct Options {
  Action action = Action::run;
  std::string input;
  std::string output;

  /// -t, or else OMP_NUM_THREADS. Empty means all processors; it may exceed their number.
  std::optional<int> threads;
  /// -g. With it, `backend` is gpu.
  std::optional<int> gpu;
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

  bool xdmf = false;
  /// For Action::check.
  bool json = false;

  /// Empty for a run without checkpoints, and so are the next three.
  std::string checkpoint_file;
  /// A leg stops after so many seconds, or steps.
  std::optional<int> checkpoint_interval;
  std::optional<Index> checkpoint_timesteps;
  /// The seconds between saves that do not stop it.
  std::optional<int> checkpoint_every;

  BackendChoice backend = BackendChoice::automatic;
  CpuIsaChoice cpu_isa = CpuIsaChoice::automatic;
  bool cache_kernels = true;
  /// Empty means the default folder.
  std::string kernel_cache;

  /// --gpus gives one of these two. With either, `backend` is gpu and `gpu` is empty.
  bool all_gpus = false;
  std::vector<int> gpus;
  /// In each process.
  std::optional<int> slabs;
  /// In bytes, on each GPU.
  std::optional<Index> max_gpu_memory;
  std::string transport = "auto";
  std::string storage = "auto";
  std::string mpi = "auto";
  bool local_decomposition = false;
  /// In planes. Only with `local_decomposition`.
  std::optional<int> overlap;
  bool separate_contexts = false;

  /// 0 for the exact decomposition.
  [[nodiscard]] int overlap_planes() const {
    return local_decomposition ? overlap.value_or(16) : 0;
  }
};

struct CommandLine {
  Options options;
  std::vector<std::string> warnings;
  /// The first reason to refuse the line. Even then `options.input` and `options.output` hold what
  /// could be made out, so that an older result can be cleared before this is reported.
  std::optional<std::string> error;
};

/// Gives a variable's value, or null, as std::getenv does.
using Environment = std::function<const char*(const char* name)>;

/// `arguments` leaves out the program's name. Not thread-safe, because getopt_long is not.
[[nodiscard]] CommandLine parse_command_line(
    std::span<const std::string> arguments, const Environment& environment,
    const std::vector<std::string>& names = variable_names());

}  // namespace sonotile::core

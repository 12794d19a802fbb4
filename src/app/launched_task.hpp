#pragma once

#include <optional>
#include <string>

// The tasks of one launch may be unable to join, as under an srun without PMI. Each then runs
// alone, and they must not all run the same job into one output. The output's lock keeps out those
// that start together. A task that starts after another has ended finds that one's name in the
// result.

namespace sonotile::core {

/// One of several processes that a launcher started together.
struct LaunchedTask {
  /// The attribute of an output that holds the name of the task that wrote it.
  static constexpr const char* attribute = "launched_as";

  /// No other launch has this name.
  std::string launch;
  int rank = 0;
  bool launcher_starts_mpi = false;

  /// Empty unless this process is such a task.
  [[nodiscard]] static std::optional<LaunchedTask> detect();

  /// As in "srun 7.0.0, task 2".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_fellow_of(const std::string& other_name) const;
  /// Why tasks that were given one output are not one run, and what to do.
  [[nodiscard]] std::string remedy() const;
};

}  // namespace sonotile::core

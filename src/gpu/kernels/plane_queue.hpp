#pragma once

// The order in which one kernel works through a whole plane stage. Planes go in groups, and a
// group passes through three phases of several tasks each. A phase follows the one before it so
// closely that the spectra stay in the L2 cache between them.
//
// Blocks draw tickets in order, and a task waits only for tasks with lower tickets. Those are held
// by blocks that are running, so the kernel ends however few blocks run at once.

namespace sonotile::core::gpu {

enum class PlanePhase : int { inverse, rows, forward, nothing, end };

/// Counters have a 32-byte sector each. The first counts the tickets.
inline constexpr int counter_spacing = 8;
constexpr unsigned counter_words(int groups) { return (1 + 2 * groups) * counter_spacing; }

struct PlaneTask {
  PlanePhase phase;
  int group;
  /// Within the group's phase.
  unsigned number;

  [[nodiscard]] constexpr bool is_awaited() const { return phase < PlanePhase::forward; }
  /// Of the finished tasks in this phase of the group, and in the phase before.
  [[nodiscard]] constexpr int own_counter() const {
    return (1 + 2 * group + static_cast<int>(phase)) * counter_spacing;
  }
  [[nodiscard]] constexpr int awaited_counter() const { return own_counter() - counter_spacing; }
};

struct PlaneQueue {
  int groups = 0;
  int group_planes = 1;
  /// The tasks for one field of a group.
  unsigned column_tiles = 1;
  /// In each phase of a group.
  unsigned inverse_tasks = 0;
  unsigned row_tasks = 0;
  unsigned forward_tasks = 0;
  /// The groups by which a phase is behind the first.
  int rows_lag = 0;
  int forward_lag = 0;

  [[nodiscard]] constexpr PlaneTask task(unsigned ticket) const {
    const unsigned round_tasks = inverse_tasks + row_tasks + forward_tasks;
    const auto round = static_cast<int>(ticket / round_tasks);
    if (round >= groups + forward_lag) return {PlanePhase::end, 0, 0};
    PlaneTask task{PlanePhase::inverse, round, ticket % round_tasks};
    if (task.number >= inverse_tasks + row_tasks) {
      task = {PlanePhase::forward, round - forward_lag, task.number - inverse_tasks - row_tasks};
    } else if (task.number >= inverse_tasks) {
      task = {PlanePhase::rows, round - rows_lag, task.number - inverse_tasks};
    }
    return task.group >= 0 && task.group < groups ? task : PlaneTask{PlanePhase::nothing, 0, 0};
  }

  [[nodiscard]] constexpr unsigned tasks_awaited_by(const PlaneTask& task) const {
    if (task.phase == PlanePhase::rows) return inverse_tasks;
    return task.phase == PlanePhase::forward ? row_tasks : 0;
  }
};

}  // namespace sonotile::core::gpu

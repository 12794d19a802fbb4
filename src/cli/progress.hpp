#pragma once

#include <chrono>
#include <string>

#include "cli/console.hpp"
#include "models/common/problem.hpp"

namespace sonotile::core {

/// As in "4.2 s", "3 min 07 s" or "26 h 05 min".
[[nodiscard]] std::string describe_duration(double seconds);

/// Shows how far a run is and how long is left: a bar on a terminal, and otherwise a line every
/// `percent_interval` percent. Make it when stepping starts; it erases its bar when it goes.
class Progress {
 public:
  Progress(Console& console, Index total_steps, int percent_interval, Index first_step = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Cheap enough for every step. Steps may be skipped.
  void update(Index steps_done);
  /// The same, at a given time since the start.
  void update(Index steps_done, double elapsed_seconds);

 private:
  [[nodiscard]] std::string describe(Index steps_done, double elapsed_seconds) const;

  Console& console_;
  Index total_steps_;
  Index percent_interval_;
  Index first_step_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Index intervals_reported_;
  double next_redraw_seconds_ = 0;
};

}  // namespace sonotile::core

#include "cli/progress.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace sonotile::core {
namespace {

constexpr Index bar_width = 16;
constexpr double redraw_seconds = 0.1;

}  // namespace

std::string describe_duration(double seconds) {
  if (seconds < 59.95) return formatted("{:.1f} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return formatted("{} min {:02} s", whole / 60, whole % 60);
  return formatted("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

Progress::Progress(Console& console, Index total_steps, int percent_interval, Index first_step)
    : console_(console),
      total_steps_(std::max<Index>(total_steps, 1)),
      percent_interval_(std::max(percent_interval, 1)),
      first_step_(first_step),
      intervals_reported_(100 * first_step / total_steps_ / percent_interval_) {}

Progress::~Progress() { console_.show_status(""); }

void Progress::update(Index steps_done) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  update(steps_done, elapsed.count());
}

void Progress::update(Index steps_done, double elapsed_seconds) {
  if (steps_done <= first_step_) return;
  steps_done = std::min(steps_done, total_steps_);
  if (console_.on_terminal()) {
    if (elapsed_seconds < next_redraw_seconds_) return;
    next_redraw_seconds_ = elapsed_seconds + redraw_seconds;
    const std::string filled(static_cast<std::size_t>(bar_width * steps_done / total_steps_), '#');
    console_.show_status(
        formatted("[{:.<{}}] {}", filled, bar_width, describe(steps_done, elapsed_seconds)));
    return;
  }
  const Index intervals = 100 * steps_done / total_steps_ / percent_interval_;
  if (intervals <= intervals_reported_) return;
  intervals_reported_ = intervals;
  console_.log(describe(steps_done, elapsed_seconds));
}

std::string Progress::describe(Index steps_done, double elapsed_seconds) const {
  const double seconds_left = elapsed_seconds * static_cast<double>(total_steps_ - steps_done) /
                              static_cast<double>(steps_done - first_step_);
  return formatted("{:3}%  step {} of {}, {} left", 100 * steps_done / total_steps_, steps_done,
                   total_steps_, describe_duration(seconds_left));
}

}  // namespace sonotile::core

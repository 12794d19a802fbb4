#pragma once

#include <deque>
#include <vector>

#include "base/fft/plan.hpp"
#include "cpu/kernels.hpp"

namespace sonotile::core::cpu {

/// The cheapest way for the CPU's rounds to transform a line.
[[nodiscard]] fft::Plan choose_plan(int length);

/// Owns what a LinePlan points to.
class PlannedLine {
 public:
  explicit PlannedLine(const fft::Plan& plan);
  PlannedLine(const PlannedLine&) = delete;
  PlannedLine& operator=(const PlannedLine&) = delete;

  [[nodiscard]] const LinePlan& view() const { return view_; }

 private:
  template <typename Turn>
  Round round_of(int radix, int step, bool first, const Turn& turn);

  LinePlan view_;
  std::vector<Round> scrambling_;
  std::vector<Round> unscrambling_;
  std::vector<Round> ordered_;
  std::deque<std::vector<int>> places_;
  std::deque<std::vector<Bin>> constants_;
};

/// Context::row_slots
[[nodiscard]] std::vector<MirroredSlots> mirrored_slots(const LinePlan& x, int pitch);

}  // namespace sonotile::core::cpu

#pragma once

#include <vector>

#include "cpu/kernels.hpp"
#include "fft/plan.hpp"

namespace sonotile::cpu {

/// The cheapest way for the CPU's rounds to transform a line.
[[nodiscard]] fft::Plan choose_plan(int length);

/// Owns what a LinePlan points to.
class PlannedLine {
 public:
  explicit PlannedLine(int length);
  PlannedLine(const PlannedLine&) = delete;
  PlannedLine& operator=(const PlannedLine&) = delete;

  [[nodiscard]] LinePlan view() const;

 private:
  fft::Plan plan_;
  std::vector<Bin> tables_;
  std::vector<std::vector<Bin>> roots_;
  std::vector<const Bin*> root_pointers_;
};

}  // namespace sonotile::cpu

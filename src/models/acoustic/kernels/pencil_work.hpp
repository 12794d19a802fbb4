#pragma once

#include "models/acoustic/kernels/multipliers.hpp"
#include "models/acoustic/kernels/view.hpp"

namespace sonotile::core::acoustic {

/// With `Branches`, every job has a branch, and otherwise none.
template <bool Branches>
struct FilterPencils : Work<PencilWork, LineJobs> {
  /// A smaller parameter makes a shorter launch.
  using View = SlabView;

  static constexpr int count(const LineJobs& lines) { return lines.count; }
  static constexpr FieldSet reads(const LineJobs& lines, int number) {
    return only(lines.jobs[number].field);
  }
  static constexpr FieldSet writes(const LineJobs& lines, int number) {
    return reads(lines, number) | only(lines.jobs[number].branch);
  }

  template <typename Lines>
  static SONOTILE_INLINE void run(Lines& lines, const LineJobs& jobs, int number) {
    const LineJob& job = jobs.jobs[number];
    typename Lines::Line line(lines, 0);
    lines.read(line, job.field);
    filter(lines, line, job);
    if constexpr (Branches) {
      typename Lines::Line branch(lines, 1);
      lines.multiply(branch, line, lines.factors()[job.factor]);
      lines.write(branch, job.branch);
    } else {
      lines.multiply(line, line, lines.factors()[job.factor]);
    }
    lines.write(line, job.field);
  }

 private:
  /// The wavenumbers are scaled so that their squares are theta^2.
  template <typename Lines, typename Line>
  static SONOTILE_INLINE void filter(const Lines& lines, Line& line, const LineJob& job) {
    const float scale = job.scale / static_cast<float>(lines.length());
    const int halvings = lines.traits.angle_halvings;
    const auto apply = [&](const auto& multiplier) {
      lines.filter(line, [&](auto theta2) { return multiplier(theta2) * scale; });
    };
    switch (job.filter) {
      case Filter::none:
        apply([](auto) { return 1.0F; });
        break;
      case Filter::derivative_correction:
        apply([&](auto theta2) { return kspace_corrections(theta2, halvings).derivative; });
        break;
      case Filter::source_correction:
        apply([&](auto theta2) { return kspace_corrections(theta2, halvings).source; });
        break;
      case Filter::power:
        apply([&](auto theta2) {
          return fractional_power<typename Lines::Math>(theta2, job.exponent);
        });
        break;
    }
  }
};

}  // namespace sonotile::core::acoustic

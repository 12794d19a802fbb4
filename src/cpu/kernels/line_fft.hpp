#pragma once

#include "cpu/kernels/rounds.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

/// Transforms `lanes` lines at once, one in each lane. Its own line holds them between rounds, and
/// the first and last rounds may read and write any others. Inverses are not normalised.
class LineTransform {
 public:
  /// The Bins of scratch that a plan takes.
  static Index scratch_bins(const LinePlan& plan) {
    return line_bins(plan) + (plan.span == plan.length ? 0 : plan.span);
  }

  LineTransform(const LinePlan& plan, Bins* scratch, Prefetcher& ahead)
      : plan_(plan), line_(scratch), ahead_(ahead) {}

  /// It has room for whole vectors of points, and for a slot after the last.
  [[nodiscard]] Bins* line() const { return line_; }
  /// Bin k of a spectrum that lies in the line.
  [[nodiscard]] SONOTILE_INLINE Bins& bin(int k) const { return line_[plan_.slots[k]]; }

  /// Between points, which may be the line's, and a spectrum in the line.
  void forward_from(Lines points) const {
    run(plan_.scrambling, points, Lines(line_), Lines(line_));
  }
  void inverse_to(Lines points) const {
    const Lines own = Lines(line_).swapped();
    run(plan_.unscrambling, own, own, points.swapped());
  }

  /// Of other lines than its own.
  void forward(Lines lines) const { run(plan_.ordered, lines, Lines(line_), lines); }
  void inverse(Lines lines) const { forward(lines.swapped()); }

 private:
  static Index line_bins(const LinePlan& plan) { return plan.length + lanes; }

  [[gnu::noinline]] void run(const Round* list, const Lines& in, const Lines& between,
                             const Lines& out) const {
    if (plan_.span == plan_.length) {
      rounds(list, in, between, out);
    } else {
      convolve(in, out);
    }
  }

  void rounds(const Round* list, const Lines& in, const Lines& between, const Lines& out) const {
    for (int r = 0; r < plan_.rounds; ++r) {
      run_round(list[r], r == 0 ? in : between, r + 1 == plan_.rounds ? out : between, ahead_);
    }
  }

  void convolve(const Lines& in, const Lines& out) const {
    Bins* padded = line_ + line_bins(plan_);
    const Lines lines(padded);
    const Lines swapped = lines.swapped();
    for (int i = 0; i < plan_.length; ++i) padded[i] = in.get(i) * plan_.chirp[i];
    for (int i = plan_.length; i < plan_.span; ++i) padded[i] = Bins{};
    rounds(plan_.scrambling, lines, lines, lines);
    for (int i = 0; i < plan_.span; ++i) padded[i] = padded[i] * plan_.kernel[i];
    rounds(plan_.unscrambling, swapped, swapped, swapped);
    for (int i = 0; i < plan_.length; ++i) out[i] = padded[i] * plan_.chirp[i];
  }

  const LinePlan& plan_;
  Bins* line_;
  Prefetcher& ahead_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

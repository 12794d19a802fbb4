#pragma once

#include "cpu/kernels/prefetcher.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

/// Strided lines. Transforming them with their parts swapped is the inverse transform.
class Strided {
 public:
  struct Point {
    Floats& re;
    Floats& im;

    SONOTILE_INLINE Point& operator=(const Bins& bins) {
      re = bins.re;
      im = bins.im;
      return *this;
    }
  };

  explicit Strided(Bins* first, Index stride = 1)
      : Strided(reinterpret_cast<char*>(first), sizeof(Floats), stride * Index{sizeof(Bins)}) {}

  SONOTILE_INLINE Point operator[](Index i) const {
    char* re = first_ + i * stride_;
    return {*reinterpret_cast<Floats*>(re), *reinterpret_cast<Floats*>(re + to_im_)};
  }
  [[nodiscard]] SONOTILE_INLINE Bins get(Index i) const { return {(*this)[i].re, (*this)[i].im}; }

  [[nodiscard]] SONOTILE_INLINE Strided swapped() const {
    return {first_ + to_im_, -to_im_, stride_};
  }

  /// The points of butterfly b.
  [[nodiscard]] SONOTILE_INLINE Strided of(const Places& places, int b) const {
    // Or else the compiler would work out every offset before the loop, and run out of registers.
    asm volatile("" ::: "memory");
    return {first_ + places.firsts[b] * stride_, to_im_, places.step * stride_};
  }

 private:
  Strided(char* first, Index to_im, Index stride) : first_(first), to_im_(to_im), stride_(stride) {}

  // In bytes.
  char* first_;
  Index to_im_;
  Index stride_;
};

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
  void forward_from(Strided points) const {
    run(plan_.scrambling, points, Strided(line_), Strided(line_));
  }
  void inverse_to(Strided points) const {
    const Strided own = Strided(line_).swapped();
    run(plan_.unscrambling, own, own, points.swapped());
  }

  /// Of other lines than its own.
  void forward(Strided lines) const { run(plan_.ordered, lines, Strided(line_), lines); }
  void inverse(Strided lines) const { forward(lines.swapped()); }

 private:
  static Index line_bins(const LinePlan& plan) { return plan.length + lanes; }

  void run(const Round* list, const Strided& in, const Strided& between, const Strided& out) const;
  void rounds(const Round* list, const Strided& in, const Strided& between,
              const Strided& out) const;
  void convolve(const Strided& in, const Strided& out) const;

  const LinePlan& plan_;
  Bins* line_;
  Prefetcher& ahead_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

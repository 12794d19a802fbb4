#include "cpu/kernels/line_fft.hpp"

#include "cpu/kernels/rounds.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

[[gnu::noinline]] void LineTransform::run(const Round* list, const Strided& in,
                                          const Strided& between, const Strided& out) const {
  if (plan_.span == plan_.length) {
    rounds(list, in, between, out);
  } else {
    convolve(in, out);
  }
}

inline void LineTransform::rounds(const Round* list, const Strided& in, const Strided& between,
                                  const Strided& out) const {
  for (int r = 0; r < plan_.rounds; ++r) {
    run_round(list[r], r == 0 ? in : between, r + 1 == plan_.rounds ? out : between, ahead_);
  }
}

inline void LineTransform::convolve(const Strided& in, const Strided& out) const {
  Bins* padded = line_ + line_bins(plan_);
  const Strided lines(padded);
  const Strided swapped = lines.swapped();
  for (int i = 0; i < plan_.length; ++i) padded[i] = in.get(i) * plan_.chirp[i];
  for (int i = plan_.length; i < plan_.span; ++i) padded[i] = Bins{};
  rounds(plan_.scrambling, lines, lines, lines);
  for (int i = 0; i < plan_.span; ++i) padded[i] = padded[i] * plan_.kernel[i];
  rounds(plan_.unscrambling, swapped, swapped, swapped);
  for (int i = 0; i < plan_.length; ++i) out[i] = padded[i] * plan_.chirp[i];
}

}  // namespace sonotile::core::cpu::SONOTILE_ISA

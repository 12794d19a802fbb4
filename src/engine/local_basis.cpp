#include "engine/local_basis.hpp"

#include <algorithm>
#include <cmath>

#include "base/fft/plan.hpp"

namespace sonotile::core {

std::vector<float> bell(int overlap) {
  // An error function, off centre. A derivative weighs a plane by the inverse square of its
  // distance, so the bell must be flat at the slab and may end in a step at the far side. The
  // constants gave the least error on smooth and sharp sources at overlaps of 4 to 16.
  const double root = std::sqrt(overlap);
  const double at_slab = 1.0 + 0.5 * root;
  const double per_plane = 1.3 / root;
  std::vector<float> rise(overlap);
  for (int i = 0; i < overlap; ++i) {
    rise[i] = static_cast<float>(std::erfc(per_plane * (overlap - 1 - i) - at_slab) / 2);
  }
  return rise;
}

Index local_length(Index own, int overlap) {
  const Index half = fft::fast_size(ceil_div<Index>(own, 2) + overlap);
  // A factor of 7 costs a GPU more than a line that is 3% longer.
  const Index next = fft::fast_size(half + 1);
  return 2 * (half % 7 == 0 && next % 7 != 0 && 100 * next <= 103 * half ? next : half);
}

std::vector<float> local_taper(Index own, int overlap, Index first) {
  const std::vector<float> rise = bell(overlap);
  std::vector<float> taper(own, 1);
  taper.insert(taper.end(), rise.rbegin(), rise.rend());
  taper.resize(local_length(own, overlap) - overlap);
  taper.insert(taper.end(), rise.begin(), rise.end());
  std::ranges::rotate(taper, taper.end() - first);
  return taper;
}

}  // namespace sonotile::core

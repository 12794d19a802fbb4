#include "models/heat/chebyshev_terms.hpp"

#include <utility>

namespace sonotile::core::heat {

ChebyshevTerms::ChebyshevTerms(const SlabSet& slabs, double lowest, Array spare)
    : slabs_(slabs), lowest_(lowest), before_(spare) {
  slabs_.copy(latest_, Array::rise);
}

void ChebyshevTerms::raise_degree(const std::function<void()>& apply) {
  if (!is_first_) slabs_.copy(Array::rise, latest_);
  slabs_.run(slabs_.scheme().analysis(Array::rise));
  apply();
  // The two weights must add up to exactly 1 or 2, or an eigenvalue of 1 would drift.
  const float times = is_first_ ? 1 : 2;
  const auto weight = static_cast<float>(2 * times / (1 - lowest_));
  slabs_.assign(before_, {{{Array::rise, weight},
                           {latest_, times - weight},
                           {is_first_ ? Array::none : before_, -1}}});
  std::swap(latest_, before_);
  is_first_ = false;
}

}  // namespace sonotile::core::heat

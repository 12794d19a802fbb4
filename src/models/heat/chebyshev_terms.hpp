#pragma once

#include "models/heat/slab_set.hpp"

namespace sonotile::core::heat {

/// Applies Chebyshev polynomials of a linear map to the array Array::rise, one degree at a time.
/// It also uses Array::dose and a spare array.
class ChebyshevTerms {
 public:
  /// The polynomials stay between -1 and 1 for eigenvalues from `lowest` to 1.
  ChebyshevTerms(const SlabSet& slabs, double lowest, Array spare);

  /// `apply` runs steps that are free of all forcing.
  void raise_degree(const std::function<void()>& apply);
  [[nodiscard]] Array latest() const { return latest_; }

 private:
  const SlabSet& slabs_;
  double lowest_;
  Array latest_ = Array::dose;
  Array before_;
  bool is_first_ = true;
};

}  // namespace sonotile::core::heat

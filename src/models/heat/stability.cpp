#include "models/heat/stability.hpp"

#include <cmath>

#include "base/error.hpp"
#include "models/heat/chebyshev_terms.hpp"

namespace sonotile::core::heat {
namespace {

bool amplifies_noise(const SlabSet& slabs, double dt, Index degrees,
                     const std::function<void()>& go_on) {
  constexpr float blown_up = 1000;
  const std::vector<Stage> stages = slabs.scheme().step(dt, {});
  slabs.assign(Array::rise, {}, Assign::Form::noise);
  ChebyshevTerms terms(slabs, -1, Array::peak);
  for (Index degree = 1; degree <= degrees; ++degree) {
    terms.raise_degree([&] { slabs.stepper().run(stages); });
    if (degree % 4 != 0 && degree < degrees) continue;
    if (slabs.measure({{{terms.latest()}}}, slabs.domain().grid()).largest > blown_up) return true;
    if (go_on) go_on();
  }
  return false;
}

}  // namespace

std::map<double, double> doubtful_steps(const Protocol& protocol, const Scheme& scheme,
                                        std::span<const Index> substeps) {
  std::map<double, double> counts;
  for (std::size_t i = 0; i < substeps.size(); ++i) {
    const auto cuts = static_cast<double>(substeps[i]);
    counts[protocol.segments()[i].dt / cuts] += cuts * static_cast<double>(protocol.totals()[i]);
  }
  std::erase_if(counts, [&](const auto& entry) { return scheme.largest_loss(entry.first) <= 2; });
  return counts;
}

/// A pattern that a step multiplies by -(1 + e) grows in a Chebyshev polynomial of degree n by
/// cosh(n sqrt(2 e)), while all that are stable stay bounded. So a degree of a few times the root
/// of the run's steps finds any pattern that the run could amplify by more than a few times.
Index trial_steps(const std::map<double, double>& doubtful) {
  double steps = 0;
  for (const auto& [dt, count] : doubtful) steps += count;
  return static_cast<Index>(std::max(64.0, 6 * std::sqrt(steps)));
}

std::optional<double> unstable_step(const Protocol& protocol, const SlabSet& slabs,
                                    std::span<const Index> substeps,
                                    const std::function<void()>& go_on) {
  const std::map<double, double> doubtful = doubtful_steps(protocol, slabs.scheme(), substeps);
  if (doubtful.empty()) return std::nullopt;
  // Every wavenumber loses more in a longer step, so the longest stands for all.
  const double longest = doubtful.rbegin()->first;
  if (slabs.scheme().bound_is_exact() ||
      amplifies_noise(slabs, longest, trial_steps(doubtful), go_on))
    return longest;
  return std::nullopt;
}

void refuse_unstable(const Scheme& scheme, double dt) {
  throw Divergence("a step of {:.4g} s is unstable, and would diverge; use shorter ones. Here {}",
                   dt, scheme.cause_of_limit(dt));
}

}  // namespace sonotile::core::heat

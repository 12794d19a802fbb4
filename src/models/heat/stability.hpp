#pragma once

#include "models/heat/slab_set.hpp"

namespace sonotile::core::heat {

/// The substeps that Scheme::largest_loss cannot show to be stable: how many of each length the run
/// makes.
[[nodiscard]] std::map<double, double> doubtful_steps(const Protocol& protocol,
                                                      const Scheme& scheme,
                                                      std::span<const Index> substeps);

/// How many steps it takes to try those on noise.
[[nodiscard]] Index trial_steps(const std::map<double, double>& doubtful);

/// Collective. The length of a substep under which some pattern would grow. Doubtful ones are tried
/// on noise, which spoils the arrays. `go_on` is called now and then, and may throw.
[[nodiscard]] std::optional<double> unstable_step(const Protocol& protocol, const SlabSet& slabs,
                                                  std::span<const Index> substeps,
                                                  const std::function<void()>& go_on = {});

/// Throws the Divergence of a run with such a step.
[[noreturn]] void refuse_unstable(const Scheme& scheme, double dt);

}  // namespace sonotile::core::heat

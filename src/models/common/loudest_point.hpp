#pragma once

#include <ferry/communicator.hpp>
#include <functional>

#include "engine/slab.hpp"

namespace sonotile::core {

/// Among one rank's slabs.
struct LoudestValue {
  double peak = 0;
  int slab = 0;
  /// In that slab's memory.
  const float* value = nullptr;
};

/// An unstable mode can dwarf the wave in a few cells while its energy is still a small part of
/// the whole. Such a mode changes sign at every step. So this follows the loudest point of all
/// ranks through further steps, for as long as it alternates and grows, and then all of them throw
/// a Divergence. A sound run usually takes one. `step` runs a step with no source, and so spoils
/// the state.
void follow_loudest_point(const ferry::Communicator& ranks, const Slabs& slabs,
                          const LoudestValue& loudest, const std::function<void()>& step);

}  // namespace sonotile::core

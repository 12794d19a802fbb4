#pragma once

#include "engine/footprint.hpp"
#include "models/heat/medium.hpp"

// Which arrays a run needs: pure functions of the problem.

namespace sonotile::core::heat {

/// What is asked of a run besides its problem.
struct Method {
  Outputs outputs;
  /// Whether long trains of pulses may be jumped over.
  bool jumps = false;
  /// Into how many each step is cut. Empty leaves that to run_accurately.
  std::optional<Index> substeps = 1;
};

/// Rounding can cost a plain sum 2^-24 of its value in each step, so longer runs carry their sums.
inline constexpr Index most_plain_sums = 1024;
inline constexpr Index steps_between_carries = 256;

/// Where a map lies once the k-space correction, which depends on the step, has been applied.
struct FilteredMap {
  /// The steps that it is used with. Each has a slot, if they are few. Otherwise the first slot
  /// holds the map itself, and the second is filtered again whenever the step changes.
  std::vector<double> steps;
  int first_slot = 0;

  [[nodiscard]] bool has_slot_for_each() const { return steps.size() <= 3; }
  [[nodiscard]] int slots() const {
    return has_slot_for_each() ? static_cast<int>(steps.size()) : 2;
  }
};

struct Layout {
  Layout(const Problem& problem, const Method& method);

  [[nodiscard]] bool has(Array array) const { return arrays.contains(array); }

  int work_fields = 0;
  std::set<Array> arrays;
  /// By name. A map of one value has none, unless its images change sign.
  std::map<std::string, FilteredMap> filtered;
  int slots = 0;
  bool jumps = false;
};

void list_arrays(const Layout& layout, View& view, ArrayList& list);

/// Of the largest slab. `by_messages` says that slabs cannot address each other's memory.
[[nodiscard]] Footprint footprint_of(const Problem& problem, const Domain& domain,
                                     const Method& method, const Decomposition& decomposition,
                                     const Preferences& preferences, bool by_messages);

}  // namespace sonotile::core::heat

#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "models/steady/slab_set.hpp"

namespace sonotile::core::steady {

/// When the iteration ends.
struct Goal {
  /// Of the largest error in the phasor, over its peak.
  double tolerance = 1e-3;
  /// Without it, the iteration goes on for as long as the error falls.
  std::optional<Index> max_periods;
  /// If given, the error and the peak are those at these positions, and not of the whole grid.
  std::vector<Index> positions;

  /// At a larger error, faster modes may still hide a resonance that is filling.
  [[nodiscard]] double largest_error() const { return std::min(tolerance, 1e-2); }
};

struct Outcome {
  Index periods = 0;
  /// Estimated.
  double error = 1;
  bool settled = false;
};

/// A medium that is loaded for one Scheme, and finds the steady states of any number of drives.
/// Every call is collective.
class Solver {
 public:
  /// Is called now and then. If it gives false, which it must on all ranks alike, solve() returns.
  using Observer = std::function<bool(const Outcome& so_far)>;

  /// `problem` and `pool` outlive it.
  Solver(const Problem& problem, ProblemData& data, Scheme scheme, Team team, ThreadPool& pool);

  /// Starts from rest. Throws a Divergence if the field overflows, and Unsettled if the error has
  /// stopped falling and the goal has no limit.
  Outcome solve(const Drive& drive, ProblemData& data, const Goal& goal, const Observer& observe);

  /// Whether it was loaded for this scheme.
  [[nodiscard]] bool serves(const Scheme& scheme) const;
  [[nodiscard]] const Scheme& scheme() const { return scheme_; }
  [[nodiscard]] const SlabSet& slabs() const { return *slabs_; }

  /// The pressure's phasor times `factor`, from the last solve().
  [[nodiscard]] Combination pressure(std::complex<double> factor = 1) const {
    return scheme_.phasor_after(steps_, factor);
  }
  /// Puts the real part of a quantity's phasor times `factor` in the slabs' term fields, as real
  /// rows. A velocity lies half a cell further along its axis, unless it is `unstaggered`.
  void make_part(Quantity quantity, std::complex<double> factor, bool unstaggered = false) const;

 private:
  void load(ProblemData& data);
  /// Nothing if the steps have turned out to be unstable.
  std::optional<Outcome> iterate(const Goal& goal, const Observer& observe);
  void start(const Drive& drive, ProblemData& data, const Goal& goal);
  void spread_forces() const;
  /// Adds the real parts of a velocity's sources times `factor` to the term field.
  void add_velocity_sources(int axis, std::complex<double> factor) const;
  void scatter_pressures(bool held, int field, std::complex<double> turn) const;
  void step(Index number) const;
  /// Also forms the witnesses' means over these steps. Gives false if the observer has.
  bool advance(Range steps, Outcome& so_far, const Observer& observe);

  const Problem& problem_;
  Scheme scheme_;
  Team team_;
  ThreadPool& pool_;
  std::optional<SlabSet> slabs_;
  Index steps_ = 0;
};

}  // namespace sonotile::core::steady

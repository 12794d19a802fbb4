#pragma once

#include <ferry/fabric.hpp>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "engine/decomposition.hpp"
#include "engine/slab.hpp"

namespace sonotile::core {

/// Runs pencil stages, which are all that joins the slabs. Everything here is collective.
class Coupling {
 public:
  Coupling(Slabs slabs, double wavenumber_scale)
      : slabs_(std::move(slabs)),
        work_fields_(slabs_.front().get().traits().work_fields),
        wavenumber_scale_(wavenumber_scale),
        views_(slabs_.size()) {}
  virtual ~Coupling() = default;

  /// The parts of a local slab's pencils, for Backend::bind.
  [[nodiscard]] const std::vector<PencilView>& views(std::size_t slab) const {
    return views_.at(slab);
  }

  virtual void run(const PencilStage& stage) = 0;

  /// The transports by which this rank's slabs reach other slabs. Not collective.
  [[nodiscard]] virtual std::set<ferry::Transport> transports() const { return {}; }

 protected:
  void run_part(PencilStage stage, int part) const {
    stage.part = part;
    for (const Slab& slab : slabs_) slab.backend().run(stage, {});
  }

  /// Counts what `wait` holds the slabs up for.
  void timed(const std::function<void()>& wait) const {
    for (const Slab& slab : slabs_) slab.backend().begin_waiting();
    wait();
    for (const Slab& slab : slabs_) slab.backend().end_waiting();
  }

  Slabs slabs_;
  int work_fields_;
  double wavenumber_scale_;
  std::vector<std::vector<PencilView>> views_;
};

/// Each slab's kernels work on its columns of every slab's planes, where they lie. `fabric` is
/// null if there is only one slab.
[[nodiscard]] std::unique_ptr<Coupling> couple_directly(const Grid& grid,
                                                        const Decomposition& decomposition,
                                                        const Slabs& slabs, double wavenumber_scale,
                                                        const ferry::Fabric* fabric);

/// The one slab of an axisymmetric grid, whose pencils are continued beyond its edges.
[[nodiscard]] std::unique_ptr<Coupling> couple_radially(const Grid& grid, const Slabs& slabs,
                                                        double wavenumber_scale);

/// Planes are copied to the slab that transforms them. It can run stages like `examples`.
[[nodiscard]] std::unique_ptr<Coupling> couple_by_exchange(
    const Grid& grid, const Decomposition& decomposition, const Slabs& slabs,
    double wavenumber_scale, const ferry::Fabric& fabric, std::span<const Stage> examples);

}  // namespace sonotile::core

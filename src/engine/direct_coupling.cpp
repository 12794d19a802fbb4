#include <ferry/window.hpp>
#include <numeric>
#include <optional>

#include "engine/exact_coupling.hpp"
#include "engine/tables.hpp"

namespace sonotile::core {
namespace {

class DirectCoupling final : public ExactCoupling {
 public:
  explicit DirectCoupling(const Joint& joint) : ExactCoupling(joint) {
    if (joint.fabric == nullptr) {
      describe(joint, 0);
      return;
    }
    share(*joint.fabric);
    joint.fabric->communicator().together([&] {
      for (std::size_t local = 0; local < slabs_.size(); ++local) describe(joint, local);
    });
  }

  using ExactCoupling::run;
  void run(const PencilStage& stage) override {
    deliver(joined(stage.reads));
    meet();
    run_part(stage, 0);
    meet();
  }

 private:
  void describe(const Joint& joint, std::size_t local) {
    const Slab& slab = slabs_[local];
    const Grid& grid = joint.grid;
    const int number = joint.number_of(local);
    const Range columns = columns_of(joint.decomposition, slab.plane_columns(), number);
    PencilView view = upload_line_tables(slab, grid, joint.wavenumber_scale, plane_count(grid));
    set_columns(view, slab, grid, joint.wavenumber_scale, columns);
    view.whole_grid = joint.fabric == nullptr;
    for (int field = 0; field < work_fields_; ++field) {
      std::vector<Bin*> planes;
      for (int owner = 0; owner < joint.decomposition.slabs; ++owner) {
        Bin* first = owner == number ? slab.view().work[field]
                                     : static_cast<Bin*>(windows_[field].pointer(number, owner));
        for (Index z = 0; z < planes_of(joint.decomposition, grid, owner).size(); ++z) {
          planes.push_back(first + z * slab.plane_stride() + columns.begin);
        }
      }
      view.planes[field] = slab.backend().copy_of(planes);
    }
    set_sources(view, local, columns);
    views_[local] = {view};
  }

  void share(const ferry::Fabric& fabric) {
    // A window has no fallback: it takes the fabric's routes or throws.
    for (const ferry::Transport route : fabric.transports()) transports_.insert(route);
    for (int field = 0; field < work_fields_; ++field) {
      std::vector<void*> buffers;
      for (const Slab& slab : slabs_) buffers.push_back(slab.view().work[field]);
      windows_.emplace_back(fabric, buffers);
    }
    std::vector<int> everyone(fabric.size());
    std::iota(everyone.begin(), everyone.end(), 0);
    std::vector<ferry::SignalPlan> plans;
    for (const Slab& slab : slabs_) plans.push_back({slab.backend().stream(), everyone});
    signal_.emplace(fabric, plans);
  }

  void meet() {
    if (signal_) timed([&signal = *signal_] { signal.barrier(); });
  }

  std::vector<ferry::Window> windows_;
  std::optional<ferry::Signal> signal_;
};

}  // namespace

std::unique_ptr<Coupling> couple_directly(const Joint& joint) {
  return std::make_unique<DirectCoupling>(joint);
}

}  // namespace sonotile::core

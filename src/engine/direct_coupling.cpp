#include <ferry/window.hpp>
#include <numeric>
#include <optional>

#include "engine/coupling.hpp"
#include "engine/layout.hpp"
#include "engine/tables.hpp"

namespace sonotile::core {
namespace {

class DirectCoupling final : public Coupling {
 public:
  DirectCoupling(const Grid& grid, const Decomposition& decomposition, const Slabs& slabs,
                 double wavenumber_scale, const ferry::Fabric* fabric)
      : Coupling(slabs, wavenumber_scale) {
    if (fabric != nullptr) share(*fabric);
    for (std::size_t local = 0; local < slabs.size(); ++local) {
      const Slab& slab = slabs[local];
      const int number = (fabric != nullptr ? fabric->first_local() : 0) + static_cast<int>(local);
      const Range columns = columns_of(decomposition, slab.plane_columns(), number);
      PencilView view =
          upload_line_tables(slab.backend(), grid, wavenumber_scale_, plane_count(grid));
      set_columns(view, slab.backend(), grid, wavenumber_scale_, slab.traits().pitch, columns);
      view.whole_grid = fabric == nullptr;
      for (int field = 0; field < work_fields_; ++field) {
        std::vector<Bin*> planes;
        for (int owner = 0; owner < decomposition.slabs; ++owner) {
          Bin* first = owner == number ? slab.view().work[field]
                                       : static_cast<Bin*>(windows_[field].pointer(number, owner));
          for (Index z = 0; z < planes_of(decomposition, grid, owner).size(); ++z) {
            planes.push_back(first + z * slab.plane_stride() + columns.begin);
          }
        }
        view.planes[field] = slab.backend().copy_of(planes);
      }
      views_[local] = {view};
    }
  }

  void run(const PencilStage& stage) override {
    meet();
    run_part(stage, 0);
    meet();
  }

  [[nodiscard]] std::set<ferry::Transport> transports() const override { return transports_; }

 private:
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

  std::set<ferry::Transport> transports_;
  std::vector<ferry::Window> windows_;
  std::optional<ferry::Signal> signal_;
};

}  // namespace

std::unique_ptr<Coupling> couple_directly(const Grid& grid, const Decomposition& decomposition,
                                          const Slabs& slabs, double wavenumber_scale,
                                          const ferry::Fabric* fabric) {
  return std::make_unique<DirectCoupling>(grid, decomposition, slabs, wavenumber_scale, fabric);
}

}  // namespace sonotile::core

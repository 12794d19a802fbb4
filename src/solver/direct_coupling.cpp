#include <ferry/window.hpp>
#include <numeric>
#include <optional>

#include "solver/coupling.hpp"
#include "solver/layout.hpp"
#include "solver/tables.hpp"

namespace sonotile::core {
namespace {

class DirectCoupling final : public Coupling {
 public:
  DirectCoupling(const Problem& problem, const Decomposition& decomposition, std::span<Slab> slabs,
                 const ferry::Fabric* fabric)
      : Coupling(slabs) {
    if (fabric != nullptr) share(*fabric);
    for (std::size_t local = 0; local < slabs.size(); ++local) {
      const Slab& slab = slabs[local];
      const int number = (fabric != nullptr ? fabric->first_local() : 0) + static_cast<int>(local);
      const Range columns = columns_of(decomposition, slab.plane_columns(), number);
      PencilView view = upload_line_tables(slab.backend(), problem, plane_count(problem.grid));
      set_columns(view, slab.backend(), problem, slab.traits().pitch, columns);
      view.whole_grid = fabric == nullptr;
      for (int field = 0; field < work_field_count; ++field) {
        std::vector<Bin*> planes;
        for (int owner = 0; owner < decomposition.slabs; ++owner) {
          Bin* first = owner == number ? slab.view().work[field]
                                       : static_cast<Bin*>(windows_[field].pointer(number, owner));
          for (Index z = 0; z < planes_of(decomposition, problem.grid, owner).size(); ++z) {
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
    for (int field = 0; field < work_field_count; ++field) {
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

std::unique_ptr<Coupling> couple_directly(const Problem& problem,
                                          const Decomposition& decomposition, std::span<Slab> slabs,
                                          const ferry::Fabric* fabric) {
  return std::make_unique<DirectCoupling>(problem, decomposition, slabs, fabric);
}

}  // namespace sonotile::core

#include <map>

#include "engine/exact_coupling.hpp"
#include "engine/tables.hpp"

namespace sonotile::core {
namespace {

/// The parts of Coupling::views. In the second, the results for most planes of other slabs stay in
/// the inbox.
constexpr int storing_all = 0;
constexpr int storing_first_groups = 1;

/// Pencils are too quick for the links to carry all their results meanwhile. So where planes are
/// sent early, pencils store only the first groups of them straight to their owners, and the others
/// travel back under the plane stage that follows.
class DirectCoupling final : public ExactCoupling {
 public:
  explicit DirectCoupling(const Joint& joint)
      : ExactCoupling(joint), direct_groups_(direct_groups(joint.groups)) {
    if (links_ == nullptr) {
      describe(joint, 0,
               [&](int field, int /*owner*/) { return slabs_[0].get().view().work[field]; });
      return;
    }
    std::vector<std::vector<std::vector<Bin*>>> shared(work_fields_);
    for (int field = 0; field < work_fields_; ++field) shared[field] = links_->share(field);
    links_->together([&] {
      for (std::size_t local = 0; local < slabs_.size(); ++local)
        describe(joint, local, [&](int field, int owner) { return shared[field][local][owner]; });
    });
    for (std::size_t i = 1; sends_early() && i < joint.examples.size(); ++i) {
      const auto* pencils = std::get_if<PencilStage>(&joint.examples[i - 1]);
      if (pencils != nullptr && hands_on(joint.examples[i]))
        plan_returns(joined(pencils->writes), joint.groups);
    }
  }

 protected:
  void run_pencils(const PencilStage& stage, bool in_groups_next) override {
    deliver(joined(stage.reads));
    meet();
    returning_ = sends_early() && in_groups_next ? &returns_.at(joined(stage.writes)) : nullptr;
    run_part(stage, returning_ != nullptr ? storing_first_groups : storing_all);
    if (returning_ != nullptr) {
      for (const auto& delivery : *returning_) delivery->start();
    }
    meet();
  }

  void await_group(int group) override {
    if (returning_ == nullptr || group < direct_groups_) return;
    const auto& delivery = returning_->at(group - direct_groups_);
    finish(*delivery);
    if (&delivery == &returning_->back()) returning_ = nullptr;
  }

 private:
  void plan_returns(FieldSet fields, int groups) {
    const auto [entry, is_new] = returns_.try_emplace(fields);
    for (int group = direct_groups_; is_new && group < groups; ++group) {
      entry->second.push_back(delivery_of([&](std::size_t local) {
        ferry::Plan plan = messages(local, fields, group);
        std::swap(plan.sends, plan.receives);
        return plan;
      }));
    }
  }

  void describe(const Joint& joint, std::size_t local,
                const std::function<Bin*(int field, int owner)>& work_of) {
    const Slab& slab = slabs_[local];
    const Grid& grid = joint.grid;
    const int number = joint.number_of(local);
    const Range columns = columns_of(joint.decomposition, slab.plane_columns(), number);
    const auto upload_planes = [&](int field, int part) {
      std::vector<Bin*> planes;
      for (int owner = 0; owner < joint.decomposition.slabs; ++owner) {
        const Block block = block_of(joint.decomposition, grid, owner);
        const Index stored = part == storing_all || owner == number
                                 ? block.planes.size()
                                 : even_groups(block, joint.groups)[direct_groups_].front().begin;
        for (Index z = 0; z < block.planes.size(); ++z) {
          planes.push_back(z < stored
                               ? work_of(field, owner) + z * slab.plane_stride() + columns.begin
                               : in_inbox(local, field, block.planes.begin + z));
        }
      }
      return slab.backend().copy_of(planes);
    };
    PencilView view = upload_line_tables(slab, grid, joint.wavenumber_scale, plane_count(grid));
    set_columns(view, slab, grid, joint.wavenumber_scale, columns);
    view.whole_grid = links_ == nullptr;
    for (int field = 0; field < work_fields_; ++field)
      view.planes[field] = upload_planes(field, storing_all);
    set_sources(view, local, columns);
    views_[local] = {view};
    if (!sends_early()) return;
    for (int field = 0; field < work_fields_; ++field)
      view.planes[field] = upload_planes(field, storing_first_groups);
    views_[local].push_back(view);
  }

  void meet() {
    if (links_ != nullptr) timed([&] { links_->barrier(); });
  }

  int direct_groups_;
  /// One for each group after the direct ones.
  std::map<FieldSet, Deliveries> returns_;
  /// Those that are under way.
  const Deliveries* returning_ = nullptr;
};

}  // namespace

std::unique_ptr<Coupling> couple_directly(const Joint& joint) {
  return std::make_unique<DirectCoupling>(joint);
}

}  // namespace sonotile::core

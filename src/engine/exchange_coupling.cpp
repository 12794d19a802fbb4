#include <algorithm>
#include <map>

#include "engine/exact_coupling.hpp"
#include "engine/pencil_plan.hpp"
#include "engine/tables.hpp"

namespace sonotile::core {
namespace {

/// The work fields that go to the pencils' slab, or that come back from it.
struct Transfer {
  FieldSet fields;
  bool back;

  auto operator<=>(const Transfer&) const = default;
};

Transfer transfer_of(const PencilStage& stage, bool back) {
  return {joined(back ? stage.writes : stage.reads), back};
}

class ExchangeCoupling final : public ExactCoupling {
 public:
  explicit ExchangeCoupling(const Joint& joint) : ExactCoupling(joint) {
    links_->together([&] {
      for (std::size_t local = 0; local < slabs_.size(); ++local) {
        const Slab& slab = slabs_[local];
        add_share(slab.backend(), plan_pencils(joint.decomposition, joint.grid,
                                               slab.plane_columns(), joint.number_of(local)));
        describe(joint, local);
      }
    });
    for (const Stage& example : joint.examples) {
      if (const auto* stage = std::get_if<PencilStage>(&example)) {
        if (!sends_early()) plan(transfer_of(*stage, false));
        plan(transfer_of(*stage, true));
      }
    }
  }

 protected:
  /// While a part is transformed, the next one arrives and the last one leaves.
  void run_pencils(const PencilStage& stage, bool /*in_groups_next*/) override {
    const Transfer there = transfer_of(stage, false);
    const Transfer back = transfer_of(stage, true);
    const int parts = static_cast<int>(shares_.front().plan.parts.size());
    const bool fetches = !sends_early();
    deliver(there.fields);
    if (fetches) depart(there, 0);
    for (int part = 0; part < parts; ++part) {
      if (fetches) arrive(there, part);
      if (part >= 2) arrive(back, part - 2);
      if (fetches && part + 1 < parts) depart(there, part + 1);
      run_part(stage, part);
      depart(back, part);
    }
    for (int part = std::max(0, parts - 2); part < parts; ++part) arrive(back, part);
  }

 private:
  struct Share {
    PencilPlan plan;
    Bin* buffers = nullptr;
    /// A part's outgoing blocks one after another, on their way there and then on their way back.
    /// Left to pack them, each exchange would keep buffers of its own, more than the slab in all.
    Bin* packed = nullptr;

    [[nodiscard]] Index slot(int field, Index part) const {
      return field * plan.buffers() + part % plan.buffers();
    }
    [[nodiscard]] Bin* buffer(int field, Index part) const {
      return buffers + slot(field, part) * plan.buffer_bins();
    }
  };

  /// An outgoing block of one field, where it lies and where it is packed.
  struct PackedBlock {
    ferry::Block in_place;
    Bin* packed;
  };

  void add_share(Backend& backend, PencilPlan plan) {
    const Index slots = work_fields_ * plan.buffers();
    Bin* buffers = backend.allocate<Bin>(slots * plan.buffer_bins());
    Bin* packed = backend.allocate<Bin>(slots * plan.outgoing_bins());
    shares_.push_back({std::move(plan), buffers, packed});
  }

  void depart(Transfer transfer, int part) {
    if (!transfer.back) repack(transfer, part);
    exchanges_.at(transfer)[part]->start();
  }

  void arrive(Transfer transfer, int part) {
    finish(*exchanges_.at(transfer)[part]);
    if (transfer.back) repack(transfer, part);
  }

  void repack(Transfer transfer, int part) const {
    for (std::size_t local = 0; local < slabs_.size(); ++local) {
      Backend& backend = slabs_[local].get().backend();
      for (const auto& [block, packed] : packed_blocks(local, part, transfer)) {
        if (transfer.back) {
          backend.copy(block.data, packed, {block.bytes, block.count, block.pitch, block.bytes});
        } else {
          backend.copy(packed, block.data, {block.bytes, block.count, block.bytes, block.pitch});
        }
      }
    }
  }

  void describe(const Joint& joint, std::size_t local) {
    const Slab& slab = slabs_[local];
    const Share& share = shares_[local];
    const PencilPlan& plan = share.plan;
    PencilView view =
        upload_line_tables(slab, joint.grid, joint.wavenumber_scale, plane_count(joint.grid));
    for (Index part = 0; part < std::ssize(plan.parts); ++part) {
      const Range columns = plan.parts[part].columns;
      set_columns(view, slab, joint.grid, joint.wavenumber_scale, columns);
      view.first_line = columns.begin - plan.parts.front().columns.begin;
      for (int field = 0; field < work_fields_; ++field) {
        view.planes[field] = upload_line(slab, view.length, [&](Index plane) {
          return plan.own_planes.contains(plane)
                     ? slab.plane_of(field, plane - plan.own_planes.begin) + columns.begin
                     : share.buffer(field, part) + plan.row_of(plane) * columns.size();
        });
      }
      set_sources(view, local, columns);
      views_[local].push_back(view);
    }
  }

  [[nodiscard]] std::vector<PackedBlock> packed_blocks(std::size_t local, Index part,
                                                       Transfer transfer) const {
    const Slab& slab = slabs_[local];
    const Share& share = shares_[local];
    const Range planes = slab.planes();
    std::vector<PackedBlock> blocks;
    for (const int field : fields_in(transfer.fields)) {
      Index next = share.slot(field, part) * share.plan.outgoing_bins();
      for (const auto& [peer, columns] : share.plan.parts[part].outgoing) {
        if (columns.size() == 0) continue;
        const ferry::Block block{
            peer, slab.plane_of(field, 0) + columns.begin, sizeof(Bin) * columns.size(),
            static_cast<std::size_t>(planes.size()), sizeof(Bin) * slab.plane_stride()};
        blocks.push_back({block, share.packed + next});
        next += planes.size() * columns.size();
      }
    }
    return blocks;
  }

  [[nodiscard]] ferry::Plan messages(std::size_t local, Index part, Transfer transfer) const {
    const Share& share = shares_[local];
    ferry::Plan plan{.pack = false};
    for (const auto& [block, packed] : packed_blocks(local, part, transfer)) {
      plan.sends.push_back({block.peer, packed, block.bytes * block.count});
    }
    for (const int field : fields_in(transfer.fields)) {
      Bin* next = share.buffer(field, part);
      for (const auto [peer, planes] : share.plan.incoming) {
        const Index bins = planes * share.plan.parts[part].columns.size();
        plan.receives.push_back({peer, next, sizeof(Bin) * bins});
        next += bins;
      }
    }
    if (transfer.back) std::swap(plan.sends, plan.receives);
    return plan;
  }

  void plan(Transfer transfer) {
    const auto [entry, is_new] = exchanges_.try_emplace(transfer);
    for (Index part = 0; is_new && part < std::ssize(shares_.front().plan.parts); ++part) {
      entry->second.push_back(
          delivery_of([&](std::size_t local) { return messages(local, part, transfer); }));
    }
  }

  std::vector<Share> shares_;
  /// One for each part.
  std::map<Transfer, Deliveries> exchanges_;
};

}  // namespace

std::unique_ptr<Coupling> couple_by_exchange(const Joint& joint) {
  return std::make_unique<ExchangeCoupling>(joint);
}

}  // namespace sonotile::core

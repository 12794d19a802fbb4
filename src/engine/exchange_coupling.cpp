#include <algorithm>
#include <ferry/exchange.hpp>
#include <map>

#include "engine/coupling.hpp"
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
  FieldSet fields = 0;
  for (const FieldSet of_job : back ? stage.writes : stage.reads) fields |= of_job;
  return {fields, back};
}

class ExchangeCoupling final : public Coupling {
 public:
  ExchangeCoupling(const Grid& grid, const Decomposition& decomposition, const Slabs& slabs,
                   double wavenumber_scale, const ferry::Fabric& fabric,
                   std::span<const Stage> examples)
      : Coupling(slabs, wavenumber_scale),
        returns_(!decomposition.local()),
        packs_(!fabric.all_addressable()) {
    fabric.communicator().together([&] {
      for (std::size_t local = 0; local < slabs.size(); ++local) {
        const Slab& slab = slabs[local];
        const int number = fabric.first_local() + static_cast<int>(local);
        add_share(slab.backend(), plan_pencils(decomposition, grid, slab.plane_columns(), number));
        describe(grid, local);
      }
    });
    for (const Stage& example : examples) {
      if (const auto* stage = std::get_if<PencilStage>(&example)) {
        plan(fabric, transfer_of(*stage, false));
        if (returns_) plan(fabric, transfer_of(*stage, true));
      }
    }
  }

  /// While a part is transformed, the next one arrives and the last one leaves.
  void run(const PencilStage& stage) override {
    const Transfer there = transfer_of(stage, false);
    const Transfer back = transfer_of(stage, true);
    const int parts = static_cast<int>(shares_.front().plan.parts.size());
    depart(there, 0);
    for (int part = 0; part < parts; ++part) {
      arrive(there, part);
      if (returns_ && part >= 2) arrive(back, part - 2);
      if (part + 1 < parts) depart(there, part + 1);
      run_part(stage, part);
      if (returns_) depart(back, part);
    }
    for (int part = std::max(0, parts - 2); returns_ && part < parts; ++part) arrive(back, part);
  }

  [[nodiscard]] std::set<ferry::Transport> transports() const override {
    std::set<ferry::Transport> taken;
    for (const auto& [transfer, parts] : exchanges_) {
      for (const ferry::Exchange& exchange : parts) {
        for (const ferry::Transport transport : exchange.transports()) taken.insert(transport);
      }
    }
    return taken;
  }

 private:
  struct Share {
    PencilPlan plan;
    Bin* buffers = nullptr;
    /// A part's outgoing blocks one after another, on their way there and then on their way back.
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
    Bin* packed = packs_ ? backend.allocate<Bin>(slots * plan.outgoing_bins()) : nullptr;
    shares_.push_back({std::move(plan), buffers, packed});
  }

  void depart(Transfer transfer, int part) {
    if (packs_ && !transfer.back) repack(transfer, part);
    exchanges_.at(transfer)[part].start();
  }

  void arrive(Transfer transfer, int part) {
    timed([&] { exchanges_.at(transfer)[part].finish(); });
    if (packs_ && transfer.back) repack(transfer, part);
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

  void describe(const Grid& grid, std::size_t local) {
    const Slab& slab = slabs_[local];
    const PencilPlan& plan = shares_[local].plan;
    PencilView view =
        upload_line_tables(slab.backend(), grid, wavenumber_scale_, std::ssize(plan.line));
    view.taper = slab.backend().copy_of(plan.taper);
    view.kept_begin = static_cast<int>(plan.kept.begin);
    view.kept_end = static_cast<int>(plan.kept.end);
    for (Index part = 0; part < std::ssize(plan.parts); ++part) {
      const Range columns = plan.parts[part].columns;
      set_columns(view, slab.backend(), grid, wavenumber_scale_, slab.traits().pitch, columns);
      view.first_line = columns.begin - plan.parts.front().columns.begin;
      for (int field = 0; field < work_fields_; ++field) {
        std::vector<Bin*> planes;
        planes.reserve(plan.line.size());
        for (const auto [borrowed, plane] : plan.line) {
          planes.push_back(borrowed ? shares_[local].buffer(field, part) + plane * columns.size()
                                    : in_field(slab, field, plane, columns));
        }
        view.planes[field] = slab.backend().copy_of(planes);
      }
      views_[local].push_back(view);
    }
  }

  static Bin* in_field(const Slab& slab, int field, Index plane, Range columns) {
    return slab.view().work[field] + plane * slab.plane_stride() + columns.begin;
  }

  [[nodiscard]] std::vector<PackedBlock> packed_blocks(std::size_t local, Index part,
                                                       Transfer transfer) const {
    const Slab& slab = slabs_[local];
    const Share& share = shares_[local];
    std::vector<PackedBlock> blocks;
    for (int field = 0; field < work_fields_; ++field) {
      if ((transfer.fields & only(field)) == 0) continue;
      Index next = share.slot(field, part) * share.plan.outgoing_bins();
      for (const auto& [peer, planes, columns] : share.plan.parts[part].outgoing) {
        if (columns.size() == 0) continue;
        const ferry::Block block{
            peer, in_field(slab, field, planes.begin, columns), sizeof(Bin) * columns.size(),
            static_cast<std::size_t>(planes.size()), sizeof(Bin) * slab.plane_stride()};
        blocks.push_back({block, packs_ ? share.packed + next : nullptr});
        next += planes.size() * columns.size();
      }
    }
    return blocks;
  }

  [[nodiscard]] ferry::Plan messages(std::size_t local, Index part, Transfer transfer) const {
    const Share& share = shares_[local];
    ferry::Plan plan{.stream = slabs_[local].get().backend().stream(), .pack = false};
    for (const auto& [block, packed] : packed_blocks(local, part, transfer)) {
      plan.sends.push_back(packs_ ? ferry::Block{block.peer, packed, block.bytes * block.count}
                                  : block);
    }
    for (int field = 0; field < work_fields_; ++field) {
      if ((transfer.fields & only(field)) == 0) continue;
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

  void plan(const ferry::Fabric& fabric, Transfer transfer) {
    const auto [entry, is_new] = exchanges_.try_emplace(transfer);
    for (Index part = 0; is_new && part < std::ssize(shares_.front().plan.parts); ++part) {
      std::vector<ferry::Plan> plans;
      plans.reserve(slabs_.size());
      for (std::size_t local = 0; local < slabs_.size(); ++local) {
        plans.push_back(messages(local, part, transfer));
      }
      entry->second.emplace_back(fabric, plans);
    }
  }

  bool returns_;
  /// Messages must be contiguous. Left to pack them, each exchange would keep buffers of its own,
  /// which add up to more than the slab.
  bool packs_;
  std::vector<Share> shares_;
  /// One for each part.
  std::map<Transfer, std::vector<ferry::Exchange>> exchanges_;
};

}  // namespace

std::unique_ptr<Coupling> couple_by_exchange(const Grid& grid, const Decomposition& decomposition,
                                             const Slabs& slabs, double wavenumber_scale,
                                             const ferry::Fabric& fabric,
                                             std::span<const Stage> examples) {
  return std::make_unique<ExchangeCoupling>(grid, decomposition, slabs, wavenumber_scale, fabric,
                                            examples);
}

}  // namespace sonotile::core

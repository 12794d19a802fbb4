#include <array>
#include <bitset>
#include <ferry/exchange.hpp>
#include <map>

#include "solver/coupling.hpp"
#include "solver/tables.hpp"

namespace sonotile {
namespace {

using Fields = std::bitset<work_field_count>;

/// The work fields that go to the pencils' slab, or that come back from it.
struct Journey {
  unsigned long fields;
  bool back;

  auto operator<=>(const Journey&) const = default;
};

Journey journey_of(const PencilStage& stage, bool back) {
  Fields fields;
  for (const LineJob& job : std::span(stage.lines.jobs, stage.lines.count)) {
    fields.set(job.field);
    if (back && job.branch != no_field) fields.set(job.branch);
  }
  return {fields.to_ulong(), back};
}

class ExchangeCoupling final : public Coupling {
 public:
  ExchangeCoupling(const Problem& problem, const Decomposition& decomposition,
                   std::span<Slab> slabs, const ferry::Fabric& fabric,
                   std::span<const Stage> examples)
      : Coupling(slabs), returns_(!decomposition.local()) {
    for (std::size_t local = 0; local < slabs.size(); ++local) {
      const int number = fabric.first_local() + static_cast<int>(local);
      Share& share = shares_.emplace_back(
          Share{plan_pencils(decomposition, problem.grid, slabs[local].plane_columns(), number)});
      share.buffers = slabs[local].backend().allocate<Bin>(work_field_count * share.plan.buffers() *
                                                           share.plan.buffer_bins());
    }
    fabric.communicator().together([&] {
      for (std::size_t local = 0; local < slabs.size(); ++local) describe(problem, local);
    });
    for (const Stage& example : examples) {
      if (const auto* stage = std::get_if<PencilStage>(&example)) {
        plan(fabric, journey_of(*stage, false));
        if (returns_) plan(fabric, journey_of(*stage, true));
      }
    }
  }

  /// While a part is transformed, the next one arrives and the last one leaves.
  void run(const PencilStage& stage) override {
    std::vector<ferry::Exchange>& there = exchanges_.at(journey_of(stage, false));
    auto* back = returns_ ? &exchanges_.at(journey_of(stage, true)) : nullptr;
    const int parts = static_cast<int>(there.size());
    there.front().start();
    for (int part = 0; part < parts; ++part) {
      timed([&] {
        there[part].finish();
        if (back != nullptr && part >= 2) (*back)[part - 2].finish();
      });
      if (part + 1 < parts) there[part + 1].start();
      run_part(stage, part);
      if (back != nullptr) (*back)[part].start();
    }
    if (back == nullptr) return;
    timed([&] {
      for (int part = std::max(0, parts - 2); part < parts; ++part) (*back)[part].finish();
    });
  }

 private:
  struct Share {
    PencilPlan plan;
    Bin* buffers = nullptr;

    [[nodiscard]] Bin* buffer(int field, Index part) const {
      return buffers + (field * plan.buffers() + part % plan.buffers()) * plan.buffer_bins();
    }
  };

  void describe(const Problem& problem, std::size_t local) {
    const Slab& slab = slabs_[local];
    const PencilPlan& plan = shares_[local].plan;
    PencilView view = upload_line_tables(slab.backend(), problem, std::ssize(plan.line));
    view.taper = slab.backend().copy_of(plan.taper);
    view.kept_begin = static_cast<int>(plan.kept.begin);
    view.kept_end = static_cast<int>(plan.kept.end);
    for (Index part = 0; part < std::ssize(plan.parts); ++part) {
      const Range columns = plan.parts[part].columns;
      set_columns(view, slab.backend(), problem, slab.traits().pitch, columns);
      for (int field = 0; field < work_field_count; ++field) {
        std::vector<Bin*> planes;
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
    return slab.view().work[field] + plane * slab.plane_columns() + columns.begin;
  }

  [[nodiscard]] ferry::Plan transfers(std::size_t local, Index part, Journey journey) const {
    const Slab& slab = slabs_[local];
    const Share& share = shares_[local];
    ferry::Plan plan{.stream = slab.backend().stream()};
    for (int field = 0; field < work_field_count; ++field) {
      if (!Fields(journey.fields).test(field)) continue;
      for (const auto& [peer, planes, columns] : share.plan.parts[part].loans) {
        plan.sends.push_back({peer, in_field(slab, field, planes.begin, columns),
                              sizeof(Bin) * columns.size(), static_cast<std::size_t>(planes.size()),
                              sizeof(Bin) * slab.plane_columns()});
      }
      Bin* next = share.buffer(field, part);
      for (const auto [peer, planes] : share.plan.debts) {
        const Index bins = planes * share.plan.parts[part].columns.size();
        plan.receives.push_back({peer, next, sizeof(Bin) * bins});
        next += bins;
      }
    }
    if (journey.back) std::swap(plan.sends, plan.receives);
    return plan;
  }

  void plan(const ferry::Fabric& fabric, Journey journey) {
    const auto [entry, is_new] = exchanges_.try_emplace(journey);
    for (Index part = 0; is_new && part < std::ssize(shares_.front().plan.parts); ++part) {
      std::vector<ferry::Plan> plans;
      for (std::size_t local = 0; local < slabs_.size(); ++local) {
        plans.push_back(transfers(local, part, journey));
      }
      entry->second.emplace_back(fabric, plans);
    }
  }

  bool returns_;
  std::vector<Share> shares_;
  /// One for each part.
  std::map<Journey, std::vector<ferry::Exchange>> exchanges_;
};

}  // namespace

std::unique_ptr<Coupling> couple_by_exchange(const Problem& problem,
                                             const Decomposition& decomposition,
                                             std::span<Slab> slabs, const ferry::Fabric& fabric,
                                             std::span<const Stage> examples) {
  return std::make_unique<ExchangeCoupling>(problem, decomposition, slabs, fabric, examples);
}

}  // namespace sonotile

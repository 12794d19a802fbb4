#include <algorithm>
#include <map>

#include "engine/coupling.hpp"
#include "engine/local_basis.hpp"
#include "engine/tables.hpp"

namespace sonotile::core {
namespace {

/// With two parts along an axis both neighbours are one slab, and tags tell its messages apart.
constexpr int upwards = 0;
constexpr int downwards = 1;

FieldSet fields_of(const ColumnJobs& jobs) {
  FieldSet fields = 0;
  for (int job = 0; job < jobs.count; ++job) fields |= only(jobs.jobs[job].field);
  return fields;
}

/// Rows are borrowed after the transforms along x, and planes after those along y, which brings the
/// corners too. The planes that neighbours need are finished first, and travel under the rest.
class LocalCoupling final : public Coupling {
 public:
  explicit LocalCoupling(const Joint& joint)
      : Coupling(joint),
        decomposition_(joint.decomposition),
        overlap_(joint.decomposition.overlap) {
    links_->together([&] {
      for (std::size_t local = 0; local < slabs_.size(); ++local) describe(joint, local);
    });
    for (const FieldSet fields : pencil_inputs(joint.examples)) {
      if (!cuts_z()) break;
      plane_loans_.emplace(
          fields, delivery_of([&](std::size_t local) { return plane_messages(local, fields); }));
    }
    for (const Stage& example : joint.examples) {
      const auto* stage = std::get_if<PlaneStage>(&example);
      const FieldSet fields = stage != nullptr && cuts_y() ? fields_of(stage->after) : 0;
      if (fields == 0 || row_loans_.contains(fields)) continue;
      for (int group = 0; group < joint.groups; ++group) {
        row_loans_[fields].push_back(
            delivery_of([&](std::size_t local) { return row_messages(local, fields, group); }));
      }
    }
  }

 protected:
  void run_pencils(const PencilStage& stage, bool /*in_groups_next*/) override {
    const FieldSet fields = joined(stage.reads);
    if (cuts_z() && !take_sent(fields)) {
      plane_loans_.at(fields)->start();
      finish(*plane_loans_.at(fields));
    }
    run_part(stage, 0);
  }

  void run_planes(const PlaneStage& stage, const Moment& moment) override {
    const bool lends_planes = cuts_z() && stage.hands_on != 0;
    const bool lends_rows = cuts_y() && stage.after.count > 0;
    if (!lends_planes && !lends_rows) {
      run_on_all(stage, moment);
      return;
    }
    const auto run_groups = [&](Range groups) {
      if (lends_rows) {
        run_with_borrowed_rows(stage, groups, moment);
      } else {
        for (Index group = groups.begin; group < groups.end; ++group)
          run_on_each(stage, group, moment);
      }
    };
    const Index groups = std::ssize(shares_.front().groups);
    if (!lends_planes) {
      run_groups({0, groups});
      return;
    }
    run_groups({0, 1});
    plane_loans_.at(stage.hands_on)->start();
    run_groups({1, groups});
    finish(*plane_loans_.at(stage.hands_on));
    sent_ |= stage.hands_on;
  }

 private:
  struct Share {
    int number;
    std::vector<PlaneGroup> groups;
    /// For each field, the planes from below and then those from above.
    Bin* borrowed;
  };

  [[nodiscard]] bool cuts_y() const { return decomposition_.y_parts > 1; }
  [[nodiscard]] bool cuts_z() const { return decomposition_.z_parts() > 1; }

  void run_on_each(const PlaneStage& stage, Index group, const Moment& moment) const {
    for (std::size_t local = 0; local < slabs_.size(); ++local)
      run_group(local, stage, shares_[local].groups[group], moment);
    // A CPU moves messages on only between its pieces of work.
    if (slabs_.front().get().backend().stream() == nullptr) links_->progress();
  }

  /// Rows travel under the work on later groups' rows, and on earlier groups' columns. That leaves
  /// them time to wait behind the planes on a slow link.
  void run_with_borrowed_rows(const PlaneStage& stage, Range groups, const Moment& moment) {
    const Deliveries& loans = row_loans_.at(fields_of(stage.after));
    PlaneStage rows = stage;
    rows.after = {};
    PlaneStage columns = stage;
    columns.only_after = true;
    for (Index group = groups.begin; group < groups.end; ++group) {
      run_on_each(rows, group, moment);
      loans[group]->start();
    }
    for (Index group = groups.begin; group < groups.end; ++group) {
      finish(*loans[group]);
      run_on_each(columns, group, moment);
    }
  }

  [[nodiscard]] Bin* borrowed_plane(std::size_t local, int field, Index plane) const {
    return shares_[local].borrowed +
           (2 * overlap_ * field + plane) * slabs_[local].get().plane_stride();
  }

  void describe(const Joint& joint, std::size_t local) {
    const Slab& slab = slabs_[local];
    Backend& backend = slab.backend();
    const Index planes = slab.planes().size();
    shares_.push_back(
        {joint.number_of(local),
         cuts_z() ? edges_first(slab.block(), decomposition_.overlap, joint.groups)
                  : even_groups(slab.block(), joint.groups),
         backend.allocate<Bin>(cuts_z() ? 2 * overlap_ * work_fields_ * slab.plane_stride() : 0)});
    const Index length = cuts_z() ? local_length(planes, decomposition_.overlap) : planes;
    const Range own = cuts_z() ? Range{overlap_, overlap_ + planes} : Range{0, planes};
    PencilView view = upload_line_tables(slab, joint.grid, joint.wavenumber_scale, length);
    set_columns(view, slab, joint.grid, joint.wavenumber_scale, {0, slab.plane_columns()});
    view.whole_grid = !cuts_z();
    view.kept_begin = static_cast<int>(own.begin);
    view.kept_end = static_cast<int>(own.end);
    if (cuts_z())
      view.taper = backend.copy_of(local_taper(planes, decomposition_.overlap, own.begin));
    for (int field = 0; field < work_fields_; ++field) {
      view.planes[field] = view.sources[field] = upload_line(slab, length, [&](Index position) {
        if (own.contains(position)) return slab.plane_of(field, position - own.begin);
        // Beyond the planes from above, the weights are 0.
        return borrowed_plane(
            local, field,
            position < own.begin ? position : std::min(position - planes, 2 * overlap_ - 1));
      });
    }
    views_[local] = {view};
  }

  [[nodiscard]] ferry::Plan plane_messages(std::size_t local, FieldSet fields) const {
    const Slab& slab = slabs_[local];
    const int below = decomposition_.neighbour(shares_[local].number, 0, -1);
    const int above = decomposition_.neighbour(shares_[local].number, 0, 1);
    const auto block = [&](int peer, Bin* first, int tag) {
      return ferry::Block{.peer = peer,
                          .data = first,
                          .bytes = sizeof(Bin) * overlap_ * slab.plane_stride(),
                          .tag = tag};
    };
    ferry::Plan plan{.pack = false};
    for (const int field : fields_in(fields)) {
      plan.sends.push_back(
          block(above, slab.plane_of(field, slab.planes().size() - overlap_), upwards));
      plan.sends.push_back(block(below, slab.plane_of(field, 0), downwards));
      plan.receives.push_back(block(below, borrowed_plane(local, field, 0), upwards));
      plan.receives.push_back(block(above, borrowed_plane(local, field, overlap_), downwards));
    }
    return plan;
  }

  /// Rows from above follow the block's own, and those from below end the periodic line.
  [[nodiscard]] ferry::Plan row_messages(std::size_t local, FieldSet fields, int group) const {
    const Slab& slab = slabs_[local];
    const SlabShape& shape = slab.traits();
    const int below = decomposition_.neighbour(shares_[local].number, -1, 0);
    const int above = decomposition_.neighbour(shares_[local].number, 1, 0);
    ferry::Plan plan;
    for (const int field : fields_in(fields)) {
      for (const Range planes : shares_[local].groups[group]) {
        if (planes.size() == 0) continue;
        const auto block = [&](int peer, Index row, int tag) {
          return ferry::Block{peer,
                              slab.plane_of(field, planes.begin) + row * shape.pitch,
                              sizeof(Bin) * overlap_ * shape.pitch,
                              static_cast<std::size_t>(planes.size()),
                              sizeof(Bin) * slab.plane_stride(),
                              tag};
        };
        plan.sends.push_back(block(above, shape.points[1] - overlap_, upwards));
        plan.sends.push_back(block(below, 0, downwards));
        plan.receives.push_back(block(below, shape.column_length() - overlap_, upwards));
        plan.receives.push_back(block(above, shape.points[1], downwards));
      }
    }
    return plan;
  }

  Decomposition decomposition_;
  Index overlap_;
  std::vector<Share> shares_;
  std::map<FieldSet, std::unique_ptr<Delivery>> plane_loans_;
  /// One for each group.
  std::map<FieldSet, Deliveries> row_loans_;
};

}  // namespace

std::unique_ptr<Coupling> couple_locally(const Joint& joint) {
  return std::make_unique<LocalCoupling>(joint);
}

}  // namespace sonotile::core

#include "engine/exact_coupling.hpp"

#include <algorithm>

namespace sonotile::core {
namespace {

Index inbox_field_bins(const Joint& joint, std::size_t local) {
  const Slab& slab = joint.slabs[local];
  return (plane_count(joint.grid) - slab.planes().size()) *
         columns_of(joint.decomposition, slab.plane_columns(), joint.number_of(local)).size();
}

Index outbox_bins(const Joint& joint, std::size_t local) {
  if (joint.links->all_addressable()) return 0;
  const Slab& slab = joint.slabs[local];
  Index planes = 0;
  for (const PlaneGroup& group : even_groups(slab.block(), joint.groups))
    planes = std::max(planes, group.front().size());
  return slab.traits().work_fields * planes * slab.plane_columns();
}

}  // namespace

Index ExactCoupling::early_bins(const Joint& joint, std::size_t local) {
  return joint.slabs[local].get().traits().work_fields * inbox_field_bins(joint, local) +
         outbox_bins(joint, local);
}

ExactCoupling::ExactCoupling(const Joint& joint)
    : Coupling(joint),
      grid_(joint.grid),
      decomposition_(joint.decomposition),
      first_slab_(joint.number_of(0)),
      groups_(joint.groups) {
  if (groups_ == 1) return;
  links_->together([&] {
    for (const Slab& slab : slabs_) {
      const std::size_t local = inboxes_.size();
      const Index bins = inbox_field_bins(joint, local);
      inboxes_.push_back({columns_of(decomposition_, slab.plane_columns(), joint.number_of(local)),
                          even_groups(slab.block(), groups_),
                          slab.backend().allocate<Bin>(work_fields_ * bins), bins,
                          slab.backend().allocate<Bin>(outbox_bins(joint, local))});
    }
  });
  for (const FieldSet fields : pencil_inputs(joint.examples)) {
    for (int group = 0; group < groups_; ++group) {
      deliveries_[fields].push_back(
          delivery_of([&](std::size_t local) { return messages(local, fields, group); }));
    }
  }
}

void ExactCoupling::run_planes(const PlaneStage& stage, const Moment& moment) {
  if (!sends_early() || stage.hands_on == 0) {
    run_on_all(stage, moment);
    return;
  }
  send(stage.hands_on, [&](int group) {
    await_group(group);
    for (std::size_t local = 0; local < slabs_.size(); ++local)
      run_group(local, stage, inboxes_[local].groups[group], moment);
  });
  sent_ |= stage.hands_on;
}

void ExactCoupling::deliver(FieldSet fields) {
  if (sends_early() && !take_sent(fields)) send(fields, [](int /*group*/) {});
}

/// Messages that pass through the outbox go one group at a time. A group is then queued before the
/// host waits for the one before it, as it must where it moves the messages itself.
void ExactCoupling::send(FieldSet fields, const std::function<void(int group)>& compute) {
  const Deliveries& deliveries = deliveries_.at(fields);
  const bool packs = !links_->all_addressable();
  for (int group = 0; group < groups_; ++group) {
    compute(group);
    if (packs && group > 0) finish(*deliveries[group - 1]);
    for (std::size_t local = 0; packs && local < slabs_.size(); ++local) {
      for (const auto& [block, packed] : parcels(local, fields, group))
        slabs_[local].get().backend().copy(packed, block.data,
                                           {block.bytes, block.count, block.bytes, block.pitch});
    }
    deliveries[group]->start();
  }
  timed([&] {
    for (int group = packs ? groups_ - 1 : 0; group < groups_; ++group) deliveries[group]->finish();
  });
}

std::vector<ExactCoupling::Parcel> ExactCoupling::parcels(std::size_t local, FieldSet fields,
                                                          int group) const {
  const Slab& slab = slabs_[local];
  const Range planes = inboxes_[local].groups[group].front();
  std::vector<Parcel> parcels;
  Bin* packed = inboxes_[local].outbox;
  for (int distance = 1; distance < decomposition_.slabs; ++distance) {
    const int peer = (first_slab_ + static_cast<int>(local) + distance) % decomposition_.slabs;
    const Range columns = columns_of(decomposition_, slab.plane_columns(), peer);
    if (columns.size() * planes.size() == 0) continue;
    for (const int field : fields_in(fields)) {
      parcels.push_back(
          {{peer, slab.plane_of(field, planes.begin) + columns.begin, sizeof(Bin) * columns.size(),
            static_cast<std::size_t>(planes.size()), sizeof(Bin) * slab.plane_stride()},
           packed});
      if (packed != nullptr) packed += columns.size() * planes.size();
    }
  }
  return parcels;
}

ferry::Plan ExactCoupling::messages(std::size_t local, FieldSet fields, int group) const {
  ferry::Plan plan{.pack = false};
  for (const auto& [block, packed] : parcels(local, fields, group))
    plan.sends.push_back(
        packed != nullptr ? ferry::Block{block.peer, packed, block.bytes * block.count} : block);
  for (int peer = 0; peer < decomposition_.slabs; ++peer) {
    const Block theirs = block_of(decomposition_, grid_, peer);
    const Range planes = even_groups(theirs, groups_)[group].front();
    const std::size_t bytes = sizeof(Bin) * planes.size() * inboxes_[local].columns.size();
    if (peer == first_slab_ + static_cast<int>(local) || bytes == 0) continue;
    for (const int field : fields_in(fields))
      plan.receives.push_back(
          {peer, in_inbox(local, field, theirs.planes.begin + planes.begin), bytes});
  }
  return plan;
}

Bin* ExactCoupling::in_inbox(std::size_t local, int field, Index plane) const {
  const Range own = slabs_[local].get().planes();
  const Inbox& inbox = inboxes_[local];
  return inbox.planes + field * inbox.field_bins +
         (plane < own.begin ? plane : plane - own.size()) * inbox.columns.size();
}

void ExactCoupling::set_sources(PencilView& view, std::size_t local, Range columns) const {
  std::ranges::copy(view.planes, view.sources);
  const Slab& slab = slabs_[local];
  for (int field = 0; sends_early() && field < work_fields_; ++field) {
    view.sources[field] = upload_line(slab, view.length, [&](Index plane) {
      if (slab.planes().contains(plane))
        return slab.plane_of(field, plane - slab.planes().begin) + columns.begin;
      return in_inbox(local, field, plane) + (columns.begin - inboxes_[local].columns.begin);
    });
  }
}

}  // namespace sonotile::core

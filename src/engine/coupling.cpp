#include "engine/coupling.hpp"

#include <numeric>
#include <utility>

namespace sonotile::core {

void Coupling::run(std::span<const Stage> stages, const Moment& moment) {
  for (std::size_t i = 0; i < stages.size(); ++i) {
    if (const auto* pencils = std::get_if<PencilStage>(&stages[i])) {
      run_pencils(*pencils, i + 1 < stages.size() && hands_on(stages[i + 1]));
    } else if (const auto* planes = std::get_if<PlaneStage>(&stages[i])) {
      run_planes(*planes, moment);
    } else {
      run_on_all(stages[i], moment);
    }
  }
}

void Coupling::run_on_all(const Stage& stage, const Moment& moment) const {
  for (const Slab& slab : slabs_)
    slab.backend().run(stage, slab.buffers().frame(moment.batch, moment.step));
}

void Coupling::run_part(PencilStage stage, int part) const {
  stage.part = part;
  for (const Slab& slab : slabs_) slab.backend().run(stage, {});
}

void Coupling::run_group(std::size_t local, PlaneStage stage, const PlaneGroup& planes,
                         const Moment& moment) const {
  const Slab& slab = slabs_[local];
  const Index rows = slab.block().rows.size();
  for (const Range range : planes) {
    if (range.size() == 0) continue;
    stage.rows = {range.begin * rows, range.end * rows};
    slab.backend().run(stage, slab.buffers().frame(moment.batch, moment.step));
  }
}

void Coupling::timed(const std::function<void()>& wait) const {
  const auto is_timed = [&](const Slab& slab) {
    return wait_weight_ > 0 || slab.backend().stream() == nullptr;
  };
  for (const Slab& slab : slabs_) {
    if (is_timed(slab)) slab.backend().begin_waiting(wait_weight_);
  }
  wait();
  for (const Slab& slab : slabs_) {
    if (is_timed(slab)) slab.backend().end_waiting();
  }
}

std::unique_ptr<Delivery> Coupling::delivery_of(
    const std::function<ferry::Plan(std::size_t local)>& plan_of) const {
  std::vector<ferry::Plan> plans;
  for (const Slab& slab : slabs_) {
    plans.push_back(plan_of(plans.size()));
    plans.back().stream = slab.backend().stream();
  }
  return links_->plan(plans);
}

bool Coupling::take_sent(FieldSet fields) {
  return (std::exchange(sent_, sent_ & ~fields) & fields) == fields;
}

Bin* const* Coupling::upload_line(const Slab& slab, Index length,
                                  const std::function<Bin*(Index position)>& place) {
  std::vector<Bin*> places(length);
  for (Index position = 0; position < length; ++position) places[position] = place(position);
  return slab.backend().copy_of(places);
}

FieldSet joined(const std::array<FieldSet, most_jobs>& of_jobs) {
  return std::reduce(of_jobs.begin(), of_jobs.end(), FieldSet{0}, std::bit_or());
}

std::vector<int> fields_in(FieldSet fields) {
  std::vector<int> numbers;
  for (int field = 0; field < most_work_fields; ++field) {
    if ((fields & only(field)) != 0) numbers.push_back(field);
  }
  return numbers;
}

std::set<FieldSet> pencil_inputs(std::span<const Stage> stages) {
  std::set<FieldSet> inputs;
  for (const Stage& stage : stages) {
    if (const auto* pencils = std::get_if<PencilStage>(&stage))
      inputs.insert(joined(pencils->reads));
  }
  return inputs;
}

std::unique_ptr<Coupling> couple(const Joint& joint) {
  if (joint.links == nullptr)
    return joint.grid.axisymmetric() ? couple_radially(joint) : couple_directly(joint);
  if (joint.decomposition.local()) return couple_locally(joint);
  return joint.links->all_addressable() ? couple_directly(joint) : couple_by_exchange(joint);
}

}  // namespace sonotile::core

#include "models/heat/slab_set.hpp"

#include <algorithm>

#include "models/heat/units.hpp"

namespace sonotile::core::heat {
namespace {

Team without_overlap(Team team) {
  team.overlap = 0;
  return team;
}

}  // namespace

SlabSet::SlabSet(const Problem& problem, const Fields& fields, const Domain& domain,
                 const Method& method, Team team, ThreadPool& pool)
    : domain_(domain),
      layout_(problem, method),
      partition_(domain.grid(), without_overlap(std::move(team))),
      sensors_(method.outputs.series ? std::ssize(problem.sensors) : 0) {
  Survey own;
  ranks().together([&] {
    std::vector<Index> sensors(sensors_);
    for (Index i = 0; i < sensors_; ++i) sensors[i] = domain.position_of(problem.sensors[i]);
    for (std::size_t local = 0; local < partition_.planes.size(); ++local) {
      own.include(
          slabs_.emplace_back(problem, fields, domain, layout_, sensors, partition_, local, pool)
              .survey());
    }
  });
  Survey whole;
  for (const Survey& part : ranks().all_gather_value(own)) whole.include(part);
  scheme_.emplace(problem, domain.grid(), whole);
  gatherer_.emplace(plain(), sensors_, false, ranks());
}

void SlabSet::prepare() {
  std::vector<Stage> examples = scheme_->step(1, {});
  if (layout_.slots > 0)
    std::ranges::copy(scheme_->filter(1, Array::none), std::back_inserter(examples));
  examples.insert(examples.end(), {scheme_->analysis(Array::none), PointStage{{kernels.assign, {}}},
                                   PointStage{{kernels.measure, {}}}});
  if (sensors_ > 0) examples.emplace_back(PointStage{{kernels.sample, {}}});
  if (layout_.jumps) examples.emplace_back(PlaneStage{.call = {kernels.close_node, {}}});
  stepper_.emplace(partition_, ranks(), plain());
  stepper_->prepare(domain_.grid(), 1, examples);
}

void SlabSet::load(const std::string& map, Array to, MapLoader::Parity parity) const {
  // A file may be read straight into memory that queued stages still use.
  stepper_->finish();
  ranks().together([&] {
    for (const Slab& slab : slabs_) slab.load(map, to, parity);
  });
}

void SlabSet::clear_scratch() const {
  for (const Slab& slab : slabs_) slab.clear_scratch();
}

MapExtremes SlabSet::map_extremes(const Problem& problem) const {
  MapExtremes maps;
  for (const auto& [map, uniform] : problem.maps) {
    if (!has_units_to_check(map)) continue;
    Extremes own = uniform ? Extremes{*uniform, *uniform} : Extremes();
    for (const Slab& slab : slabs_) {
      if (const auto seen = slab.seen().find(map); seen != slab.seen().end())
        own.include(seen->second);
    }
    for (const Extremes& theirs : ranks().all_gather_value(own)) own.include(theirs);
    // A medium may have no use for a map, and never load it.
    if (own.lowest <= own.highest) maps[map] = own;
  }
  return maps;
}

Reading SlabSet::measure(const Sum& sum, const Grid& corner) const {
  Measure job{.sum = sum};
  for (int axis = 0; axis < 3; ++axis) {
    job.corner[axis] = corner.axes.at(axis).points;
    job.size[axis] = domain_.grid().axes.at(axis).points;
  }
  for (const Slab& slab : slabs_) slab.measure(job);
  Reading own;
  for (const Slab& slab : slabs_) Measure::include(own, slab.reading());
  Reading whole;
  for (const Reading& part : ranks().all_gather_value(own)) Measure::include(whole, part);
  return whole;
}

std::vector<float> SlabSet::at_sensors(Array array) {
  SensorGatherer::SlabValues own;
  for (const Slab& slab : slabs_) own.push_back(slab.at_sensors(array));
  return gatherer_->gather(own);
}

std::vector<float> SlabSet::samples(const Batch& batch) {
  return gatherer_->gather(batch.steps.size(), [&](std::size_t local, Index row) {
    return slabs_[local].buffers().samples(batch, batch.steps.begin + row);
  });
}

}  // namespace sonotile::core::heat

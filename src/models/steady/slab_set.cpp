#include "models/steady/slab_set.hpp"

namespace sonotile::core::steady {
namespace {

Team exact(Team team) {
  team.overlap = 0;
  return team;
}

}  // namespace

SlabSet::SlabSet(const Problem& problem, const Scheme& scheme, Team team, ThreadPool& pool)
    : grid_(problem.grid), partition_(grid_, exact(std::move(team))) {
  ranks().together([&] {
    while (slabs_.size() < partition_.planes.size())
      slabs_.emplace_back(problem, scheme, partition_, slabs_.size(), pool);
  });
  stepper_.emplace(partition_, ranks(), plain());
  stepper_->prepare(
      grid_, 1,
      std::vector<Stage>{pencil_stage(0), pencil_stage(1), plane_stage(0, {}), filter_stages(0)[0],
                         filter_stages(0)[1], PencilStage(kernels.pencils, {.from = term_field}),
                         PlaneStage{.call = {kernels.rows, {}}}, PointStage{{kernels.scatter, {}}},
                         PointStage{{kernels.average, {}}}, PointStage{{kernels.prepare, {}}},
                         PointStage{{kernels.extract, {}}}, PointStage{{kernels.reading, {}}}});
}

Stage SlabSet::pencil_stage(Index step) {
  return PencilStage(kernels.pencils, {.from = pressure_at(step), .damped = true});
}

Stage SlabSet::plane_stage(Index step, Bin force_turn) const {
  PlaneStage stage{.call = {kernels.advance, {pressure_at(step), force_turn}}};
  if (grid_.dimensions() == 3) {
    stage.columns.emplace(kernels.columns,
                          AxisJob{.from = pressure_at(step), .adds = true, .damped = true});
  }
  return stage;
}

std::array<Stage, 2> SlabSet::filter_stages(Index step) {
  return {PencilStage(kernels.blend, term_field),
          PlaneStage{.call = {kernels.complete_step, pressure_at(step + 1)}}};
}

void SlabSet::transform_term(int axis, AxisJob job) const {
  job.from = term_field;
  if (axis == pencil_axis(grid_)) {
    stepper_->run(std::array<Stage, 1>{PencilStage(kernels.pencils, job)});
    return;
  }
  // A plane stage always has work on rows, so columns are followed by work that changes nothing.
  const AxisJob nothing{.from = term_field,
                        .buoyancy = AxisJob::Buoyancy::left_out,
                        .first = Operator::identity,
                        .second = Operator::identity};
  PlaneStage stage{.call = {kernels.rows, axis == 0 ? job : nothing}};
  if (axis == 1) stage.columns.emplace(kernels.columns, job);
  stepper_->run(std::array<Stage, 1>{stage});
}

Reading SlabSet::read(const TakeReading& job) const {
  for (const Slab& slab : slabs_) slab.take_reading(job);
  Reading own;
  for (const Slab& slab : slabs_) TakeReading::include(own, slab.reading());
  Reading sum;
  for (const Reading& part : ranks().all_gather_value(own)) TakeReading::include(sum, part);
  return sum;
}

}  // namespace sonotile::core::steady

// The plane and pencil stages, compiled once for each instruction set.

#include "cpu/kernels.hpp"
#include "cpu/kernels/columns.hpp"
#include "cpu/kernels/pencils.hpp"
#include "cpu/kernels/rows.hpp"
#include "stages/row_work.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {
namespace {

constexpr Index pencil_vectors = pencil_task_floats / (2 * lanes);

void work_on(const Rows& rows, const RowJob& job) {
  rows.prefetch_segments();
  switch (job.work) {
    case RowWork::velocity:
      rows.each_axis([&](int axis) { row_work::update_velocity(rows, job, axis); });
      break;
    case RowWork::density:
      rows.prefetch_layers();
      row_work::update_density(rows, job);
      break;
    case RowWork::pressure:
      row_work::update_pressure(rows, job);
      break;
    case RowWork::analyse:
      row_work::analyse(rows, job);
      break;
    case RowWork::synthesise:
      row_work::synthesise(rows, job);
      break;
  }
}

/// Asks for the spectra that the next plane begins with, as far as the cache has room for them
/// beside this plane, and for those of this plane that there was no room for.
void prefetch_spectra(const Context& context, const LineJobs& jobs, int first_row, int end_row,
                      bool goes_on, Prefetcher& ahead) {
  constexpr Index room = (Index{640} << 10U) / sizeof(Bin);
  const SlabTraits& traits = context.traits;
  // In 2D no job names them, and the work on rows mostly takes the first two.
  int fields[2 * work_field_count] = {0, 1};
  int count = traits.dimensions == 2 ? 2 : 0;
  for (int job = 0; job < jobs.count; ++job) {
    fields[count++] = jobs.jobs[job].field;
    if (jobs.jobs[job].branch != no_field) fields[count++] = jobs.jobs[job].branch;
  }
  const Index bins = Index{end_row - first_row} * traits.pitch;
  const auto early = least<Index>(count, room / bins);
  const auto want = [&](Index i, int row) {
    ahead.want(context.slab.work[fields[i]] + traits.bins_before(row), bins);
  };
  for (Index i = early - 1; goes_on && i >= 0; --i) want(i, end_row);
  for (Index i = count - 1; i >= early; --i) want(i, first_row);
}

void plane(const Context& context, const PlaneStage& stage, const Frame& frame, int first_row,
           int end_row, Worker& worker) {
  auto* scratch = reinterpret_cast<Bins*>(worker.scratch);
  Prefetcher ahead(worker);
  prefetch_spectra(context, stage.before, first_row, end_row, worker.goes_on, ahead);
  const Columns columns(context, first_row, scratch, ahead);
  for (int job = 0; job < stage.before.count; ++job) columns.inverse(stage.before.jobs[job]);
  const int horizon = worker.goes_on ? context.slab.rows : end_row;
  for (int row = first_row; row < end_row; row += Rows::most) {
    const int count = least(Rows::most, end_row - row);
    const int upcoming =
        least(Rows::most, (row + count < end_row ? end_row : horizon) - row - count);
    work_on(Rows(context, frame, row, count, upcoming, scratch, ahead), stage.rows);
  }
  for (int job = 0; job < stage.after.count; ++job) columns.forward(stage.after.jobs[job]);
  ahead.finish();
}

void pencil(const Context& context, const PencilView& view, const LineJob& job, Index task,
            Worker& worker) {
  const auto start = [&](Index number) {
    return least(number * pencil_vectors, view.columns / lanes);
  };
  const Index end = start(task + 1);
  Prefetcher ahead(worker);
  const Pencils pencils(context.pencil, view, job, reinterpret_cast<Bins*>(worker.scratch), ahead);
  if (worker.goes_on) pencils.prefetch(end, start(task + 2) - end);
  for (Index vector = start(task); vector < end; ++vector) pencils.transform(vector);
  ahead.finish();
}

Index scratch_floats(const Context& context) {
  const Index for_pencils = Pencils::scratch_bins(context.pencil);
  const Index for_planes = Rows::scratch_bins(context) + LineTransform::scratch_bins(context.y);
  return (for_pencils > for_planes ? for_pencils : for_planes) * 2 * lanes;
}

}  // namespace

Kernels kernels() { return {lanes, scratch_floats, plane, pencil}; }

}  // namespace sonotile::core::cpu::SONOTILE_ISA

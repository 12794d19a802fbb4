// The plane and pencil stages, compiled once for each instruction set.

#include "cpu/kernels.hpp"
#include "cpu/kernels/columns.hpp"
#include "cpu/kernels/lines.hpp"
#include "cpu/kernels/row_transforms.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {
namespace {

constexpr Index pencil_vectors = pencil_task_floats / (2 * lanes);

/// Asks for the spectra that the next plane begins with, as far as the cache has room for them
/// beside this plane, and for those of this plane that there was no room for.
void prefetch_spectra(const Context& context, const PlaneTask& task, bool goes_on,
                      Prefetcher& ahead) {
  const ColumnJobs& jobs = *task.before;
  constexpr Index room = (Index{640} << 10U) / sizeof(Bin);
  const SlabShape& traits = *context.traits;
  // In 2D no job names them, and the work on rows mostly takes the first two.
  int fields[2 * most_jobs + most_work_fields] = {0, 1};
  int count = traits.dimensions == 2 ? 2 : 0;
  for (int job = 0; job < jobs.count; ++job) {
    fields[count++] = jobs.jobs[job].field;
    if (jobs.jobs[job].branch != no_field) fields[count++] = jobs.jobs[job].branch;
  }
  for (int field = 0; field < most_work_fields; ++field) {
    if ((task.column_fields & only(field)) != 0) fields[count++] = field;
  }
  const Index bins = Index{task.end_row - task.first_row} * traits.pitch;
  const auto early = least<Index>(count, room / bins);
  const auto want = [&](Index i, int row) {
    ahead.want(context.slab->work[fields[i]] + traits.bins_before(row), bins);
  };
  for (Index i = early - 1; goes_on && i >= 0; --i) want(i, task.end_row);
  for (Index i = count - 1; i >= early; --i) want(i, task.first_row);
}

void work_on_columns(const Context& context, const PlaneTask& task, Bins* scratch,
                     Prefetcher& ahead) {
  const SlabShape& traits = *context.traits;
  const PencilView view{.length = context.y.length, .whole_grid = true};
  const Index vectors = traits.pitch / lanes;
  const Index first_vector = traits.bins_before(task.first_row) / lanes;
  const Index first_line = Index{task.first_row / view.length} * traits.pitch;
  for (int job = 0; job < task.column_jobs; ++job) {
    for (Index vector = 0; vector < vectors; ++vector) {
      task.columns(LinesCall{task.column_call, context.y, view, job, first_vector + vector,
                             first_line + vector * lanes, vectors, scratch, ahead});
    }
  }
}

void plane(const Context& context, const PlaneTask& task, Worker& worker) {
  constexpr int most = RowTransforms::most;
  const int end = task.end_row;
  auto* scratch = reinterpret_cast<Bins*>(worker.scratch);
  Prefetcher ahead(worker);
  prefetch_spectra(context, task, worker.goes_on, ahead);
  const Columns columns(context, task.first_row, scratch, ahead);
  for (int job = 0; job < task.before->count; ++job) columns.inverse(task.before->jobs[job]);
  work_on_columns(context, task, scratch, ahead);
  const int horizon = worker.goes_on ? context.slab->rows : end;
  for (int row = task.first_row; task.rows != nullptr && row < end; row += most) {
    const int count = least(most, end - row);
    const int upcoming = least(most, (row + count < end ? end : horizon) - row - count);
    task.rows(RowsCall{task.call, context, row, count, upcoming, scratch, ahead});
  }
  for (int job = 0; job < task.after->count; ++job) columns.forward(task.after->jobs[job]);
  ahead.finish();
}

/// Asks for so many vectors of each plane. What the task reads is wanted last, and so comes first.
void prefetch_pencils(const PencilTask& task, Index first, Index vectors, Prefetcher& ahead) {
  const PencilView& view = *task.view;
  const auto want = [&](FieldSet fields, int begin, int end) {
    for (int field = 0; field < most_work_fields; ++field) {
      if ((fields & only(field)) == 0) continue;
      for (int i = begin; i < end; ++i) {
        ahead.want(reinterpret_cast<const Bins*>(view.sources[field][i]) + first, vectors);
      }
    }
  };
  want(task.writes & ~task.reads, view.kept_begin, view.kept_end);
  want(task.reads, 0, view.length);
}

void pencil(const Context& context, const PencilTask& task, Worker& worker) {
  const auto start = [&](Index number) {
    return least(number * pencil_vectors, task.view->columns / lanes);
  };
  const SlabShape& traits = *context.traits;
  const Index stride = traits.bins_before(traits.dimensions == 3 ? traits.points[1] : 1) / lanes;
  const Index end = start(task.number + 1);
  Prefetcher ahead(worker);
  if (worker.goes_on) prefetch_pencils(task, end, start(task.number + 2) - end, ahead);
  for (Index vector = start(task.number); vector < end; ++vector) {
    task.lines(LinesCall{task.call, context.pencil, *task.view, task.job_number, vector,
                         task.view->first_line + vector * lanes, stride,
                         reinterpret_cast<Bins*>(worker.scratch), ahead});
  }
  ahead.finish();
}

Index scratch_floats(const Context& context) {
  const Index for_pencils = LinesCall::scratch_bins(context.pencil);
  const Index for_planes =
      RowTransforms::scratch_bins(context) + LinesCall::scratch_bins(context.y);
  return (for_pencils > for_planes ? for_pencils : for_planes) * 2 * lanes;
}

}  // namespace

Kernels kernels() { return {lanes, scratch_floats, plane, pencil}; }

}  // namespace sonotile::core::cpu::SONOTILE_ISA

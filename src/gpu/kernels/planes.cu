// A whole plane stage in one kernel, whose blocks take tasks from a PlaneQueue until none is left.

#define SONOTILE_KERNEL_LOOPS

#include "gpu/kernels/column_work.cuh"
#include "gpu/kernels/counters.cuh"
#include "gpu/kernels/row_pair.cuh"

namespace sonotile::core::gpu {

inline constexpr int pitch = slab_traits.pitch;
inline constexpr int plane_rows = slab_traits.points[1];

__shared__ PlaneTask block_task;

/// Reports the block's last task as done, and waits until the next one may begin.
SONOTILE_INLINE void change_task(const PlaneArguments& args, unsigned ticket) {
  const PlaneTask last = block_task;
  const PlaneTask next = args.queue.task(ticket);
  // The next task may be waiting for the last, so the report goes first.
  if (last.is_awaited()) release_counter(args.counters + last.own_counter());
  if (const unsigned needed = args.queue.tasks_awaited_by(next); needed > 0) {
    const unsigned* counter = args.counters + next.awaited_counter();
    if (acquire_counter(counter) < needed) wait_for_counter(counter, needed);
  }
  block_task = next;
}

/// The rows of a task's group.
struct Group {
  SONOTILE_INLINE Group(const PlaneArguments& args, const PlaneTask& task)
      : planes(args.queue.group_planes),
        begin(args.rows.first_row + task.group * planes * plane_rows) {
    const int left = (args.rows.end_row - begin) / plane_rows;
    if (left < planes) planes = left;
  }

  [[nodiscard]] SONOTILE_INLINE int end() const { return begin + planes * plane_rows; }

  int planes;
  int begin;
};

/// Each tile fetches its share of the next group, in one piece.
SONOTILE_INLINE void prefetch_next_group(const SlabView& slab, const Group& group, int field,
                                         int tile, int thread) {
  constexpr int tile_bins = column_lines * slab_traits.column_length();
  constexpr int step = 128 / sizeof(Bin);
  const Index start = slab_traits.bins_before(group.end()) + tile * tile_bins;
  if (start + tile_bins > slab_traits.bins_before(slab.rows)) return;
  for (int bin = step * thread; bin < tile_bins; bin += step * block_threads) {
    prefetch_to_l2(slab.work[field] + start + bin);
  }
}

SONOTILE_INLINE void work_on_columns(const PlaneArguments& args, const SlabView& slab,
                                     const PlaneTask& task) {
  const bool forward = task.phase == PlanePhase::forward;
  const ColumnJobs& jobs = forward ? args.after : args.before;
  const ColumnJob& job = jobs.jobs[task.number / args.queue.column_tiles];
  const Group group(args, task);
  const unsigned columns = group.planes * pitch;
  const unsigned tile = task.number % args.queue.column_tiles;
  if (tile * column_lines >= columns) return;

  const int thread = thread_afresh();
  const unsigned number = tile * column_lines + thread % column_lines;
  const bool exists = number < columns;
  using Own = Column<ColumnLine, column_lines, pitch>;
  const Own column{
      slab.work,
      slab.factors[1],
      {thread / column_lines, reinterpret_cast<Bin*>(shared_memory) + thread % column_lines,
       args.column_tables},
      slab_traits.bins_before(group.begin) +
          Own::first_bin_of(exists ? number : tile * column_lines),
      exists};
  if (forward) {
    column.forward(job);
  } else {
    prefetch_next_group(slab, group, job.field, static_cast<int>(tile), thread);
    column.inverse<Work::branches>(job);
  }
}

SONOTILE_INLINE void work_on_rows(const PlaneArguments& args, const Work::Job& job,
                                  const Work::View& slab, const PlaneTask& task) {
  const Group group(args, task);
  const int row = group.begin + static_cast<int>(task.number) * 2 * tiling::lines;
  if (row >= group.end()) return;
#pragma unroll 1
  for (int axis = 0; axis < (Work::by_axis ? 3 : 1); ++axis) {
    const RowPair rows(args.rows, slab, thread_afresh(), row, group.end());
    Work::prefetch(rows, job, Work::by_axis ? axis : 0);
    Work::run(rows, job, Work::by_axis ? axis : 0);
  }
}

extern "C" __global__ void __launch_bounds__(block_threads, tiling::least_blocks)
    work_on_planes(const __grid_constant__ PlaneArguments args,
                   const __grid_constant__ Work::Job job, const __grid_constant__ Work::View view) {
  follow_previous_kernel();
  for (unsigned word = blockIdx.x * block_threads + threadIdx.x; word < args.counter_words;
       word += gridDim.x * block_threads) {
    args.next_counters[word] = 0;
  }
  if (threadIdx.x == 0) block_task = {PlanePhase::nothing, 0, 0};
  for (;;) {
    // A ticket that is drawn any sooner lies unused, and holds up the tasks that wait for it.
    const unsigned ticket = threadIdx.x == 0 ? atomicAdd(args.counters, 1U) : 0;
    __syncthreads();
    if (threadIdx.x == 0) change_task(args, ticket);
    __syncthreads();
    const PlaneTask task = block_task;
    if (task.phase == PlanePhase::end) return;
    if (task.phase == PlanePhase::rows) {
      work_on_rows(args, job, view, task);
    } else if (task.phase != PlanePhase::nothing) {
      work_on_columns(args, view, task);
    }
  }
}

}  // namespace sonotile::core::gpu

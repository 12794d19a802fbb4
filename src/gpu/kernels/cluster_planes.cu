// A whole plane stage in one kernel, whose clusters each keep a plane in their shared memory.

#define SONOTILE_KERNEL_LOOPS

#include "gpu/kernels/strand.cuh"

namespace sonotile::core::gpu {

/// A block's part in a plane, or with work by axis in one field of a plane.
class ClusterTask {
 public:
  /// The axes descend, so that a branch comes before the task that overwrites what it reads.
  SONOTILE_INLINE ClusterTask(const ClusterArguments& args, const Work::View& slab, unsigned number)
      : args_(args),
        slab_(slab),
        plane_(static_cast<int>(number / cluster_jobs.plane_tasks())),
        axis_(
            static_cast<int>(cluster_jobs.plane_tasks() - 1 - number % cluster_jobs.plane_tasks())),
        block_(static_cast<int>(blockIdx.x % cluster.blocks)),
        rounds_(args.twiddles, block_) {}

  /// `parity` is that of the tasks that the cluster has done.
  SONOTILE_INLINE void run(const Work::Job& job, unsigned parity) const {
    rounds_.scatter([&](int buffer) { return input(buffer); });
    // Any sooner, and these would hold up the spectra.
    each_strand([&](const Strand& strand) { Work::prefetch(strand, job, axis_); });
    invert(parity);
    each_strand([&](const Strand& strand) {
      // Along x the work differs so much that it is worth code of its own.
      if (axis_ == 0) {
        Work::run(strand, job, 0);
      } else if constexpr (Work::by_axis) {
        Work::run(strand, job, axis_ == 1 ? 1 : 2);
      }
    });
    finish();
  }

 private:
  static constexpr int inputs = cluster_jobs.inputs();
  static constexpr int outputs = cluster_jobs.outputs();

  template <typename F>
  SONOTILE_INLINE void each_strand(const F& f) const {
    share_out<cluster.own_strands()>([&](unsigned number) {
      if (number < cluster.combs_of(block_) * cluster.comb_lines() * cluster.strands)
        f(Strand(slab_, args_.frame, plane_, block_, number));
    });
  }

  SONOTILE_INLINE void invert(unsigned parity) const {
    if (threadIdx.x == 0)
      arrivals().announce(sizeof(Bin) * inputs * cluster.combs_of(block_) * cluster.comb_bins());
    arrivals().wait(parity);
    // Each thread that reads sends to every block, so the whole plane has been read by now.
    if (threadIdx.x == 0 && block_ == 0 && is_branch()) *branch_read() = args_.launch;
    ClusterRounds::along_combs<Way::inverse, inputs>();
    __syncthreads();
#pragma unroll 1
    for (int buffer = 0; buffer < inputs; ++buffer) rounds_.along_lines<Way::inverse>(buffer);
    __syncthreads();
  }

  SONOTILE_INLINE void finish() const {
    __syncthreads();
#pragma unroll 1
    for (int buffer = 0; buffer < outputs; ++buffer) rounds_.along_lines<Way::forward>(buffer);
    __syncthreads();
    ClusterRounds::along_combs<Way::forward, outputs>();
    // Clusters start in the order of their numbers, so the branch's is running or has ended.
    if (threadIdx.x == 0 && block_ == 0 && has_branch()) await_word(branch_read(), args_.launch);
    __syncwarp();
    release_shared();
    meet_cluster();
    acquire_shared();
#pragma unroll 1
    for (int buffer = 0; buffer < outputs; ++buffer) rounds_.gather(buffer, output(buffer));
  }

  /// Of the first job, which alone may branch.
  static constexpr ColumnJob trunk = cluster_jobs.before.jobs[0];
  [[nodiscard]] SONOTILE_INLINE bool is_branch() const {
    return Work::by_axis && axis_ == trunk.branch;
  }
  [[nodiscard]] SONOTILE_INLINE bool has_branch() const {
    return trunk.branch != no_field && axis_ == trunk.field;
  }
  [[nodiscard]] SONOTILE_INLINE volatile unsigned* branch_read() const {
    return args_.branches_read + plane_;
  }

  [[nodiscard]] SONOTILE_INLINE PlaneSpectrum spectrum(int field, Factor along_x,
                                                       Factor along_y) const {
    const auto table = [&](int axis, Factor factor) {
      return factor == Factor::none ? nullptr : slab_.factors[axis][factor];
    };
    return {slab_.work[field] + Index{plane_} * (cluster.plane_rows * cluster.pitch),
            table(0, along_x), table(1, along_y)};
  }
  [[nodiscard]] SONOTILE_INLINE PlaneSpectrum input(int buffer) const {
    const int field = Work::by_axis ? axis_ : buffer;
    return spectrum(is_branch() ? trunk.field : field, Work::inverse_factor(field),
                    is_branch() ? trunk.factor : Factor::none);
  }
  [[nodiscard]] SONOTILE_INLINE PlaneSpectrum output(int buffer) const {
    const int field = Work::by_axis ? axis_ : buffer;
    constexpr ColumnJobs after = cluster_jobs.after;
    Factor along_y = Factor::none;
#pragma unroll
    for (int i = 0; i < after.count; ++i) {
      if (field == i) along_y = after.jobs[i].factor;
    }
    return spectrum(field, Work::forward_factor(field), along_y);
  }

  const ClusterArguments& args_;
  const Work::View& slab_;
  int plane_;
  int axis_;
  int block_;
  ClusterRounds rounds_;
};

extern "C" __global__ void __launch_bounds__(block_threads, tiling::least_blocks)
    __cluster_dims__(cluster.blocks) work_in_clusters(const __grid_constant__ ClusterArguments args,
                                                      const __grid_constant__ Work::Job job,
                                                      const __grid_constant__ Work::View view) {
  if (threadIdx.x == 0) arrivals().open();
  meet_cluster();
  follow_previous_kernel();
  static_assert(cluster.blocks > 1 && (!tiling::loops || !Work::by_axis));
  unsigned parity = 0;
  for (unsigned task = args.first_task + blockIdx.x / cluster.blocks; task < args.end_task;
       task += gridDim.x / cluster.blocks) {
    ClusterTask(args, view, task).run(job, parity);
    if (!tiling::loops) break;
    parity ^= 1;
  }
  // A block's shared memory has to outlast the others' reads.
  meet_cluster();
}

}  // namespace sonotile::core::gpu

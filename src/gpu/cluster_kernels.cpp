#include "gpu/cluster_kernels.hpp"

#include <algorithm>

#include "gpu/kernels/arguments.hpp"
#include "gpu/plane_kernels.hpp"

namespace sonotile::core::gpu {

ClusterKernel::ClusterKernel(const ferry::Stream& stream, const ClusterStage& stage, int planes,
                             const jit::Binary& binary)
    : stage_(stage),
      kernel_(ferry::Module(stream.context(), binary.image.data()).kernel("work_in_clusters")),
      twiddles_(upload_tables(stream, cluster_twiddles(stage.tiling.shape))),
      branches_read_(stream.context(), sizeof(unsigned) * planes) {
  stream.fill32(branches_read_.data(), 0, planes);
  kernel_.allow_shared_bytes(shape_of(1).shared_bytes);
  kernel_.allow_large_clusters();
  resident_ = kernel_.resident_clusters(shape_of(planes * stage.jobs.plane_tasks()));
}

ferry::Launch ClusterKernel::shape_of(int clusters) const {
  const ClusterTiling& tiling = stage_.tiling;
  return {
      .grid = {static_cast<unsigned>(clusters * tiling.shape.blocks)},
      .block = {static_cast<unsigned>(tiling.threads)},
      .shared_bytes = static_cast<std::size_t>(tiling.shape.shared_bytes(stage_.jobs.inputs())),
      // Clusters that are placed among another kernel's blocks pack badly, and these would stay so.
      .overlap_previous = !tiling.loops};
}

void ClusterKernel::run(const ferry::Stream& stream, const Call& call, Range planes,
                        const Frame& frame, const SlabView& slab) {
  const int first = static_cast<int>(planes.begin) * stage_.jobs.plane_tasks();
  const int tasks = static_cast<int>(planes.size()) * stage_.jobs.plane_tasks();
  const int clusters = stage_.tiling.loops ? std::min(tasks, resident_) : tasks;
  const ClusterArguments arguments{.frame = frame,
                                   .twiddles = twiddles_.as<Bin>(),
                                   .first_task = first,
                                   .end_task = first + tasks,
                                   .branches_read = branches_read_.as<unsigned>(),
                                   .launch = ++launches_};
  launch_call(kernel_, stream, shape_of(clusters), arguments, call, slab);
}

}  // namespace sonotile::core::gpu

// The middle of a plane stage: inverse x transforms, physics, forward x transforms.

#include "gpu/kernels/row_pair.cuh"
#include "stages/row_work.hpp"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(block_threads, tiling::least_blocks)
    work_on_rows(const __grid_constant__ RowArguments args) {
  follow_previous_kernel();
  // The components of the same rows are neighbouring blocks, so they share maps in the cache.
  constexpr unsigned components = work == RowWork::velocity ? slab_traits.dimensions : 1;
  const unsigned block = block_number(args.line);
  const RowPair rows(args, static_cast<int>(threadIdx.x),
                     static_cast<int>(block / components) * 2 * tiling::lines, args.slab.rows);
  if (!rows.exists()) return;

  if constexpr (work == RowWork::velocity) {
    row_work::update_velocity(rows, args.job, static_cast<int>(block % components));
  } else if constexpr (work == RowWork::density) {
    row_work::update_density(rows, args.job);
  } else if constexpr (work == RowWork::pressure) {
    row_work::update_pressure(rows, args.job);
  } else if constexpr (work == RowWork::analyse) {
    row_work::analyse(rows, args.job);
  } else {
    row_work::synthesise(rows, args.job);
  }
}

}  // namespace sonotile::core::gpu

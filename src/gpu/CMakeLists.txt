include(EmbedSources)
add_subdirectory(jit)

add_library(sonotile_gpu STATIC
  cluster_kernels.cpp cluster_tiling.cpp device.cpp gpu_backend.cpp kernel_set.cpp plane_kernels.cpp plane_tiling.cpp
  programs.cpp stage_plan.cpp tiling.cpp wait_timer.cpp)
target_link_libraries(sonotile_gpu PUBLIC sonotile_engine sonotile_jit ferry::ferry)

sonotile_embed_sources(sonotile_gpu
  FUNCTION kernel_sources NAMESPACE sonotile::core::gpu BASE ${PROJECT_SOURCE_DIR}/src
  FILES
    base/embedding.hpp
    base/fft/butterfly.hpp
    base/fft/complex.hpp
    base/fft/roots.hpp
    base/index.hpp
    base/portable.hpp
    engine/field_work.hpp
    engine/slab_view.hpp
    engine/work.hpp
    gpu/kernels/arguments.hpp
    gpu/kernels/block.cuh
    gpu/kernels/cluster.cuh
    gpu/kernels/cluster_planes.cu
    gpu/kernels/cluster_rounds.cuh
    gpu/kernels/cluster_shape.hpp
    gpu/kernels/column_work.cuh
    gpu/kernels/columns.cu
    gpu/kernels/counters.cuh
    gpu/kernels/device.cuh
    gpu/kernels/fields.cu
    gpu/kernels/import.cu
    gpu/kernels/items.cu
    gpu/kernels/line_fft.cuh
    gpu/kernels/lines.cu
    gpu/kernels/plane_queue.hpp
    gpu/kernels/planes.cu
    gpu/kernels/point_pair.cuh
    gpu/kernels/point_run.cuh
    gpu/kernels/points.cu
    gpu/kernels/readings.cu
    gpu/kernels/row_pair.cuh
    gpu/kernels/rows.cu
    gpu/kernels/strand.cuh)

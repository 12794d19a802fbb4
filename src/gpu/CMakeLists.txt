include(EmbedSources)

add_library(sonotile_gpu STATIC
  device.cpp gpu_backend.cpp kernel_set.cpp plane_kernels.cpp plane_tiling.cpp programs.cpp tiling.cpp wait_timer.cpp)
target_link_libraries(sonotile_gpu PUBLIC sonotile_solver sonotile_jit ferry::ferry)

sonotile_embed_sources(sonotile_gpu
  FUNCTION kernel_sources NAMESPACE sonotile::core::gpu BASE ${PROJECT_SOURCE_DIR}/src
  FILES
    fft/butterfly.hpp
    fft/complex.hpp
    fft/roots.hpp
    gpu/kernels/arguments.hpp
    gpu/kernels/block.cuh
    gpu/kernels/column_work.cuh
    gpu/kernels/columns.cu
    gpu/kernels/counters.cuh
    gpu/kernels/device.cuh
    gpu/kernels/energy.cu
    gpu/kernels/fields.cu
    gpu/kernels/line_fft.cuh
    gpu/kernels/pencils.cu
    gpu/kernels/plane_queue.hpp
    gpu/kernels/planes.cu
    gpu/kernels/row_pair.cuh
    gpu/kernels/rows.cu
    gpu/kernels/sample.cu
    gpu/kernels/spread.cu
    model/embedding.hpp
    model/kinds.hpp
    model/portable.hpp
    physics/equations.hpp
    physics/multipliers.hpp
    stages/conversion_work.hpp
    stages/energy_work.hpp
    stages/field_work.hpp
    stages/pencil_work.hpp
    stages/row_work.hpp
    stages/sample_work.hpp
    stages/slab_view.hpp
    stages/spread_work.hpp
    stages/stage.hpp)

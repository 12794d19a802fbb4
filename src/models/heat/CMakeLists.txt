add_library(sonotile_heat STATIC
  chebyshev_terms.cpp
  domain.cpp
  jump_plan.cpp
  kernel_table.cpp
  layout.cpp
  medium.cpp
  problem.cpp
  protocol.cpp
  scheme.cpp
  slab.cpp
  slab_set.cpp
  solver.cpp
  stability.cpp
  stencil.cpp
  substeps.cpp
  train.cpp
  units.cpp)
target_link_libraries(sonotile_heat PUBLIC sonotile_common sonotile_cpu)
sonotile_add_cpu_kernels(sonotile_heat kernels/cpu.cpp)
sonotile_embed_sources(sonotile_heat
  FUNCTION heat_sources NAMESPACE sonotile::core::heat BASE ${PROJECT_SOURCE_DIR}/src
  FILES
    models/heat/kernels/equations.hpp
    models/heat/kernels/jump_work.hpp
    models/heat/kernels/map_work.hpp
    models/heat/kernels/pencil_work.hpp
    models/heat/kernels/point_work.hpp
    models/heat/kernels/row_work.hpp
    models/heat/kernels/view.hpp)

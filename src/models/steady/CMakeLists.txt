add_library(sonotile_steady STATIC
  error_estimate.cpp
  fitted_drive.cpp
  kernel_table.cpp
  layout.cpp
  medium.cpp
  plateau.cpp
  results.cpp
  scheme.cpp
  slab.cpp
  slab_set.cpp
  solver.cpp)
target_link_libraries(sonotile_steady PUBLIC sonotile_common sonotile_cpu)
sonotile_add_cpu_kernels(sonotile_steady kernels/cpu.cpp)
sonotile_embed_sources(sonotile_steady
  FUNCTION steady_sources NAMESPACE sonotile::core::steady BASE ${PROJECT_SOURCE_DIR}/src
  FILES
    models/steady/kernels/derived_work.hpp
    models/steady/kernels/equations.hpp
    models/steady/kernels/line_work.hpp
    models/steady/kernels/point_work.hpp
    models/steady/kernels/reading_work.hpp
    models/steady/kernels/row_work.hpp
    models/steady/kernels/view.hpp)

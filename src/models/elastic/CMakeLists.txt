add_library(sonotile_elastic STATIC
  advice.cpp
  kernel_table.cpp
  layout.cpp
  materials.cpp
  medium.cpp
  saved_state.cpp
  schedule.cpp
  shot.cpp
  slab.cpp
  stability.cpp)
target_link_libraries(sonotile_elastic PUBLIC sonotile_common sonotile_cpu)
sonotile_add_cpu_kernels(sonotile_elastic kernels/cpu.cpp)
sonotile_embed_sources(sonotile_elastic
  FUNCTION elastic_sources NAMESPACE sonotile::core::elastic BASE ${PROJECT_SOURCE_DIR}/src
  FILES
    models/common/kinds.hpp
    models/common/sensing.hpp
    models/elastic/kernels/energy_work.hpp
    models/elastic/kernels/equations.hpp
    models/elastic/kernels/field_work.hpp
    models/elastic/kernels/line_work.hpp
    models/elastic/kernels/point.hpp
    models/elastic/kernels/row_work.hpp
    models/elastic/kernels/sample_work.hpp
    models/elastic/kernels/source_work.hpp
    models/elastic/kernels/view.hpp)

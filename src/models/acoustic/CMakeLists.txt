add_library(sonotile_acoustic STATIC
  accumulators.cpp
  advice/advice.cpp
  advice/contrast.cpp
  advice/dispersion.cpp
  advice/stability.cpp
  advice/survey.cpp
  constants.cpp
  footprint.cpp
  growth_watch.cpp
  kernel_table.cpp
  layout.cpp
  loaded_medium.cpp
  medium.cpp
  sample_weights.cpp
  saved_pressure.cpp
  saved_state.cpp
  schedule.cpp
  settling.cpp
  shot.cpp
  slab.cpp)
target_link_libraries(sonotile_acoustic PUBLIC sonotile_common sonotile_cpu)
sonotile_add_cpu_kernels(sonotile_acoustic kernels/cpu.cpp)
sonotile_embed_sources(sonotile_acoustic
  FUNCTION acoustic_sources NAMESPACE sonotile::core::acoustic BASE ${PROJECT_SOURCE_DIR}/src
  FILES
    models/acoustic/kernels/conversion_work.hpp
    models/acoustic/kernels/energy_work.hpp
    models/acoustic/kernels/equations.hpp
    models/acoustic/kernels/jobs.hpp
    models/acoustic/kernels/multipliers.hpp
    models/acoustic/kernels/pencil_work.hpp
    models/acoustic/kernels/row_work.hpp
    models/acoustic/kernels/sample_work.hpp
    models/acoustic/kernels/spread_work.hpp
    models/acoustic/kernels/view.hpp
    models/common/kinds.hpp
    models/common/sensing.hpp)

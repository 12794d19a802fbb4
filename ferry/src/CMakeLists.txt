add_library(
  ferry STATIC
  c/devices.cpp
  c/events.cpp
  c/exchange.cpp
  c/halos.cpp
  c/paths.cpp
  c/ranks.cpp
  c/reductions.cpp
  c/status.cpp
  c/storage.cpp
  core/parallel.cpp
  core/shared_library.cpp
  core/text.cpp
  core/topology.cpp
  core/trace.cpp
  cuda/context.cpp
  cuda/driver.cpp
  cuda/inventory.cpp
  cuda/kernel.cpp
  cuda/memory.cpp
  cuda/pipeline.cpp
  cuda/stream.cpp
  exchange/connecting.cpp
  exchange/direct_link.cpp
  exchange/exchange.cpp
  exchange/exchange_state.cpp
  exchange/fabric.cpp
  exchange/flag_link.cpp
  exchange/grid.cpp
  exchange/message_link.cpp
  exchange/nccl.cpp
  exchange/nccl_link.cpp
  exchange/network.cpp
  exchange/packer.cpp
  exchange/planning.cpp
  exchange/probe.cpp
  exchange/reduction.cpp
  exchange/region.cpp
  exchange/routing.cpp
  exchange/sharing.cpp
  exchange/signal.cpp
  exchange/timing.cpp
  exchange/window.cpp
  ranks/collectives.cpp
  ranks/communicator.cpp
  ranks/launcher.cpp
  ranks/member.cpp
  ranks/mpi.cpp
  ranks/mpi_discovery.cpp
  ranks/placement.cpp
  ranks/wire.cpp
  storage/cufile.cpp
  storage/device_file.cpp
  storage/file.cpp
  storage/posix_file.cpp
  storage/requests.cpp
  storage/storage.cpp
  storage/stream_order.cpp)
add_library(ferry::ferry ALIAS ferry)
set_target_properties(ferry PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(ferry PUBLIC cxx_std_20)
target_include_directories(
  ferry
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(ferry PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
# Named outright, for clients whose linker is the C or the Fortran compiler.
target_link_libraries(ferry PRIVATE pthread ${CMAKE_DL_LIBS} $<INSTALL_INTERFACE:stdc++>
                                    $<INSTALL_INTERFACE:m>)

find_path(FERRY_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(FERRY_NVTX_INCLUDE_DIR)
  set_source_files_properties(
    core/trace.cpp PROPERTIES COMPILE_DEFINITIONS FERRY_HAVE_NVTX
                              COMPILE_OPTIONS "-isystem;${FERRY_NVTX_INCLUDE_DIR}")
endif()

# The C interface alone, for languages that load a library as they run. It stays loaded, because
# MPI may be ended from an exit handler.
add_library(ferry_shared SHARED $<TARGET_OBJECTS:ferry>)
add_library(ferry::shared ALIAS ferry_shared)
set_target_properties(
  ferry_shared
  PROPERTIES OUTPUT_NAME ferry
             EXPORT_NAME shared
             VERSION ${PROJECT_VERSION}
             SOVERSION ${PROJECT_VERSION_MAJOR}
             LINKER_LANGUAGE CXX
             LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
target_include_directories(ferry_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(ferry_shared PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
target_link_libraries(ferry_shared PRIVATE pthread ${CMAKE_DL_LIBS})

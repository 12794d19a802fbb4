add_library(sonotile_cpu STATIC cpu_backend.cpp host_memory.cpp line_plan.cpp)
target_link_libraries(sonotile_cpu PUBLIC sonotile_solver)

# Always optimised: a small shared function that was left out of line could otherwise be linked
# in its AVX-512 form and called on any processor.
function(add_cpu_kernels name)
  add_library(sonotile_cpu_${name} OBJECT kernels/stages.cpp)
  target_link_libraries(sonotile_cpu_${name} PRIVATE sonotile_model)
  target_compile_definitions(sonotile_cpu_${name} PRIVATE SONOTILE_ISA=${name})
  target_compile_options(sonotile_cpu_${name} PRIVATE -O2 -ffp-contract=fast -Wno-psabi ${ARGN})
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Inline checks of every pointer in the unrolled transforms would take minutes to compile.
    target_compile_options(sonotile_cpu_${name} PRIVATE
      --param=asan-instrumentation-with-call-threshold=0 -fno-sanitize-address-use-after-scope
      -fno-sanitize=null,alignment,pointer-overflow,object-size)
  endif()
  target_sources(sonotile_cpu PRIVATE $<TARGET_OBJECTS:sonotile_cpu_${name}>)
endfunction()

add_cpu_kernels(generic)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_cpu_kernels(avx2 -mavx2 -mfma)
  add_cpu_kernels(avx512 -mavx512f -mfma)
endif()

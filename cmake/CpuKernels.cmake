# sonotile_add_cpu_kernels(TARGET file...)
#
# Compiles the files into TARGET once for each instruction set, with SONOTILE_ISA as its name.
include_guard(GLOBAL)

function(sonotile_add_cpu_kernels target)
  set(sets generic)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND sets avx2 avx512)
  endif()
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags -mavx512f -mfma)
  foreach(set IN LISTS sets)
    set(objects ${target}_${set})
    add_library(${objects} OBJECT ${ARGN})
    target_link_libraries(${objects} PRIVATE sonotile_base)
    target_compile_definitions(${objects} PRIVATE SONOTILE_ISA=${set})
    # Always optimised: a small shared function that was left out of line could otherwise be linked
    # in its AVX-512 form and called on any processor.
    target_compile_options(${objects} PRIVATE -O2 -ffp-contract=fast -Wno-psabi ${${set}_flags})
    if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
      # Inline checks of every pointer in the unrolled transforms would take minutes to compile.
      target_compile_options(${objects} PRIVATE
        --param=asan-instrumentation-with-call-threshold=0 -fno-sanitize-address-use-after-scope
        -fno-sanitize=null,alignment,pointer-overflow,object-size)
    endif()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endforeach()
endfunction()

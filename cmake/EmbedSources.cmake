# sonotile_embed_sources(TARGET FUNCTION name NAMESPACE namespace BASE folder FILES file...)
#
# Compiles the text of source files into TARGET, for compilation at run time. FILES are relative to
# BASE, and are included by the same relative names. TARGET's sources can then use
#
#   #include "embedded/NAME.hpp"
#   std::vector<sonotile::core::SourceFile> NAMESPACE::NAME();
#
# The build also runs this file as a script, whenever one of the FILES has changed.

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  set(entries "")
  foreach(name IN LISTS FILES)
    file(READ "${BASE}/${name}" text)
    if(text MATCHES "\\)embedded\"")
      message(FATAL_ERROR "${name} cannot be embedded: it contains the delimiter )embedded\"")
    endif()
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}"
    "#include \"embedded/${FUNCTION}.hpp\"\n\n"
    "std::vector<sonotile::core::SourceFile> ${NAMESPACE}::${FUNCTION}() {\n"
    "  return {\n${entries}  };\n}\n")
  return()
endif()

include_guard(GLOBAL)

function(sonotile_embed_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FUNCTION;NAMESPACE;BASE" "FILES")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/embedded/${arg_FUNCTION}")
  file(CONFIGURE OUTPUT "${stem}.hpp" @ONLY CONTENT [[
#pragma once

#include <vector>

#include "base/source_file.hpp"

namespace @arg_NAMESPACE@ {
std::vector<sonotile::core::SourceFile> @arg_FUNCTION@();
}
]])
  list(TRANSFORM arg_FILES PREPEND "${arg_BASE}/" OUTPUT_VARIABLE paths)
  add_custom_command(
    OUTPUT "${stem}.cpp"
    COMMAND ${CMAKE_COMMAND} "-DOUTPUT=${stem}.cpp" "-DFUNCTION=${arg_FUNCTION}"
            "-DNAMESPACE=${arg_NAMESPACE}" "-DBASE=${arg_BASE}" "-DFILES=${arg_FILES}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${paths} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding ${arg_FUNCTION}"
    VERBATIM)
  target_sources(${target} PRIVATE "${stem}.cpp")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/src")
endfunction()

#pragma once

#include <string>

#include "model/recording.hpp"

// The sidecar with which ParaView opens an output's whole-grid results.

namespace sonotile {

/// "out.xdmf" for "out.h5". Throws an Error if the output's name cannot stand in such a file.
[[nodiscard]] std::string xdmf_path(const std::string& output);

void write_xdmf(const std::string& output, const Grid& grid, const Recording& recording);

}  // namespace sonotile

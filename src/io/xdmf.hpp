#pragma once

#include <string>
#include <vector>

#include "base/grid.hpp"
#include "io/permissions.hpp"

// The sidecar with which ParaView opens an output's whole-grid results.

namespace sonotile::core {

/// "out.xdmf" for "out.h5".
[[nodiscard]] std::string xdmf_path(const std::string& output);

/// Throws an Error if the output's name cannot stand in a sidecar.
void require_name_for_xdmf(const std::string& output);

/// Whether the file at `path` is a sidecar that write_xdmf made for an output of this name.
[[nodiscard]] bool is_xdmf_of(const std::string& path, const std::string& output);

void write_xdmf(const std::string& output, const Grid& grid, const std::vector<std::string>& fields,
                const std::optional<Permissions>& permissions);

}  // namespace sonotile::core

#pragma once

#include <filesystem>

#include "gpu/jit/program.hpp"

namespace sonotile::core::emulator {

/// Compiles a CUDA program with the host's C++ compiler into a shared object that exports
/// NAME_launch for each kernel, and is linked to `runtime`. The image is empty on failure.
jit::Binary compile_for_host(const jit::Program& program, const std::filesystem::path& runtime);

}  // namespace sonotile::core::emulator

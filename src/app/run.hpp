#pragma once

#include "cli/console.hpp"
#include "cli/options.hpp"

namespace sonotile {

/// Takes an input file to its output file. Throws if anything fails.
void run(const Options& options, Console& console);

}  // namespace sonotile

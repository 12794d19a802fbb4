#pragma once

// Sonotile's C++ interface. Units are SI, except `alpha_coeff`. The library never prints, exits,
// handles signals or starts MPI.

#include "sonotile/heat.hpp"        // IWYU pragma: export
#include "sonotile/simulation.hpp"  // IWYU pragma: export

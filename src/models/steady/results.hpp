#pragma once

#include <optional>
#include <vector>

#include "models/steady/solver.hpp"

namespace sonotile::core::steady {

/// Collective, and only rank 0 has a sink. Writes the real part of the pressure's phasor times
/// `factor`.
void write_pressure_part(const Solver& solver, std::complex<double> factor,
                         const std::optional<FieldSink>& sink);

/// For each of this rank's slabs, the heat that an amplitude of 1 Pa deposits at its sensors.
using HeatFactors = std::vector<std::vector<float>>;

/// Empty unless heat is recorded. A run reads them before it lets go of its input.
[[nodiscard]] HeatFactors heat_factors(const Solver& solver, const Problem& problem,
                                       const Recording& recording, ProblemData& data);

/// Collective, and only rank 0 has a sink. Writes what a run in time would record of the settled
/// wave: a series is the tone at that run's times, and an extreme is the amplitude.
void write_results(const Solver& solver, const Problem& problem, const Recording& recording,
                   const HeatFactors& heat, ResultSink* sink);

}  // namespace sonotile::core::steady

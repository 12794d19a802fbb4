#pragma once

#include <optional>

#include "models/common/streams.hpp"
#include "models/steady/drive.hpp"

namespace sonotile::core::steady {

/// The tones that a problem's signals settle to, timed as k-Wave's steps would inject them. Without
/// a `frequency`, that is fitted too. Throws an Error that names a signal which is not one steady
/// tone.
[[nodiscard]] Drive fitted_drive(const Problem& problem, ProblemData& data,
                                 std::optional<double> frequency);

}  // namespace sonotile::core::steady

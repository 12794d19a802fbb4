#pragma once

#include "api/shot_plan.hpp"

namespace sonotile::api {

/// Gives `write` the datasets of a k-Wave input file, one at a time.
void describe_k_wave_input(ShotPlan& plan, const std::function<void(InputDataset)>& write);

}  // namespace sonotile::api

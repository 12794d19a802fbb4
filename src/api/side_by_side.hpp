#pragma once

#include <span>

#include "api/lane.hpp"

namespace sonotile::api {

/// How many shots one device should run at a time: a pure function. A small grid cannot fill a GPU,
/// and its stages are too short to share among threads. `room` is the number of shots that fit.
[[nodiscard]] int lanes_for(Index points, std::optional<int> cpu_threads, Index room);

/// Collective. Deals the shots to the ranks in turn, each of which runs its own on all its lanes at
/// once. Every rank is given every result, in order, on the calling thread.
void run_side_by_side(std::span<const std::unique_ptr<Lane>> lanes,
                      const ferry::Communicator& ranks, std::span<const Shot> shots,
                      const std::function<void(const Shot&, Result)>& deliver,
                      const Progress& progress);

}  // namespace sonotile::api

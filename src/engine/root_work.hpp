#pragma once

#include <ferry/communicator.hpp>
#include <functional>

#include "base/index.hpp"

namespace sonotile::core {

/// Collective. Runs `work`, which must not communicate, on rank 0, for as long as it takes: the
/// other ranks hear that it goes on, so they time out only if rank 0 itself is lost. If it throws,
/// all do.
void on_root(const ferry::Communicator& ranks, const std::function<void()>& work);

/// Collective. Runs `write`, which hands so many values to a file or an array, on rank 0.
void deliver(const ferry::Communicator& ranks, Index values, const std::function<void()>& write);

/// Collective. Runs `work`, which must not communicate. If it throws a Divergence on any rank, all
/// of them do.
void diverge_together(const ferry::Communicator& ranks, const std::function<void()>& work);

}  // namespace sonotile::core

#pragma once

#include <memory>

#include "exchange/network.hpp"

namespace ferry {

/// Collective. Sends a pattern over the transport and compares it; fails on all ranks together.
void probe(const std::shared_ptr<Network>& network, Transport transport);

/// Collective. The seconds in which every endpoint passes `bytes` to the next, on the present
/// routes.
[[nodiscard]] double time_routes(const std::shared_ptr<Network>& network, std::size_t bytes);

}  // namespace ferry

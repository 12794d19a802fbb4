#pragma once

#include <memory>

#include "exchange/network.hpp"

namespace ferry {

/// Collective. Sends a pattern over the transport and compares it; fails on all ranks together.
void probe(const std::shared_ptr<Network>& network, Transport transport);

}  // namespace ferry

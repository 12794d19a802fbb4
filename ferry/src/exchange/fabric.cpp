#include "ferry/fabric.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "exchange/network.hpp"
#include "exchange/probe.hpp"

namespace ferry {
namespace {

void start_nccl(Network& network) {
  const Routing& routing = network.routing;
  std::map<int, Context> contexts;
  for (int endpoint = network.first_local; network.is_local(endpoint); ++endpoint) {
    if (const Engines* device = network.engines(endpoint))
      contexts.emplace(endpoint, device->context);
  }
  std::unique_ptr<Nccl> nccl;
  network.ranks.together([&] {
    if (routing.demand == Transport::automatic && routing.shares_gpu()) {
      fail(Failure::unavailable, "NCCL wants a GPU for each endpoint");
    }
    nccl = std::make_unique<Nccl>(routing, contexts);
  });
  const auto first =
      std::ranges::find_if(routing.sites, [](const Site& site) { return site.on_device(); });
  nccl->connect(network.ranks, first->rank);
  network.nccl = std::move(nccl);
}

void start_cuda_aware_mpi(const Network& network) {
  network.ranks.together([&] {
    // A wrong yes ends in a crash, so a doubt counts as no unless the user asked for this path.
    const MpiInfo& info = network.ranks.mpi();
    const bool demanded = network.routing.demand == Transport::mpi;
    if (info.cuda < (demanded ? Support::unknown : Support::yes)) {
      fail(Failure::unavailable, info.cuda_reason);
    }
    // MPI may move a device message on during any of its calls, and needs a context for that.
    for (int endpoint = network.first_local; network.is_local(endpoint); ++endpoint) {
      if (const Engines* device = network.engines(endpoint)) mpi::lend_context(device->context);
    }
  });
}

/// Starts a transport for device memory and checks it. False if it had to be withdrawn.
bool establish(const std::shared_ptr<Network>& network, Transport transport) {
  try {
    if (transport == Transport::nccl && !network->nccl) start_nccl(*network);
    if (transport == Transport::mpi) start_cuda_aware_mpi(*network);
    probe(network, transport);
    return true;
  } catch (const Error& error) {
    if (transport == Transport::staged || !network->member().agreed_failure()) throw;
    if (transport == Transport::nccl) network->nccl.reset();
    network->routing.withdrawn[transport] = error.what();
    network->fallbacks.push_back({transport, error.what()});
    return false;
  }
}

void note_missing_peer_access(Network& network) {
  if (network.routing.no_access.empty()) return;
  const auto [a, b] = *network.routing.no_access.begin();
  const bool one_process = network.site(a).process == network.site(b).process;
  network.fallbacks.push_back(
      {one_process ? Transport::p2p : Transport::ipc,
       text("the GPUs of endpoints ", a, " and ", b, " have no peer access")});
}

}  // namespace

Fabric::Fabric(const Communicator& ranks, const std::vector<std::optional<Context>>& endpoints,
               FabricOptions options)
    : network_(std::make_shared<Network>(ranks, endpoints, options)) {
  if (options.transport == Transport::automatic) note_missing_peer_access(*network_);
  // Withdrawing one transport moves its pairs to others, which are then checked afresh.
  std::vector<Transport> wanted;
  do {
    ranks.together([&] { wanted = network_->routing.in_use(true); });
  } while (!std::ranges::all_of(wanted, [&](Transport t) { return establish(network_, t); }));
}

int Fabric::size() const { return network_->routing.size(); }
int Fabric::first_local() const { return network_->first_local; }
int Fabric::local_count() const { return network_->local_count(); }
int Fabric::rank_of(int endpoint) const { return network_->site(endpoint).rank; }
const Communicator& Fabric::communicator() const { return network_->ranks; }
std::vector<Transport> Fabric::transports() const { return network_->routing.in_use(); }
const std::vector<Fallback>& Fabric::fallbacks() const { return network_->fallbacks; }
bool Fabric::shares_gpu() const { return network_->routing.shares_gpu(); }

Transport Fabric::transport(int from, int to) const {
  std::ignore = network_->site(from);
  std::ignore = network_->site(to);
  return network_->routing.route(from, to);
}

bool Fabric::addressable(int a, int b) const {
  std::ignore = transport(a, b);
  return network_->routing.addressable(a, b);
}

bool Fabric::all_addressable() const {
  for (int a = 0; a < size(); ++a) {
    for (int b = a + 1; b < size(); ++b) {
      if (!addressable(a, b)) return false;
    }
  }
  return true;
}

void Fabric::progress() const {
  network_->wait("progress", [] { return true; });
}

void Fabric::synchronize(const Stream& stream) const {
  network_->wait("a stream", [&] { return stream.done(); });
}

}  // namespace ferry

#include "ferry/fabric.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "exchange/network.hpp"
#include "exchange/probe.hpp"
#include "ferry/launcher.hpp"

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
    network->note_fallback({transport, error.what()});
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

/// Collective. Launchers may pass a variable to the first node only, so rank 0's counts for all.
std::string setting(const Network& network, const char* name) {
  return network.ranks.broadcast(process_environment()(name).value_or(""));
}

/// Collective. Has ipc ordered on the devices, if that is wanted and a pattern arrives that way.
void choose_ipc_order(const std::shared_ptr<Network>& network) {
  const std::string wanted = setting(*network, "FERRY_IPC_ORDER");
  network->ranks.together([&] {
    if (wanted.empty() || wanted == "host" || wanted == "device") return;
    fail(Failure::invalid_argument, "FERRY_IPC_ORDER is '", wanted, "'; give host or device");
  });
  // A stream that waits on a flag can keep a shared GPU from the process that would raise it.
  if (wanted == "host" || (wanted.empty() && network->routing.shares_gpu())) {
    network->why_no_flags = wanted.empty() ? "ranks share a GPU" : "FERRY_IPC_ORDER is host";
    return;
  }
  try {
    network->uses_flags = true;
    probe(network, Transport::ipc);
  } catch (const Error& error) {
    if (!network->member().agreed_failure()) throw;
    network->uses_flags = false;
    network->why_no_flags = text("ordering on the devices failed: ", error.what());
  }
}

/// Collective. Starts and checks the transports that the present order of preference leads to.
void settle_routes(const std::shared_ptr<Network>& network) {
  // Withdrawing one transport moves its pairs to others, which are then checked afresh.
  std::vector<Transport> wanted;
  do {
    network->ranks.together([&] { wanted = network->routing.in_use(true); });
  } while (!std::ranges::all_of(wanted, [&](Transport t) { return establish(network, t); }));
  const bool undecided = !network->uses_flags && network->why_no_flags.empty();
  if (undecided && std::ranges::count(wanted, Transport::ipc) > 0) choose_ipc_order(network);
}

/// Collective. Puts each transport first in turn, and keeps the order that is quickest.
void choose_fastest(const std::shared_ptr<Network>& network, std::size_t bytes) {
  Routing& routing = network->routing;
  const std::vector<Transport> usual = routing.order;
  std::vector<Transport> best = usual;
  double least = INFINITY;
  std::set<std::vector<Transport>> tried;
  std::vector<std::string> times;
  for (const Transport candidate : usual) {
    routing.order = usual;
    routing.prefer({candidate});
    if (tried.contains(routing.in_use())) continue;
    settle_routes(network);
    const std::vector<Transport> used = routing.in_use();
    if (!tried.insert(used).second || used.empty()) continue;
    const double seconds = time_routes(network, bytes);
    std::vector<std::string> names;
    names.reserve(used.size());
    for (const Transport transport : used) names.emplace_back(to_string(transport));
    times.push_back(text(join(names, " with "), ' ', std::lround(seconds * 1e6), " us"));
    if (seconds < least) best = routing.order;
    least = std::min(least, seconds);
  }
  routing.order = std::move(best);
  routing.why_order = text("the fastest for ", bytes, " bytes (", join(times, ", "), ')');
}

/// Collective. Without a plugin for the network NCCL quietly takes sockets, and only timing shows
/// whether a CUDA-aware MPI is faster.
bool has_rivals_between_nodes(const Network& network) {
  const int aware = network.ranks.mpi().cuda == Support::yes ? 1 : 0;
  return network.ranks.node_count() > 1 &&
         std::ranges::count(network.routing.in_use(true), Transport::nccl) > 0 &&
         std::ranges::min(network.ranks.all_gather_value(aware)) == 1;
}

/// Collective. Follows the program's preference, or else the site's.
void steer(const std::shared_ptr<Network>& network, const std::string& programs) {
  std::string words = network->ranks.broadcast(programs);
  const char* source = words.empty() ? "FERRY_TRANSPORT" : "the program's preference";
  if (words.empty()) words = setting(*network, source);
  Preference preference;
  network->ranks.together([&] { preference = Preference::parse(words, source); });
  network->routing.prefer(preference.first);
  if (!preference.first.empty()) network->routing.why_order = text(source, " is ", words);
  if (words.empty() && has_rivals_between_nodes(*network))
    preference.timed_bytes = std::size_t{4} << 20;
  if (preference.timed_bytes > 0) choose_fastest(network, preference.timed_bytes);
}

}  // namespace

Fabric::Fabric(const Communicator& ranks, const std::vector<std::optional<Context>>& endpoints,
               const FabricOptions& options)
    : network_(std::make_shared<Network>(ranks, endpoints, options)) {
  if (options.transport == Transport::automatic) {
    note_missing_peer_access(*network_);
    steer(network_, options.preference);
  }
  settle_routes(network_);
}

int Fabric::size() const { return network_->routing.size(); }
int Fabric::first_local() const { return network_->first_local; }
int Fabric::local_count() const { return network_->local_count(); }
int Fabric::rank_of(int endpoint) const { return network_->site(endpoint).rank; }
const Communicator& Fabric::communicator() const { return network_->ranks; }
const std::vector<Fallback>& Fabric::fallbacks() const { return network_->fallbacks; }
bool Fabric::shares_gpu() const { return network_->routing.shares_gpu(); }

std::vector<Transport> Fabric::transports() const {
  std::vector<Transport> used = network_->routing.in_use();
  if (network_->has_staged_stand_in && std::ranges::count(used, Transport::staged) == 0) {
    used.push_back(Transport::staged);
  }
  return used;
}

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

#include "exchange/network.hpp"

#include <algorithm>
#include <map>

#include "core/archive.hpp"
#include "exchange/exchange_state.hpp"

namespace ferry {

Kernel Engines::kernel(const std::string& name) const {
  constexpr const char* ptx =
#include "exchange/kernels/kernels.ptx.inc"
      ;
  if (!kernels) kernels.emplace(context, ptx);
  return kernels->kernel(name);
}

struct Network::Advert {
  std::string uuid;
  const Context* context;  ///< Has a meaning in its own process only.
};

Network::Network(Communicator communicator, const std::vector<std::optional<Context>>& endpoints,
                 const FabricOptions& options)
    : ranks(std::move(communicator)), chunk_bytes(options.chunk_bytes), engines_(endpoints.size()) {
  std::string mine = packed(options.transport, options.chunk_bytes);
  ranks.together([&] {
    if (chunk_bytes == 0 || chunk_bytes > Wire::largest_message) {
      fail(Failure::invalid_argument, "a chunk has 1 byte to 1 GiB, not ", chunk_bytes, " bytes");
    }
    for (std::size_t i = 0; i < endpoints.size(); ++i) {
      const Context* context = endpoints[i] ? &engines_[i].emplace(*endpoints[i]).context : nullptr;
      mine += packed(context != nullptr ? context->device().uuid : std::string(), context);
    }
  });

  routing.demand = options.transport;
  std::vector<Advert> adverts;
  std::map<std::pair<int, std::string>, int> gpus;
  bool agreed = true;
  int rank = 0;
  for (const std::string& message : ranks.all_gather(mine)) {
    if (rank == ranks.rank()) first_local = routing.size();
    Reader reader(message);
    agreed &= reader.next<Transport>() == options.transport;
    agreed &= reader.next<std::size_t>() == chunk_bytes;
    while (!reader.empty()) {
      adverts.push_back({reader.next<std::string>(), reader.next<const Context*>()});
      Site place{rank, member().seat(rank).process, ranks.node_of(rank)};
      if (adverts.back().context != nullptr) {
        place.gpu =
            gpus.emplace(std::pair(place.node, adverts.back().uuid), gpus.size()).first->second;
      }
      routing.sites.push_back(place);
    }
    ++rank;
  }
  if (!agreed) {
    ranks.together(
        [] { fail(Failure::invalid_argument, "the ranks chose different transports or chunks"); });
  }
  map_peers(adverts);
}

void Network::map_peers(const std::vector<Advert>& adverts) {
  std::string refused;
  ranks.together([&] {
    for (int a = first_local; is_local(a); ++a) {
      if (engines(a) == nullptr || routing.size() == 1) continue;
      const Context& context = engines(a)->context;
      const std::vector<int>& peers = context.device().peers;
      const std::vector<DeviceInfo> visible = inventory(context.driver());
      for (int b = 0; b < routing.size(); ++b) {
        if (!site(b).on_device() || site(b).node != site(a).node) continue;
        // A GPU that this process cannot see may still be within reach; the pattern will tell.
        const auto out_of_reach = [&](const DeviceInfo& device) {
          return device.uuid == adverts[b].uuid && site(b).gpu != site(a).gpu &&
                 std::ranges::find(peers, device.ordinal) == peers.end();
        };
        const bool mapped = site(b).process == site(a).process
                                ? context.enable_peer_access(*adverts[b].context)
                                : std::ranges::none_of(visible, out_of_reach);
        if (!mapped) refused += packed(std::min(a, b), std::max(a, b));
      }
    }
  });
  for (const std::string& message : ranks.all_gather(refused)) {
    for (Reader reader(message); !reader.empty();) {
      routing.no_access.insert({reader.next<int>(), reader.next<int>()});
    }
  }
}

Network::~Network() {
  if (nccl) retire(true, [] {});
  nccl.reset();
}

bool Network::is_local(int endpoint) const {
  return endpoint >= first_local && endpoint < first_local + local_count();
}

const Site& Network::site(int endpoint) const {
  if (endpoint < 0 || endpoint >= routing.size()) {
    fail(Failure::invalid_argument, "there is no endpoint ", endpoint, " among ", routing.size());
  }
  return routing.sites[endpoint];
}

const Engines* Network::engines(int local_endpoint) const {
  const std::optional<Engines>& entry = engines_.at(local_endpoint - first_local);
  return entry ? &*entry : nullptr;
}

void Network::require_one_each(std::size_t count, const char* things) const {
  if (count != engines_.size()) {
    fail(Failure::invalid_argument, "rank ", ranks.rank(), " has ", engines_.size(),
         " endpoints but gave ", count, ' ', things);
  }
}

std::optional<Stream> Network::borrow(int local_endpoint, const Stream* stream) const {
  const Engines* device = engines(local_endpoint);
  if (device == nullptr && stream == nullptr) return std::nullopt;
  if (device == nullptr || stream == nullptr || stream->context() != device->context) {
    fail(Failure::invalid_argument, "endpoint ", local_endpoint,
         device == nullptr ? " is on the host and takes no stream"
                           : " needs a stream of its own context");
  }
  return Stream::borrow(device->context, stream->native());
}

void Network::note_fallback(const Fallback& fallback) {
  if (std::ranges::count(fallbacks, fallback.reason, &Fallback::reason) == 0)
    fallbacks.push_back(fallback);
}

void Network::progress() {
  if (nccl) std::ignore = nccl->idle();
  for (Exchange::State* exchange : started) exchange->advance();
}

void Network::wait(const char* what, const std::function<bool()>& done) {
  or_report([&] {
    member().wait(what, [&] {
      progress();
      return done();
    });
  });
}

void Network::or_report(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    ranks.report_failure(error.what());
    member().handle_failure();
    // NCCL's kernels would wait for the peers for ever, and every cuMemFree with them.
    nccl.reset();
    throw;
  }
}

void Network::retire(bool shared, const std::function<void()>& close) noexcept {
  try {
    if (!member().in_step()) {
      nccl.reset();
      return;
    }
    const bool unwinding_together = member().agreed_failure();
    for (const std::optional<Engines>& device : engines_) {
      if (!device) continue;
      wait("the last transfers", [&] {
        return device->outbound.done() && device->inbound.done() && device->collective.done() &&
               device->flagged.done();
      });
      if (shared) device->context.synchronize();
    }
    close();
    if (shared) ranks.barrier();
    if (unwinding_together) member().note_agreed_failure();
  } catch (const std::exception&) {
    // The failure has been reported, and the caller's next wait throws it.
    member().fall_out_of_step();
  }
}

}  // namespace ferry

#include "exchange/routing.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.hpp"

namespace ferry {
namespace {

constexpr std::array<std::string_view, 6> names{"auto", "p2p", "ipc", "mpi", "nccl", "staged"};

}  // namespace

std::string_view to_string(Transport transport) { return names.at(static_cast<int>(transport)); }

Transport parse_transport(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail(Failure::invalid_argument, "'", name,
         "' is no transport; choose auto, p2p, ipc, mpi, nccl or staged");
  }
  return static_cast<Transport>(found - names.begin());
}

Preference Preference::parse(const std::string& words, const std::string& source) {
  constexpr std::string_view timed = "fastest";
  const auto refuse = [&] {
    fail(Failure::invalid_argument, source, " is '", words,
         "'; give fastest, fastest:BYTES up to 1 GiB, or a list of p2p, ipc, mpi, nccl and staged");
  };
  Preference preference;
  if (words == timed) {
    preference.timed_bytes = std::size_t{256} << 10;
  } else if (words.starts_with(text(timed, ':'))) {
    const char* end = words.data() + words.size();
    const char* read = std::from_chars(&words[timed.size() + 1], end, preference.timed_bytes).ptr;
    if (read != end || preference.timed_bytes == 0 || preference.timed_bytes > 1U << 30) refuse();
  } else if (words != to_string(Transport::automatic)) {
    for (const std::string& name : split(words, ',')) {
      if (std::find(names.begin() + 1, names.end(), name) == names.end()) refuse();
      preference.first.push_back(parse_transport(name));
    }
  }
  return preference;
}

std::string_view Routing::obstacle(Transport transport, int a, int b) const {
  const Site& one = sites[a];
  const Site& other = sites[b];
  const bool devices = one.on_device() && other.on_device();
  const bool hosts = !one.on_device() && !other.on_device();
  const bool one_process = one.process == other.process;
  const bool copies = transport == Transport::p2p || transport == Transport::ipc;
  const bool needs_processes = transport == Transport::ipc || transport == Transport::mpi;
  const bool needs_devices = transport == Transport::ipc || transport == Transport::nccl;

  if (transport == Transport::staged) return {};
  if (transport == Transport::p2p && !one_process) return "they are in different processes";
  if (needs_processes && one_process) return "they are in one process";
  if (needs_devices && !devices) return "it carries device memory only";
  if (transport == Transport::ipc && one.node != other.node) return "they are on different nodes";
  if (hosts) return {};
  if (!devices) return "one is on the host and the other on a GPU";
  if (copies && no_access.contains(std::minmax(a, b))) {
    return "their GPUs have no peer access";
  }
  // Whichever of NCCL and MPI comes first takes all that the other could, except inside a process.
  if (transport == Transport::nccl && !withdrawn.contains(Transport::mpi) &&
      std::ranges::find(order, Transport::mpi) < std::ranges::find(order, transport)) {
    return "mpi comes first, and the two at once can deadlock";
  }
  const auto found = withdrawn.find(transport);
  return found != withdrawn.end() ? std::string_view(found->second) : std::string_view();
}

Transport Routing::route(int a, int b) const {
  if (a == b) return Transport::p2p;
  if (demand == Transport::automatic) {
    return *std::ranges::find_if(order, [&](Transport t) { return obstacle(t, a, b).empty(); });
  }
  const bool between_processes = demand == Transport::ipc || demand == Transport::mpi;
  if (between_processes && sites[a].process == sites[b].process) {
    return obstacle(Transport::p2p, a, b).empty() ? Transport::p2p : Transport::staged;
  }
  if (const std::string_view reason = obstacle(demand, a, b); !reason.empty()) {
    fail(Failure::unavailable, "transport ", to_string(demand), " cannot join endpoints ", a,
         " and ", b, ": ", reason);
  }
  return demand;
}

std::string Routing::explain(int a, int b) const {
  if (a == b) return "the endpoint is its own peer";
  const Transport taken = route(a, b);
  if (demand != Transport::automatic) {
    return text(to_string(demand), " was demanded",
                taken == demand ? "" : ", but they are in one process");
  }
  std::string words =
      why_order.empty() ? "the first in auto's order that can join them" : why_order;
  for (auto passed = order.begin(); *passed != taken; ++passed) {
    words += text("; not ", to_string(*passed), ": ", obstacle(*passed, a, b));
  }
  return words;
}

void Routing::prefer(const std::vector<Transport>& first) {
  std::ranges::stable_sort(order, {}, [&](Transport t) { return std::ranges::find(first, t); });
}

std::vector<Transport> Routing::in_use(bool devices_only) const {
  std::set<Transport> used;
  bool demand_met = demand == Transport::automatic || size() < 2;
  for (int a = 0; a < size(); ++a) {
    for (int b = a + 1; b < size(); ++b) {
      const Transport transport = route(a, b);
      demand_met |= transport == demand;
      if (!devices_only || sites[a].on_device() || sites[b].on_device()) used.insert(transport);
    }
  }
  if (!demand_met) {
    fail(Failure::unavailable, "transport ", to_string(demand),
         " joins processes, and all endpoints are in one; use p2p, or start several ranks");
  }
  return {used.begin(), used.end()};
}

bool Routing::addressable(int a, int b) const {
  const Transport transport = route(a, b);
  return transport == Transport::p2p || transport == Transport::ipc;
}

bool Routing::shares_gpu() const {
  std::set<int> seen;
  return std::ranges::any_of(
      sites, [&](const Site& site) { return site.on_device() && !seen.insert(site.gpu).second; });
}

}  // namespace ferry

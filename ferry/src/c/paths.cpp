#include "c/exchange_handles.hpp"

using namespace ferry;
using namespace ferry::c;

namespace {

template <typename T>
const T& entry(const std::vector<T>& list, int index, const char* what) {
  if (index < 0 || index >= std::ssize(list)) {
    fail(Failure::invalid_argument, "there is no ", what, ' ', index, " among ", list.size());
  }
  return list[index];
}

const char* c_name(Transport transport) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals
  return to_string(transport).data();
}

}  // namespace

ferry_exchange::ferry_exchange(const Fabric& fabric, const std::vector<Plan>& plans)
    : exchange(fabric, plans) {
  std::vector<Transport> used = exchange.transports();
  if (used.empty() && !exchange.paths().empty()) used = {exchange.paths().front().transport};
  for (const Transport transport : used)
    transports += text(transports.empty() ? "" : ",", to_string(transport));
}

const char* ferry_exchange_transports(const ferry_exchange* exchange) {
  return exchange != nullptr ? exchange->transports.c_str() : nullptr;
}

int ferry_exchange_path_count(const ferry_exchange* exchange) {
  return exchange != nullptr ? static_cast<int>(exchange->exchange.paths().size()) : -1;
}

ferry_status ferry_exchange_path(const ferry_exchange* exchange, int index, ferry_path* path) {
  return guarded([&] {
    const Path& p = entry(need(exchange, "the exchange").exchange.paths(), index, "path");
    need(path, "the place for the path") = {p.from, p.to, p.packed ? 1 : 0, c_name(p.transport),
                                            p.reason.c_str()};
  });
}

const char* ferry_exchange_capture_obstacle(const ferry_exchange* exchange) {
  return exchange != nullptr ? exchange->exchange.capture_obstacle().c_str() : nullptr;
}

int ferry_fabric_fallback_count(const ferry_fabric* fabric) {
  return fabric != nullptr ? static_cast<int>(fabric->fabric.fallbacks().size()) : -1;
}

ferry_status ferry_fabric_fallback(const ferry_fabric* fabric, int index,
                                   ferry_fallback* fallback) {
  return guarded([&] {
    const Fallback& f = entry(need(fabric, "the fabric").fabric.fallbacks(), index, "fallback");
    need(fallback, "the place for the fallback") = {c_name(f.transport), f.reason.c_str()};
  });
}

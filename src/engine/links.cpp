#include "engine/links.hpp"

#include <numeric>

namespace sonotile::core {
namespace {

class ExchangeDelivery final : public Delivery {
 public:
  explicit ExchangeDelivery(ferry::Exchange exchange) : exchange_(std::move(exchange)) {}

  void start() override { exchange_.start(); }
  void finish() override { exchange_.finish(); }

 private:
  ferry::Exchange exchange_;
};

std::vector<std::optional<ferry::Context>> endpoints_of(const Slabs& slabs) {
  std::vector<std::optional<ferry::Context>> endpoints;
  for (const Slab& slab : slabs) {
    const ferry::Stream* stream = slab.backend().stream();
    endpoints.push_back(stream != nullptr ? std::optional(stream->context()) : std::nullopt);
  }
  return endpoints;
}

}  // namespace

FabricLinks::FabricLinks(const ferry::Communicator& ranks, Slabs slabs, ferry::Transport transport)
    : slabs_(std::move(slabs)), fabric_(ranks, endpoints_of(slabs_), {transport}) {
  for (const Slab& slab : slabs_) slab.backend().wait_through(fabric_);
}

std::unique_ptr<Delivery> FabricLinks::plan(const std::vector<ferry::Plan>& plans) {
  ferry::Exchange exchange(fabric_, plans);
  for (const ferry::Transport transport : exchange.transports()) transports_.insert(transport);
  return std::make_unique<ExchangeDelivery>(std::move(exchange));
}

std::vector<std::vector<Bin*>> FabricLinks::share(int field) {
  // A window has no fallback: it takes the fabric's routes or throws.
  for (const ferry::Transport route : fabric_.transports()) transports_.insert(route);
  std::vector<void*> buffers;
  for (const Slab& slab : slabs_) buffers.push_back(slab.view().work[field]);
  const ferry::Window& window = windows_.emplace_back(fabric_, buffers);
  std::vector<int> everyone(fabric_.size());
  std::iota(everyone.begin(), everyone.end(), 0);

  std::vector<std::vector<Bin*>> addresses;
  std::vector<ferry::SignalPlan> plans;
  for (int viewer = first_slab(); const Slab& slab : slabs_) {
    std::vector<Bin*>& seen = addresses.emplace_back();
    for (const int owner : everyone) {
      seen.push_back(owner == viewer ? slab.view().work[field]
                                     : static_cast<Bin*>(window.pointer(viewer, owner)));
    }
    plans.push_back({slab.backend().stream(), everyone});
    ++viewer;
  }
  if (!signal_) signal_.emplace(fabric_, plans);
  return addresses;
}

}  // namespace sonotile::core

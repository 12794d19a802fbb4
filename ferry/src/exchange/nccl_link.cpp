// nccl: all of a rank's legs go as one group, since its sends and receives must progress together.

#include <map>

#include "exchange/link.hpp"

namespace ferry {
namespace {

class NcclLink final : public Link {
 public:
  NcclLink(Network& network, const std::vector<const Leg*>& legs) : network_(network) {
    for (const Leg* leg : legs) {
      const Engines& engines = *leg->port->engines;
      done_.try_emplace(leg->port, engines.context);
      for (const Transfer& transfer : leg->transfers) {
        const std::size_t bytes = transfer.bytes * transfer.count;
        void* data = transfer.data;
        if (!transfer.contiguous()) {
          auto& packings = leg->sending ? packed_ : unpacked_;
          packings.push_back(
              {&transfer, &engines.collective, DeviceBuffer(engines.context, bytes)});
          data = packings.back().buffer.data();
        }
        messages_.push_back(
            {leg->port->endpoint, leg->peer, leg->sending, data, bytes, &engines.collective});
      }
    }
  }

  void start() override {
    for (const auto& [port, done] : done_) port->engines->collective.wait(*port->ready);
    for (const auto& [t, stream, buffer] : packed_) {
      stream->copy(buffer.data(), t->data, Runs{t->bytes, t->count, t->bytes, t->pitch});
    }
    network_.nccl->submit(messages_);
    // NCCL takes one group at a time. This waits for peers only when it first connects to them.
    network_.wait("NCCL", [&] { return network_.nccl->idle(); });
    for (const auto& [t, stream, buffer] : unpacked_) {
      stream->copy(t->data, buffer.data(), Runs{t->bytes, t->count, t->pitch, t->bytes});
    }
    for (const auto& [port, done] : done_) done.record(port->engines->collective);
  }

  bool advance() override { return true; }

  void finish() override {
    for (const auto& [port, done] : done_) port->stream->wait(done);
  }

 private:
  /// NCCL takes contiguous messages only.
  struct Packing {
    const Transfer* transfer;
    const Stream* stream;
    DeviceBuffer buffer;
  };

  Network& network_;
  std::vector<Packing> packed_;
  std::vector<Packing> unpacked_;
  std::vector<Nccl::Message> messages_;
  std::map<const Port*, Event> done_;
};

}  // namespace

std::unique_ptr<Link> make_nccl_link(Network& network, const std::vector<const Leg*>& legs) {
  return std::make_unique<NcclLink>(network, legs);
}

}  // namespace ferry

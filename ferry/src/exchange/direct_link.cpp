// p2p, and ipc where ranks share a GPU: the sender copies into the receiver's buffer.
//
// A stream that waits on an event waits for the record that came last on the host. So a rank tells
// its peer by a message that it has recorded, and the reply shows that the peer's wait has been
// issued and the event may be recorded again.

#include "exchange/link.hpp"

namespace ferry {
namespace {

/// One empty message each way in a round. Inside a rank, the order of the calls does their job.
class Doorbell {
 public:
  Doorbell(const Network& network, const Leg& leg)
      : wire_(network.is_local(leg.peer) ? nullptr : &network.member().wire()),
        process_(network.site(leg.peer).process),
        leg_(leg) {}

  void listen() {
    if (wire_ != nullptr) incoming_ = wire_->receive(process_, *leg_.tag, nullptr, 0);
  }
  void ring() {
    if (wire_ != nullptr) outgoing_ = wire_->send(process_, leg_.peer_tag, nullptr, 0);
  }
  bool heard() { return incoming_.done(); }
  bool quiet() { return incoming_.done() && outgoing_.done(); }

 private:
  Wire* wire_;
  int process_;
  const Leg& leg_;
  Request incoming_;
  Request outgoing_;
};

class DirectSender final : public Link {
 public:
  DirectSender(const Network& network, const Leg& leg) : leg_(leg), bell_(network, leg) {}

  void start() override {
    copied_ = false;
    bell_.listen();
  }

  bool advance() override {
    if (!copied_ && bell_.heard()) {
      copy();
      copied_ = true;
      bell_.ring();
    }
    return copied_ && bell_.quiet();
  }

  void finish() override {
    if (leg_.event) leg_.port->stream->wait(*leg_.event);
  }

 private:
  void copy() const {
    const Stream* stream = leg_.event ? &leg_.port->engines->outbound : nullptr;
    if (stream != nullptr) {
      stream->wait(*leg_.port->ready);
      stream->wait(*leg_.peer_event);
    }
    for (const Transfer& t : leg_.transfers) {
      copy_runs(stream, t.peer_data.get(), t.data, {t.bytes, t.count, t.peer_pitch, t.pitch});
    }
    if (stream != nullptr) leg_.event->record(*stream);
  }

  const Leg& leg_;
  Doorbell bell_;
  bool copied_ = false;
};

class DirectReceiver final : public Link {
 public:
  DirectReceiver(const Network& network, const Leg& leg) : leg_(leg), bell_(network, leg) {}

  void start() override {
    bell_.listen();
    bell_.ring();
  }

  bool advance() override { return bell_.quiet(); }

  void finish() override {
    if (leg_.peer_event) leg_.port->stream->wait(*leg_.peer_event);
  }

 private:
  const Leg& leg_;
  Doorbell bell_;
};

}  // namespace

std::unique_ptr<Link> make_direct_link(const Network& network, const Leg& leg) {
  if (leg.sending) return std::make_unique<DirectSender>(network, leg);
  return std::make_unique<DirectReceiver>(network, leg);
}

}  // namespace ferry

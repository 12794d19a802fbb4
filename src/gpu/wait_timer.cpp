#include "gpu/wait_timer.hpp"

namespace sonotile::core::gpu {

void WaitTimer::begin(const ferry::Stream& stream, double weight) {
  if (spare_.empty()) harvest();
  if (spare_.empty()) {
    pending_.push_back({ferry::Event(stream.context(), ferry::Timing::on),
                        ferry::Event(stream.context(), ferry::Timing::on)});
  } else {
    pending_.push_back(std::move(spare_.front()));
    spare_.pop_front();
  }
  pending_.back().weight = weight;
  pending_.back().begin.record(stream);
}

void WaitTimer::end(const ferry::Stream& stream) { pending_.back().end.record(stream); }

double WaitTimer::seconds() {
  harvest();
  return seconds_;
}

void WaitTimer::harvest() {
  while (!pending_.empty() && pending_.front().end.done()) {
    seconds_ +=
        pending_.front().weight * pending_.front().end.seconds_since(pending_.front().begin);
    spare_.push_back(std::move(pending_.front()));
    pending_.pop_front();
  }
}

}  // namespace sonotile::core::gpu

#include "models/common/signal_reader.hpp"

#include <algorithm>

namespace sonotile::core {

std::span<const float> SignalReader::rows(Range steps) {
  steps.end = std::min(steps.end, end_);
  if (steps.size() <= 0) return {};
  if (steps.begin < held_.begin || steps.end > held_.end) {
    held_ = {steps.begin, std::min(steps.begin + steps_per_read_, end_)};
    values_.resize(held_.size() * columns_.size());
    data_->read_signal(kind_, held_, columns_, values_);
  }
  return std::span(values_).subspan((steps.begin - held_.begin) * columns_.size(),
                                    steps.size() * columns_.size());
}

}  // namespace sonotile::core

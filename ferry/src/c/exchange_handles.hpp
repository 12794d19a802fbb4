#pragma once

#include <string>
#include <vector>

#include "c/handles.hpp"
#include "ferry/exchange.hpp"

struct ferry_fabric {
  ferry::Fabric fabric;
};

struct ferry_exchange {
  ferry_exchange(const ferry::Fabric& fabric, const std::vector<ferry::Plan>& plans);

  ferry::Exchange exchange;
  std::string transports;
};

namespace ferry::c {

inline const Stream* stream_of(const ferry_stream* stream) {
  return stream != nullptr ? stream->get() : nullptr;
}

/// Converts the entry of each local endpoint. A fault in one rank's fails the call on all.
template <typename Entry, typename Convert>
auto one_each(const ferry_fabric* handle, const Entry* first, const Convert& convert) {
  const Fabric& fabric = need(handle, "the fabric").fabric;
  std::vector<decltype(convert(*first))> converted;
  fabric.communicator().together([&] {
    for (const Entry& entry : array(first, fabric.local_count(), "the array for the endpoints")) {
      converted.push_back(convert(entry));
    }
  });
  return converted;
}

}  // namespace ferry::c

#pragma once

#include <functional>

#include "ferry/memory.hpp"
#include "storage/device_file.hpp"

namespace ferry {

/// Queues a transfer in `stream`, so that the stream's later work follows it. `staging` is
/// allocated on first use, and no other transfer may use it until the stream has passed this one.
///
/// Keep the result until then, and call it: it records the path, or throws if the transfer failed.
[[nodiscard]] std::function<void()> queue_in_stream(DeviceFile& file, const Stream& stream,
                                                    FileTransfer transfer, PinnedBuffer& staging);

}  // namespace ferry

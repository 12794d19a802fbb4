#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "exchange/nccl_abi.hpp"
#include "exchange/routing.hpp"
#include "ferry/shared_library.hpp"

namespace ferry {

/// Throws `Failure::unavailable` if there is no NCCL.
SharedLibrary load_nccl();

/// One NCCL communicator over all the device endpoints. It is the non-blocking kind, so that every
/// wait is ferry's and has a limit.
class Nccl {
 public:
  struct Message {
    int local;
    int peer;
    bool sending;
    void* data;
    std::size_t bytes;
    const Stream* stream;
  };

  /// `contexts` are this rank's, by endpoint.
  Nccl(const Routing& routing, std::map<int, Context> contexts);
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  ~Nccl();

  /// Collective; fails on all ranks together.
  void connect(const Communicator& ranks, int root);

  /// Collective; fails on all ranks together. NCCL joins two peers only at their first message.
  void greet(const Communicator& ranks, const std::vector<Message>& messages) const;

  /// Queues the messages as one group. They are in their streams once `idle`.
  void submit(const std::vector<Message>& messages) const;
  /// Throws if NCCL has failed.
  [[nodiscard]] bool idle() const;

 private:
  void check(nccl::Result result) const;
  void group(const std::function<void()>& calls) const;

  SharedLibrary library_ = load_nccl();
#define FERRY_DECLARE_ENTRY(name, symbol, Return, ...) \
  Return (*name##_)(__VA_ARGS__) = library_.require<Return(__VA_ARGS__)>(#symbol);
  using Result = nccl::Result;
  using Handle = nccl::Handle;
  using UniqueId = nccl::UniqueId;
  using Config = nccl::Config;
  FERRY_NCCL_ENTRY_POINTS(FERRY_DECLARE_ENTRY)
#undef FERRY_DECLARE_ENTRY

  std::map<int, int> ranks_;
  std::map<int, Context> contexts_;
  std::map<int, Handle> comms_;
};

}  // namespace ferry

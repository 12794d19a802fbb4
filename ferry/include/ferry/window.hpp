#pragma once

#include <memory>
#include <vector>

#include "ferry/fabric.hpp"

namespace ferry {

/// A buffer of each endpoint, mapped so that its peers' kernels can read and write it. Order those
/// accesses with a `Signal`, and destroy the window before the buffers.
class Window {
 public:
  /// Collective. `buffers` has an address for each of this rank's endpoints: anywhere in a
  /// `DeviceBuffer` or a `cudaMalloc` block, or in host memory for a host endpoint, or null.
  Window(const Fabric& fabric, const std::vector<void*>& buffers);
  Window(Window&&) noexcept;
  Window& operator=(Window&&) noexcept;
  ~Window();

  /// The address of `owner`'s buffer for `viewer`, an endpoint of this rank. Null unless the two
  /// are `Fabric::addressable`.
  [[nodiscard]] void* pointer(int viewer, int owner) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// One endpoint's part in a signal.
struct SignalPlan {
  const Stream* stream =
      nullptr;  ///< Null for a host endpoint. Its handle is kept, not the object.
  /// Addressable endpoints, each of which lists this one too. Listing itself does no harm.
  std::vector<int> peers;
};

/// A barrier between the streams of peers, in two halves. It uses events and no spinning kernel,
/// so it is safe when ranks share a GPU.
class Signal {
 public:
  /// Collective. `plans` has one for each of this rank's endpoints.
  Signal(const Fabric& fabric, const std::vector<SignalPlan>& plans);
  Signal(Signal&&) noexcept;
  Signal& operator=(Signal&&) noexcept;
  ~Signal();

  /// Marks the present end of each stream. Calls to `post` and `wait` alternate.
  void post();

  /// Work added to an endpoint's stream after this follows the marks of all its peers. The host
  /// waits only until the peers' hosts have called `post`.
  void wait();

  void barrier() {
    post();
    wait();
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ferry

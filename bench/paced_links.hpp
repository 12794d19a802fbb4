#pragma once

#include <array>
#include <deque>
#include <ferry/memory.hpp>
#include <span>

#include "engine/links.hpp"
#include "engine/step_model.hpp"

namespace sonotile::core::bench {

/// Stands in for all slabs but slab 0. What that slab sends is copied within its own GPU, which so
/// reads and writes as much as if it also received. The copy counts as done only once a link would
/// have carried it. A copy to or from the host, of a size that takes that long, serves as the
/// clock, since it needs no multiprocessor.
class PacedLinks final : public Links {
 public:
  PacedLinks(const Slab& slab, const Decomposition& decomposition, const Rates& rates);

  [[nodiscard]] int first_slab() const override { return 0; }
  [[nodiscard]] bool all_addressable() const override {
    return decomposition_.slabs <= rates_.node_slabs;
  }
  void together(const std::function<void()>& work) const override { work(); }
  [[nodiscard]] std::unique_ptr<Delivery> plan(const std::vector<ferry::Plan>& plans) override;
  void progress() const override {}
  /// Stores to a peer land where that peer's own stores would.
  [[nodiscard]] std::vector<std::vector<Bin*>> share(int field) override;
  /// Waits for what `pace_kernel` was told.
  void barrier() override;

  /// The kernel that is queued next moves so many bytes over the near link itself.
  void pace_kernel(double bytes);
  /// While they are off, nothing is copied and nothing takes time.
  void switch_on(bool on) { on_ = on; }
  /// With the GPU idle: for how long any link has been at work since the last call.
  [[nodiscard]] double take_busy_seconds();

 private:
  class Messages;
  struct Span {
    ferry::Event begin;
    ferry::Event end;
  };
  struct Link {
    ferry::Stream data;
    ferry::Stream clock;
    /// The bytes that the clock copies in a second.
    double clock_rate = 0;
  };

  [[nodiscard]] static Link open_link(const ferry::Context& context);
  void tick(bool far, std::size_t bytes) const;
  /// Gives the event of its end.
  const ferry::Event* carry(bool far, double bytes, std::span<const ferry::Block> blocks);
  void copy(const ferry::Stream& stream, const ferry::Block& block);

  const Slab& slab_;
  const ferry::Stream& stream_;
  Decomposition decomposition_;
  Rates rates_;
  /// Within a node, and between nodes.
  std::array<Link, 2> links_;
  ferry::PinnedBuffer host_;
  ferry::DeviceBuffer clock_buffer_;
  /// Copies go round it, so that they do not stay in the cache.
  ferry::DeviceBuffer sink_;
  std::size_t sunk_ = 0;
  ferry::Event marker_;
  /// The first `used_` have been recorded.
  std::deque<Span> spans_;
  std::size_t used_ = 0;
  const ferry::Event* kernel_paced_ = nullptr;
  bool on_ = true;
};

}  // namespace sonotile::core::bench

#include "paced_links.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sonotile::core::bench {
namespace {

constexpr std::size_t clock_bytes = std::size_t{1} << 26;

}  // namespace

class PacedLinks::Messages final : public Delivery {
 public:
  Messages(PacedLinks& links, const ferry::Plan& plan) : links_(links) {
    for (const ferry::Block& block : plan.sends) {
      const bool far = block.peer >= links.rates_.node_slabs;
      bytes_.at(far ? 1 : 0) += static_cast<double>(block.bytes * block.count);
      // Between nodes, a strided block is also packed and unpacked.
      blocks_.at(far ? 1 : 0)
          .insert(blocks_.at(far ? 1 : 0).end(), far && block.count > 1 ? 3 : 1, block);
    }
  }

  void start() override {
    for (int link = 0; links_.on_ && link < 2; ++link) {
      if (bytes_.at(link) > 0)
        ends_.push_back(links_.carry(link == 1, bytes_.at(link), blocks_.at(link)));
    }
  }
  void finish() override {
    for (const ferry::Event* end : std::exchange(ends_, {})) links_.stream_.wait(*end);
  }

 private:
  PacedLinks& links_;
  std::array<double, 2> bytes_{};
  std::array<std::vector<ferry::Block>, 2> blocks_;
  std::vector<const ferry::Event*> ends_;
};

PacedLinks::Link PacedLinks::open_link(const ferry::Context& context) {
  return {ferry::Stream(context, ferry::Priority::high),
          ferry::Stream(context, ferry::Priority::high)};
}

PacedLinks::PacedLinks(const Slab& slab, const Decomposition& decomposition, const Rates& rates)
    : slab_(slab),
      stream_(*slab.backend().stream()),
      decomposition_(decomposition),
      rates_(rates),
      links_{open_link(stream_.context()), open_link(stream_.context())},
      host_(stream_.context(), 2 * clock_bytes),
      clock_buffer_(stream_.context(), 2 * clock_bytes),
      sink_(stream_.context(), sizeof(Bin) * slab.planes().size() * slab.plane_stride()),
      marker_(stream_.context()) {
  const ferry::Event begin(stream_.context(), ferry::Timing::on);
  const ferry::Event end(stream_.context(), ferry::Timing::on);
  for (const bool far : {false, true}) {
    Link& link = links_.at(far ? 1 : 0);
    tick(far, clock_bytes);
    begin.record(link.clock);
    tick(far, 4 * clock_bytes);
    end.record(link.clock);
    end.synchronize();
    link.clock_rate = 4 * clock_bytes / end.seconds_since(begin);
  }
}

/// The two clocks copy in opposite directions, and so do not share the bus.
void PacedLinks::tick(bool far, std::size_t bytes) const {
  for (std::size_t piece = 0; bytes > 0; bytes -= piece) {
    piece = std::min(bytes, clock_bytes);
    if (far) {
      links_[1].clock.copy(clock_buffer_.data() + clock_bytes, host_.data() + clock_bytes, piece);
    } else {
      links_[0].clock.copy(host_.data(), clock_buffer_.data(), piece);
    }
  }
}

void PacedLinks::copy(const ferry::Stream& stream, const ferry::Block& block) {
  const std::size_t bytes = block.bytes * block.count;
  if (sunk_ + bytes > sink_.size()) sunk_ = 0;
  if (block.count == 1) {
    stream.copy(sink_.data() + sunk_, block.data, bytes);
  } else {
    stream.copy(sink_.data() + sunk_, block.data,
                {block.bytes, block.count, block.bytes, block.pitch});
  }
  sunk_ += bytes;
}

const ferry::Event* PacedLinks::carry(bool far, double bytes,
                                      std::span<const ferry::Block> blocks) {
  if (used_ == spans_.size()) {
    spans_.push_back({ferry::Event(stream_.context(), ferry::Timing::on),
                      ferry::Event(stream_.context(), ferry::Timing::on)});
  }
  const Span& span = spans_[used_++];
  const Link& link = links_.at(far ? 1 : 0);
  marker_.record(stream_);
  link.clock.wait(marker_);
  span.begin.record(link.clock);
  link.data.wait(span.begin);
  for (const ferry::Block& block : blocks) copy(link.data, block);
  marker_.record(link.data);
  tick(far, static_cast<std::size_t>(bytes / (far ? rates_.far : rates_.near) * link.clock_rate));
  link.clock.wait(marker_);
  span.end.record(link.clock);
  return &span.end;
}

std::unique_ptr<Delivery> PacedLinks::plan(const std::vector<ferry::Plan>& plans) {
  return std::make_unique<Messages>(*this, plans.front());
}

std::vector<std::vector<Bin*>> PacedLinks::share(int field) {
  std::vector<Bin*> seen(decomposition_.slabs);
  for (int owner = 0; owner < decomposition_.slabs; ++owner)
    seen[owner] =
        slab_.view().work[field] + columns_of(decomposition_, slab_.plane_columns(), owner).begin;
  return {seen};
}

void PacedLinks::pace_kernel(double bytes) {
  if (on_) kernel_paced_ = carry(false, bytes, {});
}

void PacedLinks::barrier() {
  if (const ferry::Event* end = std::exchange(kernel_paced_, nullptr)) stream_.wait(*end);
}

double PacedLinks::take_busy_seconds() {
  std::vector<std::pair<double, double>> times;
  times.reserve(used_);
  for (std::size_t i = 0; i < used_; ++i) {
    times.emplace_back(spans_[i].begin.seconds_since(spans_[0].begin),
                       spans_[i].end.seconds_since(spans_[0].begin));
  }
  used_ = 0;
  std::ranges::sort(times);
  double busy = 0;
  double reached = -HUGE_VAL;
  for (const auto& [begin, end] : times) {
    busy += std::max(0.0, end - std::max(begin, reached));
    reached = std::max(reached, end);
  }
  return busy;
}

}  // namespace sonotile::core::bench

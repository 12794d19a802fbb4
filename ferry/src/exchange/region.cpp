#include "exchange/region.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ferry {
namespace {

/// From this size a region's own copy costs little more than its bytes, and needs no buffer.
constexpr std::size_t large_region_bytes = std::size_t{1} << 20;
/// A copy engine is slow on runs shorter than this.
constexpr std::size_t long_run_bytes = 256;

}  // namespace

Block subarray(int peer, void* array, const Subarray& part, int tag) {
  const std::size_t axes = part.extents.size();
  if (part.start.size() != axes || part.size.size() != axes) {
    fail(Failure::invalid_argument, "a subarray has ", axes, " extents, but ", part.start.size(),
         " starts and ", part.size.size(), " sizes");
  }
  Block block{.peer = peer, .bytes = part.element_bytes, .tag = tag};
  std::size_t pitch = part.element_bytes;
  std::size_t offset = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const std::size_t extent = part.extents[axis];
    if (part.start[axis] > extent || part.size[axis] > extent - part.start[axis]) {
      fail(Failure::invalid_argument, "a subarray of ", part.size[axis], " elements from ",
           part.start[axis], " leaves axis ", axis, " of its array, which has ", extent);
    }
    block.outer.push_back({part.size[axis], pitch});
    offset += part.start[axis] * pitch;
    if (__builtin_mul_overflow(pitch, extent, &pitch)) {
      fail(Failure::invalid_argument, "the array of a subarray is larger than memory");
    }
  }
  if (array != nullptr) block.data = static_cast<std::byte*>(array) + offset;
  return block;
}

bool is_empty(const Block& block) {
  return block.peer == no_peer || block.bytes == 0 || block.count == 0 ||
         std::ranges::any_of(block.outer, [](const Stride& axis) { return axis.count == 0; });
}

Region Region::of(const Block& block) {
  if (block.data == nullptr) fail(Failure::invalid_argument, "has no address");
  Region region{
      static_cast<std::byte*>(block.data), block.bytes, {}, block.tag, block.outer.empty()};
  std::vector<Stride> axes{{block.count, block.pitch}};
  axes.insert(axes.end(), block.outer.begin(), block.outer.end());
  std::size_t span = block.bytes;
  for (const auto& [count, pitch] : axes) {
    if (count == 1) continue;
    if (pitch < span) {
      fail(Failure::invalid_argument, "has runs of ", span, " bytes at a pitch of only ", pitch);
    }
    if (std::size_t whole = 0; __builtin_mul_overflow(count, pitch, &whole)) {
      fail(Failure::invalid_argument, "is larger than memory");
    }
    span += (count - 1) * pitch;
    if (region.contiguous() && pitch == region.run) {
      region.run *= count;
    } else if (!region.contiguous() &&
               pitch == region.axes.back().count * region.axes.back().pitch) {
      region.axes.back().count *= count;
    } else {
      region.axes.push_back({count, pitch});
    }
  }
  return region;
}

std::size_t Region::bytes() const {
  std::size_t total = run;
  for (const Stride& step : axes) total *= step.count;
  return total;
}

Stride Region::axis(std::size_t index) const {
  return index < axes.size() ? axes[index] : Stride{1, run};
}

void Region::for_each_part(std::size_t inner, const std::function<void(std::byte*)>& visit) const {
  std::size_t parts = 1;
  for (std::size_t index = inner; index < axes.size(); ++index) parts *= axes[index].count;
  for (std::size_t part = 0; part < parts; ++part) {
    std::byte* start = data;
    for (std::size_t index = inner, rest = part; index < axes.size(); ++index) {
      start += rest % axes[index].count * axes[index].pitch;
      rest /= axes[index].count;
    }
    visit(start);
  }
}

Outline Outline::of(const Region& region) {
  return {region.bytes(), region.run, static_cast<int>(region.axes.size()), region.tag,
          region.plain};
}

bool needs_packing(const std::vector<Outline>& mine, const std::vector<Outline>& theirs) {
  return !std::ranges::equal(mine, theirs, [](const Outline& a, const Outline& b) {
    return std::max(a.axes, b.axes) <= 1 && (a.axes + b.axes < 2 || a.run == b.run);
  });
}

bool gains_by_packing(const std::vector<Outline>& mine, const std::vector<Outline>& theirs) {
  std::size_t bytes = 0;
  bool strided = false;
  for (std::size_t i = 0; i < mine.size(); ++i) {
    bytes += mine[i].bytes;
    if (mine[i].axes + theirs[i].axes == 0) continue;
    if (std::min(mine[i].run, theirs[i].run) < long_run_bytes) return true;
    strided = true;
  }
  return (strided || mine.size() > 1) && bytes < large_region_bytes * mine.size();
}

}  // namespace ferry

#include "exchange/packer.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "cuda/api.hpp"
#include "exchange/network.hpp"

namespace ferry {
namespace {

constexpr std::size_t widest_unit = 16;

bool is_own_memory(const Context& context, const void* address) {
  if (memory_kind(context, address) != MemoryKind::device) return false;
  int ordinal = -1;
  cuda::Current(context)->pointer_attribute(&ordinal, cuda::pointer_device, address);
  return ordinal == context.device().ordinal;
}

/// A length that the compiler knows makes each run one move, in place of a call.
template <std::size_t Bytes>
void copy_host_runs(std::byte* destination, const std::byte* source, Runs runs) {
  for (std::size_t run = 0; run < runs.count; ++run) {
    std::memcpy(destination + run * runs.destination_pitch, source + run * runs.source_pitch,
                Bytes != 0 ? Bytes : runs.bytes);
  }
}

}  // namespace

void copy_runs(const Stream* stream, std::byte* destination, const std::byte* source,
               const Runs& runs) {
  if (stream != nullptr) {
    stream->copy(destination, source, runs);
  } else if (runs.bytes == sizeof(float)) {
    copy_host_runs<sizeof(float)>(destination, source, runs);
  } else if (runs.bytes == sizeof(double)) {
    copy_host_runs<sizeof(double)>(destination, source, runs);
  } else {
    copy_host_runs<0>(destination, source, runs);
  }
}

Scratch::Scratch(const Engines* engines, std::size_t bytes) {
  if (engines != nullptr) {
    device_ = DeviceBuffer(engines->context, bytes);
  } else {
    host_.resize(bytes);
  }
}

std::size_t padded(std::size_t bytes) {
  return (bytes + widest_unit - 1) / widest_unit * widest_unit;
}

std::size_t message_bytes(const std::vector<Region>& regions) {
  std::size_t bytes = 0;
  for (const Region& region : regions) bytes = padded(bytes) + region.bytes();
  return bytes;
}

std::string Packer::kernel_obstacle(const std::vector<Region>& regions) {
  for (const Region& region : regions) {
    if (!is_own_memory(engines_->context, region.data))
      return "a block is not in the GPU's own memory";
  }
  try {
    if (!kernel_) kernel_ = engines_->kernel("ferry_pack");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

std::string Packer::add(const std::vector<Region>& regions, std::byte* message) {
  std::string obstacle = engines_ != nullptr ? kernel_obstacle(regions) : "";
  for (const Region& region : regions) {
    if (engines_ != nullptr && obstacle.empty()) {
      add_tiles(region, message);
    } else {
      copied_.push_back({region, message});
    }
    message += padded(region.bytes());
  }
  return obstacle;
}

void Packer::add_tiles(const Region& region, std::byte* packed) {
  const Stride rows = region.axis(0);
  const Stride planes = region.axis(1);
  region.for_each_part(2, [&](std::byte* box) {
    // The lowest bit that is set in any address or length gives the widest aligned access.
    const std::size_t bits = reinterpret_cast<std::uintptr_t>(box) |
                             reinterpret_cast<std::uintptr_t>(packed) | region.run | rows.pitch |
                             planes.pitch | widest_unit;
    const auto unit = static_cast<unsigned>(bits & -bits);
    const std::size_t units = region.run / unit * rows.count * planes.count;
    for (std::size_t first = 0; first < units; first += kernels::block_threads) {
      const auto count = std::min<std::size_t>(kernels::block_threads, units - first);
      tiles_.push_back({reinterpret_cast<char*>(box), reinterpret_cast<char*>(packed), first,
                        region.run / unit, rows.count, rows.pitch, planes.pitch,
                        static_cast<unsigned>(count), unit});
    }
    packed += units * unit;
  });
}

void Packer::prepare() {
  if (tiles_.empty()) return;
  table_ = DeviceBuffer(engines_->context, tiles_.size() * sizeof(kernels::Tile));
  const Stream stream(engines_->context);
  stream.copy(table_.data(), tiles_.data(), table_.size());
  stream.synchronize();
  tiles_ = std::vector<kernels::Tile>();
}

void Packer::run(const Stream* stream) const {
  const bool unpack = direction_ == Direction::unpack;
  if (kernel_ && table_.size() > 0) {
    const auto blocks = static_cast<unsigned>(table_.size() / sizeof(kernels::Tile));
    (*kernel_)(*stream, {{blocks}, {kernels::block_threads}}, table_.data(), unpack ? 1 : 0);
  }
  for (const Copied& entry : copied_) {
    const std::size_t run = entry.region.run;
    const Stride rows = entry.region.axis(0);
    std::byte* packed = entry.packed;
    entry.region.for_each_part(1, [&](std::byte* plane) {
      unpack ? copy_runs(stream, plane, packed, {run, rows.count, rows.pitch, run})
             : copy_runs(stream, packed, plane, {run, rows.count, run, rows.pitch});
      packed += run * rows.count;
    });
  }
}

}  // namespace ferry

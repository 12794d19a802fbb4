#include "engine/saved_array.hpp"

#include <cstring>

#include "engine/backend.hpp"

namespace sonotile::core {
namespace {

std::byte* start_of(const Holding& holding, Range records, std::size_t bytes) {
  const std::size_t stride =
      holding.places.empty() ? bytes / records.size() : holding.stride * sizeof(float);
  return static_cast<std::byte*>(holding.memory) + (records.begin - holding.records.begin) * stride;
}

}  // namespace

void download(Backend& backend, const Holding& holding, Range records, std::span<std::byte> bytes) {
  if (holding.make) {
    holding.make(records, bytes);
    return;
  }
  const std::byte* start = start_of(holding, records, bytes.size());
  if (holding.places.empty()) {
    backend.download(bytes.data(), start, bytes.size());
    return;
  }
  std::vector<float> held(records.size() * holding.stride);
  backend.download(held.data(), start, held.size() * sizeof(float));
  std::byte* next = bytes.data();
  for (Index record = 0; record < records.size(); ++record) {
    for (const int place : holding.places) {
      std::memcpy(next, &held[record * holding.stride + place], sizeof(float));
      next += sizeof(float);
    }
  }
}

void upload(Backend& backend, const Holding& holding, Range records,
            std::span<const std::byte> bytes) {
  if (holding.make) return;
  std::byte* start = start_of(holding, records, bytes.size());
  if (holding.places.empty()) {
    backend.upload(start, bytes.data(), bytes.size());
    return;
  }
  std::vector<float> held(records.size() * holding.stride);
  const std::byte* next = bytes.data();
  for (Index record = 0; record < records.size(); ++record) {
    for (const int place : holding.places) {
      std::memcpy(&held[record * holding.stride + place], next, sizeof(float));
      next += sizeof(float);
    }
  }
  backend.upload(start, held.data(), held.size() * sizeof(float));
}

}  // namespace sonotile::core

// Runs the manual's C++ listings, which programs/test_manual.py writes out, and checks their
// effect.

#include <cassert>
#include <ferry/exchange.hpp>
#include <ferry/memory.hpp>
#include <ferry/placement.hpp>
#include <ferry/storage.hpp>
#include <ferry/window.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace {

constexpr std::size_t bytes = 64;

template <typename T>
T value_at(const ferry::Stream& stream, const void* device) {
  T value{};
  stream.copy(&value, device, sizeof value);
  stream.synchronize();
  return value;
}

void exchanges(const ferry::Communicator& ranks, const ferry::Stream& stream) {
  const ferry::Context& context = stream.context();
  const int me = ranks.rank();
  const int above = (me + 1) % ranks.size();
  const int below = (me + ranks.size() - 1) % ranks.size();
  const ferry::DeviceBuffer rows(context, 4 * bytes);
  std::byte* lower_halo = rows.data();
  std::byte* first_row = lower_halo + bytes;
  std::byte* last_row = first_row + bytes;
  std::byte* upper_halo = last_row + bytes;
  stream.fill32(first_row, 10 + me, bytes / 4);
  stream.fill32(last_row, 20 + me, bytes / 4);
  const auto update_inside = [] {};
  const auto update_edges = [&] {
    assert(value_at<int>(stream, lower_halo) == 20 + below);
    assert(value_at<int>(stream, upper_halo) == 10 + above);
  };
#include "cpp/exchanges.cpp"

  const int peer = me ^ 1;
  const ferry::DeviceBuffer inbox(context, bytes);
  const auto produce = [&](const ferry::Stream& queue, void* to) {
    queue.copy(to, last_row, bytes);
  };
  const auto consume = [&](const ferry::Stream& queue, void* from) {
    assert(value_at<int>(queue, from) == 20 + peer);
  };
#include "cpp/writing-into-a-peer-s-memory.cpp"
  fabric.synchronize(stream);
}

void files(const ferry::Communicator& ranks, const ferry::Stream& stream) {
  const std::string folder = "rank-" + std::to_string(ranks.rank());
  std::filesystem::create_directory(folder);
  std::filesystem::current_path(folder);
  std::ofstream("field.bin") << std::string(2048, '\0') << std::string(bytes, '\1');
  const ferry::Context& context = stream.context();
  const ferry::DeviceBuffer buffer(context, bytes);
#include "files/files.cpp"
  assert(value_at<int>(stream, buffer.data()) == 0x01010101);
  {
    const ferry::DeviceBuffer other(context, bytes);
    stream.fill32(other.data(), 7, bytes / 4);
    const auto compute = [](const ferry::Stream& queue, std::byte* data) {
      queue.copy(data + 4, data, 4);
    };
#include "files/without-waiting.cpp"
    assert(value_at<int>(stream, other.data() + 4) == 0x01010101);
  }
#include "files/registered-buffers.cpp"
}

ferry::Context step_by_step(const ferry::Communicator& ranks) {
#include "cpp/ranks-and-gpus-2.cpp"
  return context;
}

}  // namespace

int main() {
#include "cpp/ranks-and-gpus.cpp"
  if (gpu) {
    const ferry::Context same = step_by_step(ranks);
    assert(same == *gpu);
    const ferry::Stream stream(*gpu);
    exchanges(ranks, stream);
    files(ranks, stream);
  }
  assert(gpu || ranks.size() == 1);  // The test gives GPUs to its runs of several ranks.
  std::cout << "passed\n";
}

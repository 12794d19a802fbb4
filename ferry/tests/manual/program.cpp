// Runs the manual's C++ listings, which programs/test_manual.py writes out, and checks their
// effect.

#include <cassert>
#include <ferry/exchange.hpp>
#include <ferry/grid.hpp>
#include <ferry/memory.hpp>
#include <ferry/placement.hpp>
#include <ferry/reduction.hpp>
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

void halos(const ferry::Fabric& fabric, const ferry::Stream& stream) {
  const ferry::Context& context = stream.context();
  const int me = fabric.first_local();
#include "halos/a-cartesian-grid.cpp"
  assert(part.elements() == (32 + 4) * (48 + 4) || part.elements() == (64 + 4) * (24 + 4));
#include "paths/which-path-an-exchange-took.cpp"
  fabric.synchronize(stream);
}

void columns_and_swaps(const ferry::Fabric& fabric, const ferry::Stream& stream) {
  const int me = fabric.first_local();
  constexpr std::size_t nx = 4;
  constexpr std::size_t ny = 3;
  const std::vector<double> mine((nx + 2) * (ny + 2), me);
  const std::size_t array_bytes = mine.size() * sizeof(double);
  const ferry::DeviceBuffer arrays(stream.context(), 2 * array_bytes);
  auto* u = reinterpret_cast<double*>(arrays.data());
  double* next = u + mine.size();
  const std::size_t inner_halo = (nx + 2) + (me == 0 ? nx + 1 : 0);
  stream.copy(u, mine.data(), array_bytes);
  {
#include "halos/subarrays-tags-and-missing-neighbours.cpp"
    halo.run();
    assert(value_at<double>(stream, u + inner_halo) == 1 - me);
  }
  const ferry::Grid grid({{.points = 2 * nx, .ranks = 2}, {.points = ny}}, 2);
  const auto sweep = [&](const ferry::Stream& queue, double* to, const double* from) {
    assert(value_at<double>(queue, from + inner_halo) == 1 - me);
    queue.copy(to, mine.data(), array_bytes);
  };
#include "halos/swapping-buffers.cpp"
  fabric.synchronize(stream);
}

void reductions(const ferry::Fabric& fabric, const ferry::Stream& stream) {
  const ferry::Communicator& ranks = fabric.communicator();
  const double residual = ranks.rank() + 1;
  const ferry::DeviceBuffer value(stream.context(), sizeof residual);
  void* device_value = value.data();
  stream.copy(device_value, &residual, sizeof residual);
#include "halos/reductions.cpp"
  assert(total == 3 && value_at<double>(stream, device_value) == 2);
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
    const ferry::Fabric fabric(ranks, {gpu});
    halos(fabric, stream);
    columns_and_swaps(fabric, stream);
    reductions(fabric, stream);
    files(ranks, stream);
  }
  assert(ranks.size() == (gpu ? 2 : 1));  // The test runs two ranks with GPUs, and one without.
  std::cout << "passed\n";
}

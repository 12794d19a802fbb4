#pragma once

// Compiles a kernel that has no barrier and no shared memory into a module for the host driver.

#include <cstddef>
#include <utility>

#define __global__  // NOLINT(bugprone-reserved-identifier)
#define __device__  // NOLINT(bugprone-reserved-identifier)

struct Index {
  unsigned x, y, z;
};

// NOLINTNEXTLINE(readability-identifier-naming,cppcoreguidelines-avoid-non-const-global-variables)
static thread_local Index gridDim, blockDim, blockIdx, threadIdx;

template <typename Visit>
static void for_each_index(const Index& extent, Index& index, const Visit& visit) {
  for (index.z = 0; index.z < extent.z; ++index.z) {
    for (index.y = 0; index.y < extent.y; ++index.y) {
      for (index.x = 0; index.x < extent.x; ++index.x) visit();
    }
  }
}

template <typename... Parameters>
static void run_grid(void (*kernel)(Parameters...), const unsigned* grid, const unsigned* block,
                     void** arguments) {
  gridDim = {grid[0], grid[1], grid[2]};
  blockDim = {block[0], block[1], block[2]};
  const auto thread = [&]<std::size_t... I>(std::index_sequence<I...>) {
    kernel(*static_cast<Parameters*>(arguments[I])...);
  };
  for_each_index(gridDim, blockIdx, [&] {
    for_each_index(blockDim, threadIdx, [&] { thread(std::index_sequence_for<Parameters...>{}); });
  });
}

#define FERRY_HOST_KERNEL(name)                                                                   \
  extern "C" void name##_launch(const unsigned* grid, const unsigned* block, unsigned /*shared*/, \
                                void** arguments) {                                               \
    run_grid(name, grid, block, arguments);                                                       \
  }

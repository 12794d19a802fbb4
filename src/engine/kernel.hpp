#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/source_file.hpp"
#include "engine/work.hpp"

namespace sonotile::core {

/// What the CPU back end gives a kernel. Each kind of kernel gets a struct that derives from it.
struct CpuCall {
  const SlabShape* traits = nullptr;
  const SlabView* view = nullptr;
  const void* job = nullptr;
  const Frame* frame = nullptr;
};
using CpuFunction = void (*)(const CpuCall& call);

/// Generic, AVX2 and AVX-512.
inline constexpr int instruction_set_count = 3;

/// What a GPU thread needs to run a kernel without spilling, as measured.
struct RegisterNeed {
  int base = 32;
  /// For each value of a line that the thread holds.
  int per_value = 2;
  /// Enough for a line of two rounds with up to 24 values a thread, if that is known to be less.
  int for_two_rounds = 255;
};

/// A row of a model's table of kernels: all that the back ends know of one.
struct Kernel {
  /// The struct that does the work, as named from sonotile::core, and the header that has it.
  const char* work = nullptr;
  const char* header = nullptr;
  /// The model's headers that kernels include.
  std::vector<SourceFile> (*sources)() = nullptr;
  /// An initialiser of the traits. It should leave out those that the kernel does not use, so that
  /// the cache serves more runs.
  std::string (*spell_traits)(const SlabShape& traits) = nullptr;
  RegisterNeed registers;
  /// Whether these rows compile first, and may be one kernel with their y transforms. That suits
  /// rows that run in every step, and follow no ColumnWork.
  bool joins_plane = false;

  // The rest follows from the struct; see table_row().
  KernelKind kind = KernelKind::rows;
  bool by_axis = false;
  bool stays_on_chip = false;
  /// How many points, readings or items a job has.
  Index (*count)(const SlabView* view, const void* job) = nullptr;
  std::size_t reading_bytes = 0;
  std::array<CpuFunction, instruction_set_count> cpu{};
};

/// The row for `Work`, so that a stage can be made only with the right type of job.
template <typename Work>
struct KernelFor : Kernel {};

}  // namespace sonotile::core

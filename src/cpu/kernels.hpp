#pragma once

#include "engine/kernel.hpp"

// The boundary to the code that is compiled once for each instruction set. Only plain data cross
// it, so that no inline function can be shared between instruction sets.

namespace sonotile::core::cpu {

/// Rounds of these radices are unrolled. Other primes up to the limit are loops.
inline constexpr int largest_unrolled_radix = 16;
inline constexpr int largest_looped_radix = 61;
/// A pencil task takes this many floats of each plane, which is worth a trip to memory.
inline constexpr int pencil_task_floats = 128;

/// Point j of butterfly b lies at firsts[b] + j * step.
struct Places {
  const int* firsts = nullptr;
  int step = 0;
};

struct Round {
  int radix = 1;
  int butterflies = 1;
  Places from;
  Places to;
  /// For each butterfly, those of its points but the first. Null in a first round that is unrolled.
  const Bin* twiddles = nullptr;
  /// For a looped radix R, exp(-2 pi i k / R).
  const Bin* roots = nullptr;
};

/// A round can work in place, and so keep a line in the smallest cache, if it may leave the points
/// in another order than it found them. In the scrambled order, point k lies at slots[k].
struct LinePlan {
  int length = 1;
  /// Longer than the line, if the rounds serve a convolution.
  int span = 1;
  int rounds = 0;
  /// Three lists of rounds. Each is a whole forward transform.
  const Round* scrambling = nullptr;
  const Round* unscrambling = nullptr;
  const Round* ordered = nullptr;
  const int* slots = nullptr;
  /// For a convolution: the spectrum of its kernel, scrambled, and the chirp.
  const Bin* kernel = nullptr;
  const Bin* chirp = nullptr;
};

/// Where bins k and N - k of a line along x lie, for each k of a row of a work field. For the
/// padding, both are the slot after the line.
struct MirroredSlots {
  int bin;
  int mirror;
};

struct Context {
  /// The model's own traits and view, which derive from these types.
  const SlabShape* traits = nullptr;
  const SlabView* slab = nullptr;
  LinePlan x;
  LinePlan y;
  LinePlan pencil;
  const MirroredSlots* row_slots = nullptr;
};

/// The thread that runs a task.
struct alignas(64) Worker {
  static constexpr int full_pace = 8;

  /// Its own, aligned to 64 bytes.
  float* scratch = nullptr;
  /// Whether the following task will be its next, and so is worth prefetching.
  bool goes_on = false;
  /// How many of each `full_pace` chances to prefetch it takes.
  int prefetch_pace = full_pace;
};

/// A thread's share of a plane stage: rows that are one plane in 3D.
struct PlaneTask {
  const ColumnJobs* before = nullptr;
  const ColumnJobs* after = nullptr;
  /// Null if only the forward transforms are left to do.
  CpuFunction rows = nullptr;
  CpuCall call;
  int first_row = 0;
  int end_row = 0;
  /// A model's own work on columns, if it has any, and the work fields that this touches.
  CpuFunction columns = nullptr;
  CpuCall column_call{};
  int column_jobs = 0;
  FieldSet column_fields = 0;
};

/// A thread's share of one job of a pencil stage: `pencil_task_floats` of each plane.
struct PencilTask {
  const PencilView* view = nullptr;
  CpuFunction lines = nullptr;
  CpuCall call;
  int job_number = 0;
  FieldSet reads = 0;
  FieldSet writes = 0;
  Index number = 0;
};

/// In a row of a work field, each `lanes` bins are stored as their real parts and then their
/// imaginary parts.
struct Kernels {
  int lanes;
  Index (*scratch_floats)(const Context& context);
  void (*plane)(const Context& context, const PlaneTask& task, Worker& worker);
  void (*pencil)(const Context& context, const PencilTask& task, Worker& worker);
};

// `run` is a model's work on rows or lines. The model instantiates it from cpu/kernels/run.hpp.

namespace generic {
Kernels kernels();
template <typename Work>
void run(const CpuCall& call);
}  // namespace generic
namespace avx2 {
Kernels kernels();
template <typename Work>
void run(const CpuCall& call);
}  // namespace avx2
namespace avx512 {
Kernels kernels();
template <typename Work>
void run(const CpuCall& call);
}  // namespace avx512

}  // namespace sonotile::core::cpu

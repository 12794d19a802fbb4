#pragma once

#include "stages/slab_view.hpp"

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
  SlabTraits traits;
  SlabView slab;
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

/// In a row of a work field, each `lanes` bins are stored as their real parts and then their
/// imaginary parts.
struct Kernels {
  int lanes;
  Index (*scratch_floats)(const Context& context);
  /// The rows [first_row, end_row) are one plane in 3D.
  void (*plane)(const Context& context, const PlaneStage& stage, const Frame& frame, int first_row,
                int end_row, Worker& worker);
  void (*pencil)(const Context& context, const PencilView& view, const LineJob& job, Index task,
                 Worker& worker);
};

namespace generic {
Kernels kernels();
}
namespace avx2 {
Kernels kernels();
}
namespace avx512 {
Kernels kernels();
}

}  // namespace sonotile::core::cpu

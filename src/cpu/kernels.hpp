#pragma once

#include "stages/slab_view.hpp"

// The boundary to the code that is compiled once for each instruction set. Only plain data cross
// it, so that no inline function can be shared between instruction sets.

namespace sonotile::cpu {

/// Rounds of these radices are unrolled. Other primes up to the limit are loops.
inline constexpr int largest_unrolled_radix = 16;
inline constexpr int largest_looped_radix = 61;
/// A pencil task takes this many floats of each plane, which is worth a trip to memory.
inline constexpr int pencil_task_floats = 128;

/// An fft::Plan and its tables.
struct LinePlan {
  int length = 1;
  int span = 1;
  int rounds = 0;
  const int* radices = nullptr;
  const Bin* tables = nullptr;
  /// For each round of a looped radix R, exp(-2 pi i k / R).
  const Bin* const* roots = nullptr;
};

struct Context {
  SlabTraits traits;
  SlabView slab;
  LinePlan x;
  LinePlan y;
  LinePlan pencil;
};

/// In a row of a work field, each `lanes` bins are stored as their real parts and then their
/// imaginary parts. `scratch` is the thread's own, aligned to 64 bytes.
struct Kernels {
  int lanes;
  Index (*scratch_floats)(const Context& context);
  /// The rows [first_row, end_row) are one plane in 3D.
  void (*plane)(const Context& context, const PlaneStage& stage, const Frame& frame, int first_row,
                int end_row, float* scratch);
  void (*pencil)(const Context& context, const PencilView& view, const LineJob& job, Index task,
                 float* scratch);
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

}  // namespace sonotile::cpu

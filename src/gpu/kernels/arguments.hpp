#pragma once

#include "gpu/kernels/plane_queue.hpp"
#include "stages/slab_view.hpp"

// The kernels' parameters, as both the host and the device see them.

namespace sonotile::core::gpu {

struct LineArguments {
  const Bin* tables = nullptr;
  /// Where blocks exchange their lines, if those do not fit in shared memory.
  Bin* scratch = nullptr;
  /// Takes the blocks in descending order, to begin with what the last kernel left in the cache.
  bool backwards = false;
};

struct ColumnArguments {
  LineArguments line;
  LineJobs jobs;
  Bin* work[work_field_count] = {};
  FactorTables factors;
  Index columns = 0;
};

struct PencilArguments {
  LineArguments line;
  LineJobs jobs;
  Bin* work[work_field_count] = {};
  PencilView view;
};

struct RowArguments {
  LineArguments line;
  RowJob job;
  Frame frame;
  SlabView slab;
};

struct PlaneArguments {
  RowArguments rows;
  const Bin* column_tables = nullptr;
  LineJobs before;
  LineJobs after;
  PlaneQueue queue;
  /// These begin at zero. The kernel clears the others, which the next launch uses.
  unsigned* counters = nullptr;
  unsigned* next_counters = nullptr;
  unsigned counter_words = 0;
};

struct SampleArguments {
  SampleStage stage;
  Frame frame;
  SlabView slab;
};

struct SpreadArguments {
  SourceView source;
  Frame frame;
};

struct EnergyArguments {
  EnergyStage stage;
  SlabView slab;
};

inline constexpr int point_threads = 256;

}  // namespace sonotile::core::gpu

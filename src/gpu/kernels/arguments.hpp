#pragma once

#include "engine/slab_view.hpp"
#include "gpu/kernels/cluster_shape.hpp"
#include "gpu/kernels/plane_queue.hpp"

// The kernels' parameters, as both the host and the device see them. A model's kernel takes one of
// these, and then its own job and view.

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
  ColumnJobs jobs;
  Bin* work[most_work_fields] = {};
  FactorTables factors;
  const float* taper = nullptr;
  Index columns = 0;
};

struct PencilArguments {
  LineArguments line;
  int jobs = 1;
  PencilView view;
};

struct RowArguments {
  LineArguments line;
  Frame frame;
  int first_row = 0;
  int end_row = 0;
};

struct PlaneArguments {
  RowArguments rows;
  const Bin* column_tables = nullptr;
  ColumnJobs before;
  ColumnJobs after;
  PlaneQueue queue;
  /// These begin at zero. The kernel clears the others, which the next launch uses.
  unsigned* counters = nullptr;
  unsigned* next_counters = nullptr;
  unsigned counter_words = 0;
};

struct ClusterArguments {
  Frame frame;
  /// See ClusterShape::column_twiddle.
  const Bin* twiddles = nullptr;
  int first_task = 0;
  int end_task = 0;
  /// For each plane, the number of the last launch whose branch has read that plane.
  unsigned* branches_read = nullptr;
  unsigned launch = 0;
};

inline constexpr int point_threads = 256;

}  // namespace sonotile::core::gpu

#pragma once

#include "cpu/kernels/lines.hpp"
#include "cpu/kernels/rows.hpp"

// A model instantiates `run` for each of its works on rows and lines, in a file that
// sonotile_add_cpu_kernels() compiles once for each instruction set.

namespace sonotile::core::cpu::SONOTILE_ISA {

template <typename Work>
void run(const CpuCall& call) {
  using Traits = Work::Traits;
  using View = Work::View;
  const auto& job = *static_cast<const Work::Job*>(call.job);
  if constexpr (Work::kind == KernelKind::rows) {
    const Rows<Traits, View> rows(static_cast<const RowsCall&>(call));
    rows.prefetch_segments();
    const int axes = Work::by_axis ? rows.traits.dimensions : 1;
    for (int axis = 0; axis < axes; ++axis) {
      Work::prefetch(rows, job, axis);
      Work::run(rows, job, axis);
    }
  } else {
    const auto& own = static_cast<const LinesCall&>(call);
    const Lines<Traits, View> lines(own);
    Work::run(lines, job, own.job_number);
  }
}

}  // namespace sonotile::core::cpu::SONOTILE_ISA

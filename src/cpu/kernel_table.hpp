#pragma once

#include "cpu/kernels.hpp"

// How a model makes a row of its table of kernels.

namespace sonotile::core::cpu {

/// Points, readings or items from `begin` up to `end`.
struct RangeCall : CpuCall {
  Index begin = 0;
  Index end = 0;
};

/// Such work is not worth compiling for each instruction set.
template <typename Work>
void run_range(const CpuCall& call) {
  const auto& range = static_cast<const RangeCall&>(call);
  // A copy, which the compiler knows that no store of the work can change.
  const auto job = *static_cast<const Work::Job*>(call.job);
  for (Index i = range.begin; i < range.end; ++i) {
    if constexpr (Work::kind == KernelKind::items) {
      job.run(i, 0, 1);
    } else {
      const auto& traits = static_cast<const Work::Traits&>(*call.traits);
      const auto& view = static_cast<const Work::View&>(*call.view);
      if constexpr (Work::kind == KernelKind::points) {
        Work::run(traits, view, job, *call.frame, i);
      } else {
        Work::readings(view)[i] = Work::measure(traits, view, job, static_cast<int>(i), 0, 1);
      }
    }
  }
}

}  // namespace sonotile::core::cpu

namespace sonotile::core {

/// Completes `row` with all that follows from the struct `Work`.
template <typename Work>
constexpr KernelFor<Work> table_row(Kernel row) {
  row.kind = Work::kind;
  if constexpr (Work::kind == KernelKind::rows) {
    row.by_axis = Work::by_axis;
    row.stays_on_chip = Work::stays_on_chip;
  }
  if constexpr (Work::kind == KernelKind::readings)
    row.reading_bytes = sizeof(typename Work::Reading);
  if constexpr (Work::kind < KernelKind::points) {
#ifdef __x86_64__
    row.cpu = {cpu::generic::run<Work>, cpu::avx2::run<Work>, cpu::avx512::run<Work>};
#else
    row.cpu = {cpu::generic::run<Work>};
#endif
  } else {
    row.cpu.fill(cpu::run_range<Work>);
    row.count = []([[maybe_unused]] const SlabView* view, const void* job) -> Index {
      const auto& own = *static_cast<const Work::Job*>(job);
      if constexpr (Work::kind == KernelKind::items) {
        return own.items();
      } else {
        return Work::count(static_cast<const Work::View&>(*view), own);
      }
    };
  }
  return {row};
}

}  // namespace sonotile::core

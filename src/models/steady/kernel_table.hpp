#pragma once

#include "engine/kernel.hpp"
#include "models/steady/kernels/derived_work.hpp"
#include "models/steady/kernels/line_work.hpp"
#include "models/steady/kernels/point_work.hpp"
#include "models/steady/kernels/reading_work.hpp"
#include "models/steady/kernels/row_work.hpp"

namespace sonotile::core::steady {

struct KernelTable {
  KernelFor<Advance> advance;
  KernelFor<CompleteStep> complete_step;
  KernelFor<BlendPencils> blend;
  KernelFor<AlongRows> rows;
  KernelFor<AlongColumns> columns;
  KernelFor<AlongPencils> pencils;
  KernelFor<Scatter> scatter;
  KernelFor<Average> average;
  KernelFor<Prepare> prepare;
  KernelFor<Extract> extract;
  KernelFor<TakeReading> reading;
  KernelFor<Derive> derive;
};

extern const KernelTable kernels;

}  // namespace sonotile::core::steady

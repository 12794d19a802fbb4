#pragma once

#include "engine/kernel.hpp"
#include "models/heat/kernels/jump_work.hpp"
#include "models/heat/kernels/map_work.hpp"
#include "models/heat/kernels/pencil_work.hpp"
#include "models/heat/kernels/point_work.hpp"
#include "models/heat/kernels/row_work.hpp"

namespace sonotile::core::heat {

struct KernelTable {
  KernelFor<FormFlux> flux;
  KernelFor<Update> update;
  KernelFor<TransformRows> transform;
  KernelFor<CloseNode> close_node;
  KernelFor<FilterPencils> filter;
  KernelFor<GradientPencils> gradient;
  KernelFor<DivergencePencils> divergence;
  KernelFor<Assign> assign;
  KernelFor<Sample> sample;
  KernelFor<Measure> measure;
  KernelFor<Multiply> multiply;
  KernelFor<HarmonicMean> harmonic_mean;
  KernelFor<Reflect> reflect;
};

extern const KernelTable kernels;

}  // namespace sonotile::core::heat

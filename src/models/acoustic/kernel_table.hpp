#pragma once

#include "engine/kernel.hpp"
#include "models/acoustic/kernels/conversion_work.hpp"
#include "models/acoustic/kernels/energy_work.hpp"
#include "models/acoustic/kernels/pencil_work.hpp"
#include "models/acoustic/kernels/row_work.hpp"
#include "models/acoustic/kernels/sample_work.hpp"
#include "models/acoustic/kernels/spread_work.hpp"

namespace sonotile::core::acoustic {

struct KernelTable {
  KernelFor<UpdateVelocity> velocity;
  KernelFor<UpdateDensity> density;
  KernelFor<UpdatePressure> pressure;
  KernelFor<Analyse> analyse;
  KernelFor<Synthesise> synthesise;
  KernelFor<FilterPencils<false>> pencils;
  KernelFor<FilterPencils<true>> branching_pencils;
  KernelFor<Sample> sample;
  KernelFor<Spread> spread;
  KernelFor<MeasureEnergy> energy;
  KernelFor<Conversion> conversion;
};

extern const KernelTable kernels;

}  // namespace sonotile::core::acoustic

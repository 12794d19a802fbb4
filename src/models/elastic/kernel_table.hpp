#pragma once

#include "engine/kernel.hpp"
#include "models/elastic/kernels/energy_work.hpp"
#include "models/elastic/kernels/field_work.hpp"
#include "models/elastic/kernels/line_work.hpp"
#include "models/elastic/kernels/row_work.hpp"
#include "models/elastic/kernels/sample_work.hpp"
#include "models/elastic/kernels/source_work.hpp"

namespace sonotile::core::elastic {

struct KernelTable {
  KernelFor<UpdateVelocity> velocity;
  KernelFor<UpdateNormal> normal;
  KernelFor<UpdateShearWithX> shear_with_x;
  KernelFor<UpdateShearAcrossX> shear_across_x;
  KernelFor<AlongColumns> columns;
  KernelFor<AlongPencils> pencils;
  KernelFor<TrackExtremes> extremes;
  KernelFor<PackResult> pack;
  KernelFor<UnstaggerRows> unstagger;
  KernelFor<AddPressure> add_pressure;
  KernelFor<Inject> inject;
  KernelFor<Sample> sample;
  KernelFor<MeasureEnergy> energy;
};

extern const KernelTable kernels;

}  // namespace sonotile::core::elastic

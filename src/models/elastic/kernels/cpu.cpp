// The work on rows and lines, compiled once for each instruction set.

#include "cpu/kernels/run.hpp"
#include "models/elastic/kernels/field_work.hpp"
#include "models/elastic/kernels/line_work.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

template void run<elastic::UpdateVelocity>(const CpuCall&);
template void run<elastic::UpdateNormal>(const CpuCall&);
template void run<elastic::UpdateShearWithX>(const CpuCall&);
template void run<elastic::UpdateShearAcrossX>(const CpuCall&);
template void run<elastic::AlongColumns>(const CpuCall&);
template void run<elastic::AlongPencils>(const CpuCall&);
template void run<elastic::TrackExtremes>(const CpuCall&);
template void run<elastic::PackResult>(const CpuCall&);
template void run<elastic::UnstaggerRows>(const CpuCall&);
template void run<elastic::AddPressure>(const CpuCall&);

}  // namespace sonotile::core::cpu::SONOTILE_ISA

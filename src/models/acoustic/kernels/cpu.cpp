// The work on rows and pencils, compiled once for each instruction set.

#include "cpu/kernels/run.hpp"
#include "models/acoustic/kernels/pencil_work.hpp"
#include "models/acoustic/kernels/row_work.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

template void run<acoustic::UpdateVelocity>(const CpuCall&);
template void run<acoustic::UpdateDensity>(const CpuCall&);
template void run<acoustic::UpdatePressure>(const CpuCall&);
template void run<acoustic::Analyse>(const CpuCall&);
template void run<acoustic::Synthesise>(const CpuCall&);
template void run<acoustic::FilterPencils<false>>(const CpuCall&);
template void run<acoustic::FilterPencils<true>>(const CpuCall&);

}  // namespace sonotile::core::cpu::SONOTILE_ISA

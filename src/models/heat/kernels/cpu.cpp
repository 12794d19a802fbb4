// The work on rows and pencils, compiled once for each instruction set.

#include "cpu/kernels/run.hpp"
#include "models/heat/kernels/jump_work.hpp"
#include "models/heat/kernels/pencil_work.hpp"
#include "models/heat/kernels/row_work.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

template void run<heat::FormFlux>(const CpuCall&);
template void run<heat::Update>(const CpuCall&);
template void run<heat::TransformRows>(const CpuCall&);
template void run<heat::CloseNode>(const CpuCall&);
template void run<heat::FilterPencils>(const CpuCall&);
template void run<heat::GradientPencils>(const CpuCall&);
template void run<heat::DivergencePencils>(const CpuCall&);

}  // namespace sonotile::core::cpu::SONOTILE_ISA

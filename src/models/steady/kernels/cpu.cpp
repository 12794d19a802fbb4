// The work on rows and lines, compiled once for each instruction set.

#include "cpu/kernels/run.hpp"
#include "models/steady/kernels/line_work.hpp"
#include "models/steady/kernels/row_work.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

template void run<steady::Advance>(const CpuCall&);
template void run<steady::CompleteStep>(const CpuCall&);
template void run<steady::BlendPencils>(const CpuCall&);
template void run<steady::AlongRows>(const CpuCall&);
template void run<steady::AlongColumns>(const CpuCall&);
template void run<steady::AlongPencils>(const CpuCall&);

}  // namespace sonotile::core::cpu::SONOTILE_ISA

#include "../host_driver/host_kernel.hpp"

#include "../../examples/heat_step.cu"
#include "kernels.cu"

FERRY_HOST_KERNEL(heat_step)
FERRY_HOST_KERNEL(ramp)

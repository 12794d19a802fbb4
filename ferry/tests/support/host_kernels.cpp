#include "../host_driver/host_kernel.hpp"

#include "kernels.cu"

FERRY_HOST_KERNEL(ramp)

extern "C" __global__ void ramp(unsigned* values, unsigned first, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = first + i;
}

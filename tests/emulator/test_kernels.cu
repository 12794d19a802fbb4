// Kernels for the emulator's own tests. Each takes an array and one number that selects a fault.

extern __shared__ float2 shared_memory[];

namespace example {

struct Args {
  float* data;
};

#define KERNEL(name)                                      \
  extern "C" __global__ void __launch_bounds__(1024, (1)) \
      name(const __grid_constant__ Args args, int fault)

__forceinline__ float* tile() { return reinterpret_cast<float*>(shared_memory); }

KERNEL(number_threads) {
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const unsigned number = block * blockDim.x * blockDim.y * blockDim.z + thread;
  args.data[number] += number;
}

KERNEL(reverse_block) {
  tile()[threadIdx.x] = threadIdx.x;
  if (fault == 0) __syncthreads();
  if (fault == 1) __syncwarp();
  __stcs(args.data + threadIdx.x, tile()[blockDim.x - 1 - threadIdx.x]);
}

KERNEL(swap_neighbours) {
  tile()[threadIdx.x] = threadIdx.x;
  if (!fault) __syncwarp(threadIdx.x % 32 < 16 ? 0x0000ffffU : 0xffff0000U);
  args.data[threadIdx.x] = tile()[threadIdx.x ^ 1];
}

KERNEL(vote) {
  if (threadIdx.x >= 40) return;
  const int first = __syncthreads_or(threadIdx.x == 39);
  const int second = __syncthreads_or(0);
  args.data[threadIdx.x] = 10 * first + second;
}

KERNEL(exchange_with_shared) {
  args.data[blockIdx.x] = tile()[fault];
  tile()[fault] = 1;
}

KERNEL(diverge) {
  if (threadIdx.x == 0) {
    __syncthreads();
  } else if (fault) {
    __syncwarp();
  } else {
    __syncthreads();
  }
}

KERNEL(store_pair) { *reinterpret_cast<float2*>(args.data + fault) = {1, 2}; }

extern "C" __global__ void use_intrinsics(float* data, unsigned* count, long long* least) {
  atomicAdd(count, 1U);
  atomicMin(least, 5LL - threadIdx.x);
  const float x = __ldg(data) + __ldcs(data) + __ldcg(data);
  data[1] = __fdividef(__sinf(x), __cosf(x)) + exp2f(__log2f(x)) + rsqrtf(x) * sqrtf(x) +
            fmaf(sinf(x), sinf(x), cosf(x) * cosf(x)) + fminf(x, 0) + fmaxf(x, 0) +
            __int_as_float(0x3f800000);
}

}  // namespace example

#ifndef __CUDA_ARCH__
/// Fault 1 leaves out the barrier before the read, and fault 2 the one after it.
extern "C" __global__ void __cluster_dims__(3) read_next_block(float* data, int fault) {
  using namespace sonotile::core::gpu;
  auto* own = reinterpret_cast<float*>(shared_memory);
  *own = static_cast<float>(blockIdx.x);
  if (fault != 1) meet_cluster();
  data[blockIdx.x] = read_from((blockIdx.x + 1) % 3, own);
  if (fault != 2) meet_cluster();
}
#endif

// Compiles only if ferry's declarations of the driver agree with NVIDIA's.

// Declares the older versions of entry points too, each under its own symbol.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier)
#include <cuda.h>

#include "cuda/abi.hpp"
#include "shape.hpp"

using namespace ferry::cuda;

#define CHECK_CONSTANT(name, value, official) static_assert((name) == (official));
FERRY_CUDA_CONSTANTS(CHECK_CONSTANT)

#define CHECK_ENTRY(name, symbol, ...) \
  static_assert(same_call<Result(__VA_ARGS__), decltype(symbol)>);
FERRY_CUDA_ENTRY_POINTS(CHECK_ENTRY)

#define CHECK_FIELD(Ours, ours, Theirs, theirs) \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs));

CHECK_FIELD(Copy2D, source.memory_type, CUDA_MEMCPY2D, srcMemoryType)
CHECK_FIELD(Copy2D, source.address, CUDA_MEMCPY2D, srcDevice)
CHECK_FIELD(Copy2D, source.pitch, CUDA_MEMCPY2D, srcPitch)
CHECK_FIELD(Copy2D, destination.memory_type, CUDA_MEMCPY2D, dstMemoryType)
CHECK_FIELD(Copy2D, destination.address, CUDA_MEMCPY2D, dstDevice)
CHECK_FIELD(Copy2D, destination.pitch, CUDA_MEMCPY2D, dstPitch)
CHECK_FIELD(Copy2D, width, CUDA_MEMCPY2D, WidthInBytes)
CHECK_FIELD(Copy2D, height, CUDA_MEMCPY2D, Height)

CHECK_FIELD(LaunchConfig, block, CUlaunchConfig, blockDimX)
CHECK_FIELD(LaunchConfig, shared_bytes, CUlaunchConfig, sharedMemBytes)
CHECK_FIELD(LaunchConfig, stream, CUlaunchConfig, hStream)
CHECK_FIELD(LaunchConfig, attributes, CUlaunchConfig, attrs)
CHECK_FIELD(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs)
CHECK_FIELD(LaunchAttribute, value, CUlaunchAttribute, value)
static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute));

CHECK_FIELD(MemoryOperation, address, CUstreamBatchMemOpParams, waitValue.address)
CHECK_FIELD(MemoryOperation, value, CUstreamBatchMemOpParams, waitValue.value64)
CHECK_FIELD(MemoryOperation, value, CUstreamBatchMemOpParams, writeValue.value)
CHECK_FIELD(MemoryOperation, flags, CUstreamBatchMemOpParams, waitValue.flags)
static_assert(sizeof(MemoryOperation) == sizeof(CUstreamBatchMemOpParams));

#pragma once

// The part of the CUDA driver's binary interface that ferry uses, so that building needs no
// toolkit. Every symbol is in the drivers for CUDA 12.0 and later. tests/abi holds these
// declarations against cuda.h.

#include <array>
#include <cstddef>
#include <cstdint>

namespace ferry::cuda {

using Result = int;
using Handle = void*;   ///< A context, stream, event, module or function.
using Address = void*;  ///< `CUdeviceptr`, which has a pointer's size and calling convention.
using HostFunction = void (*)(void*);
using std::size_t;

#define FERRY_CUDA_CONSTANTS(X)                                                              \
  X(success, 0, CUDA_SUCCESS)                                                                \
  X(invalid_value, 1, CUDA_ERROR_INVALID_VALUE)                                              \
  X(out_of_memory, 2, CUDA_ERROR_OUT_OF_MEMORY)                                              \
  X(not_initialized, 3, CUDA_ERROR_NOT_INITIALIZED)                                          \
  X(stub_library, 34, CUDA_ERROR_STUB_LIBRARY)                                               \
  X(device_unavailable, 46, CUDA_ERROR_DEVICE_UNAVAILABLE)                                   \
  X(no_device, 100, CUDA_ERROR_NO_DEVICE)                                                    \
  X(invalid_device, 101, CUDA_ERROR_INVALID_DEVICE)                                          \
  X(device_not_licensed, 102, CUDA_ERROR_DEVICE_NOT_LICENSED)                                \
  X(invalid_image, 200, CUDA_ERROR_INVALID_IMAGE)                                            \
  X(invalid_context, 201, CUDA_ERROR_INVALID_CONTEXT)                                        \
  X(peer_access_unsupported, 217, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED)                        \
  X(invalid_handle, 400, CUDA_ERROR_INVALID_HANDLE)                                          \
  X(not_found, 500, CUDA_ERROR_NOT_FOUND)                                                    \
  X(not_ready, 600, CUDA_ERROR_NOT_READY)                                                    \
  X(illegal_address, 700, CUDA_ERROR_ILLEGAL_ADDRESS)                                        \
  X(peer_access_already_enabled, 704, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)                \
  X(already_registered, 712, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)                      \
  X(not_registered, 713, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED)                              \
  X(not_supported, 801, CUDA_ERROR_NOT_SUPPORTED)                                            \
  X(system_not_ready, 802, CUDA_ERROR_SYSTEM_NOT_READY)                                      \
  X(driver_mismatch, 803, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)                                 \
  X(compatibility_unsupported, 804, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE)               \
  X(mps_connection_failed, 805, CUDA_ERROR_MPS_CONNECTION_FAILED)                            \
  X(invalid_cluster_size, 912, CUDA_ERROR_INVALID_CLUSTER_SIZE)                              \
  X(unknown_error, 999, CUDA_ERROR_UNKNOWN)                                                  \
  X(max_threads_per_block, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                     \
  X(max_block_x, 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)                                     \
  X(max_block_y, 3, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)                                     \
  X(max_block_z, 4, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)                                     \
  X(max_grid_x, 5, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)                                       \
  X(max_grid_y, 6, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)                                       \
  X(max_grid_z, 7, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)                                       \
  X(shared_per_block, 8, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)                    \
  X(constant_memory, 9, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)                           \
  X(largest_pitch, 11, CU_DEVICE_ATTRIBUTE_MAX_PITCH)                                        \
  X(registers_per_block, 12, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)                    \
  X(texture_alignment, 14, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)                            \
  X(kernel_time_limit, 17, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)                          \
  X(copy_engines, 40, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT)                                \
  X(warp_size, 10, CU_DEVICE_ATTRIBUTE_WARP_SIZE)                                            \
  X(clock_rate, 13, CU_DEVICE_ATTRIBUTE_CLOCK_RATE)                                          \
  X(multiprocessors, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)                           \
  X(memory_clock_rate, 36, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)                            \
  X(memory_bus_width, 37, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)                       \
  X(l2_size, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)                                          \
  X(threads_per_multiprocessor, 39, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)      \
  X(capability_major, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                      \
  X(capability_minor, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                      \
  X(shared_per_multiprocessor, 81, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) \
  X(registers_per_multiprocessor, 82, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)  \
  X(shared_per_block_opt_in, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)      \
  X(rdma_supported, 116, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED)                      \
  X(dma_buf_supported, 124, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED)                           \
  X(function_max_threads, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                        \
  X(function_static_shared, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)                          \
  X(function_local_bytes, 3, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)                             \
  X(function_registers, 4, CU_FUNC_ATTRIBUTE_NUM_REGS)                                       \
  X(function_ptx_version, 5, CU_FUNC_ATTRIBUTE_PTX_VERSION)                                  \
  X(function_max_dynamic_shared, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)         \
  X(function_large_clusters, 14, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)        \
  X(programmatic_serialization, 6, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)    \
  X(limit_stack_size, 0, CU_LIMIT_STACK_SIZE)                                                \
  X(pointer_memory_type, 2, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)                                \
  X(pointer_device, 9, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)                                  \
  X(memory_host, 1, CU_MEMORYTYPE_HOST)                                                      \
  X(memory_device, 2, CU_MEMORYTYPE_DEVICE)                                                  \
  X(memory_unified, 4, CU_MEMORYTYPE_UNIFIED)                                                \
  X(stream_non_blocking, 1, CU_STREAM_NON_BLOCKING)                                          \
  X(write_value32, 2, CU_STREAM_MEM_OP_WRITE_VALUE_32)                                       \
  X(wait_value64, 4, CU_STREAM_MEM_OP_WAIT_VALUE_64)                                         \
  X(wait_at_least, 0, CU_STREAM_WAIT_VALUE_GEQ)                                              \
  X(wait_any_bit, 2, CU_STREAM_WAIT_VALUE_AND)                                               \
  X(event_disable_timing, 2, CU_EVENT_DISABLE_TIMING)                                        \
  X(event_interprocess, 4, CU_EVENT_INTERPROCESS)                                            \
  X(host_alloc_portable, 1, CU_MEMHOSTALLOC_PORTABLE)                                        \
  X(host_alloc_mapped, 2, CU_MEMHOSTALLOC_DEVICEMAP)                                         \
  X(host_register_portable, 1, CU_MEMHOSTREGISTER_PORTABLE)                                  \
  X(ipc_lazy_peer_access, 1, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)

#define FERRY_DECLARE_CONSTANT(name, value, official) inline constexpr int name = value;
FERRY_CUDA_CONSTANTS(FERRY_DECLARE_CONSTANT)
#undef FERRY_DECLARE_CONSTANT

using Uuid = std::array<unsigned char, 16>;

/// Names an allocation or an event to another process.
struct IpcHandle {
  std::array<char, 64> bytes;
};

struct Copy2D {
  struct Side {
    size_t x = 0;
    size_t y = 0;
    int memory_type = memory_unified;
    const void* host = nullptr;
    const void* address = nullptr;
    Handle array = nullptr;
    size_t pitch = 0;
  };
  Side source;
  Side destination;
  size_t width = 0;
  size_t height = 0;
};

/// A write to a word of device memory, or a wait for its value, in stream order.
struct MemoryOperation {
  int kind = 0;
  Address address = nullptr;
  std::uint64_t value = 0;
  unsigned flags = 0;
  std::array<std::uint64_t, 2> reserved{};
};

struct LaunchAttribute {
  int id = 0;
  alignas(8) std::array<int, 16> value{};
};

struct LaunchConfig {
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  Handle stream = nullptr;
  LaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

/// X(our name, the driver's symbol, its parameters...). Each returns a `Result`.
#define FERRY_CUDA_ENTRY_POINTS(X)                                                                 \
  X(init, cuInit, unsigned)                                                                        \
  X(driver_version, cuDriverGetVersion, int*)                                                      \
  X(error_name, cuGetErrorName, Result, const char**)                                              \
  X(error_string, cuGetErrorString, Result, const char**)                                          \
  X(device_count, cuDeviceGetCount, int*)                                                          \
  X(device_get, cuDeviceGet, int*, int)                                                            \
  X(device_name, cuDeviceGetName, char*, int, int)                                                 \
  X(device_uuid, cuDeviceGetUuid_v2, Uuid*, int)                                                   \
  X(device_memory, cuDeviceTotalMem_v2, size_t*, int)                                              \
  X(device_attribute, cuDeviceGetAttribute, int*, int, int)                                        \
  X(device_pci_address, cuDeviceGetPCIBusId, char*, int, int)                                      \
  X(device_can_access_peer, cuDeviceCanAccessPeer, int*, int, int)                                 \
  X(primary_retain, cuDevicePrimaryCtxRetain, Handle*, int)                                        \
  X(primary_release, cuDevicePrimaryCtxRelease_v2, int)                                            \
  X(context_create, cuCtxCreate_v2, Handle*, unsigned, int)                                        \
  X(context_destroy, cuCtxDestroy_v2, Handle)                                                      \
  X(context_push, cuCtxPushCurrent_v2, Handle)                                                     \
  X(context_pop, cuCtxPopCurrent_v2, Handle*)                                                      \
  X(context_get, cuCtxGetCurrent, Handle*)                                                         \
  X(context_set, cuCtxSetCurrent, Handle)                                                          \
  X(context_synchronize, cuCtxSynchronize, void)                                                   \
  X(context_set_limit, cuCtxSetLimit, int, size_t)                                                 \
  X(context_enable_peer, cuCtxEnablePeerAccess, Handle, unsigned)                                  \
  X(context_priority_range, cuCtxGetStreamPriorityRange, int*, int*)                               \
  X(memory_info, cuMemGetInfo_v2, size_t*, size_t*)                                                \
  X(memory_allocate, cuMemAlloc_v2, Address*, size_t)                                              \
  X(memory_free, cuMemFree_v2, Address)                                                            \
  X(memory_range, cuMemGetAddressRange_v2, Address*, size_t*, Address)                             \
  X(host_allocate, cuMemHostAlloc, void**, size_t, unsigned)                                       \
  X(host_free, cuMemFreeHost, void*)                                                               \
  X(host_register, cuMemHostRegister_v2, void*, size_t, unsigned)                                  \
  X(host_unregister, cuMemHostUnregister, void*)                                                   \
  X(pointer_attribute, cuPointerGetAttribute, void*, int, const void*)                             \
  X(copy, cuMemcpyAsync, Address, const void*, size_t, Handle)                                     \
  X(copy_2d, cuMemcpy2DAsync_v2, const Copy2D*, Handle)                                            \
  X(fill32, cuMemsetD32Async, Address, unsigned, size_t, Handle)                                   \
  X(stream_create, cuStreamCreateWithPriority, Handle*, unsigned, int)                             \
  X(stream_destroy, cuStreamDestroy_v2, Handle)                                                    \
  X(stream_synchronize, cuStreamSynchronize, Handle)                                               \
  X(stream_query, cuStreamQuery, Handle)                                                           \
  X(stream_wait, cuStreamWaitEvent, Handle, Handle, unsigned)                                      \
  X(stream_is_capturing, cuStreamIsCapturing, Handle, int*)                                        \
  X(stream_memory_operations, cuStreamBatchMemOp_v2, Handle, unsigned, MemoryOperation*, unsigned) \
  X(launch_host_function, cuLaunchHostFunc, Handle, HostFunction, void*)                           \
  X(event_create, cuEventCreate, Handle*, unsigned)                                                \
  X(event_destroy, cuEventDestroy_v2, Handle)                                                      \
  X(event_record, cuEventRecord, Handle, Handle)                                                   \
  X(event_query, cuEventQuery, Handle)                                                             \
  X(event_synchronize, cuEventSynchronize, Handle)                                                 \
  X(event_elapsed, cuEventElapsedTime, float*, Handle, Handle)                                     \
  X(ipc_export_memory, cuIpcGetMemHandle, IpcHandle*, Address)                                     \
  X(ipc_open_memory, cuIpcOpenMemHandle_v2, Address*, IpcHandle, unsigned)                         \
  X(ipc_close_memory, cuIpcCloseMemHandle, Address)                                                \
  X(ipc_export_event, cuIpcGetEventHandle, IpcHandle*, Handle)                                     \
  X(ipc_open_event, cuIpcOpenEventHandle, Handle*, IpcHandle)                                      \
  X(module_load, cuModuleLoadData, Handle*, const void*)                                           \
  X(module_unload, cuModuleUnload, Handle)                                                         \
  X(module_function, cuModuleGetFunction, Handle*, Handle, const char*)                            \
  X(function_attribute, cuFuncGetAttribute, int*, int, Handle)                                     \
  X(function_set_attribute, cuFuncSetAttribute, Handle, int, int)                                  \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Handle, int, size_t)             \
  X(cluster_occupancy, cuOccupancyMaxActiveClusters, int*, Handle, const LaunchConfig*)            \
  X(launch, cuLaunchKernelEx, const LaunchConfig*, Handle, void**, void**)

}  // namespace ferry::cuda

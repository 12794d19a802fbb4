#include <cufile.h>

#include "shape.hpp"
#include "storage/cufile_abi.hpp"

using namespace ferry::cufile;

#define CHECK_ENTRY(name, symbol, Return, ...) \
  static_assert(same_call<Return(__VA_ARGS__), decltype(symbol)>);
FERRY_CUFILE_ENTRY_POINTS(CHECK_ENTRY)
FERRY_CUFILE_NEWER_ENTRY_POINTS(CHECK_ENTRY)

static_assert(handle_type_descriptor == CU_FILE_HANDLE_TYPE_OPAQUE_FD);
static_assert(parameter_allow_compat == CUFILE_PARAM_PROPERTIES_ALLOW_COMPAT_MODE);
static_assert(control_allow_compat == 1U << CU_FILE_ALLOW_COMPAT_MODE);
static_assert(offsetof(Description, descriptor) == offsetof(CUfileDescr_t, handle.fd));
static_assert(offsetof(Properties, control_flags) ==
              offsetof(CUfileDrvProps_t, nvfs.dcontrolflags));
static_assert(offsetof(Statistics, gpus) == offsetof(CUfileStatsLevel3_t, per_gpu_stats));
static_assert(offsetof(GpuStatistics, reads.p2p) == offsetof(CUfilePerGpuStats_t, n_p2p_reads));
static_assert(offsetof(GpuStatistics, reads.posix) == offsetof(CUfilePerGpuStats_t, n_posix_reads));
static_assert(offsetof(GpuStatistics, writes.p2p) == offsetof(CUfilePerGpuStats_t, n_p2p_writes));
static_assert(offsetof(GpuStatistics, writes.posix) ==
              offsetof(CUfilePerGpuStats_t, n_posix_writes));

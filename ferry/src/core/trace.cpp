#include "ferry/trace.hpp"

#ifdef FERRY_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace ferry {

#ifdef FERRY_HAVE_NVTX
TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }
TraceRange::~TraceRange() { nvtxRangePop(); }
#else
TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;
#endif

}  // namespace ferry

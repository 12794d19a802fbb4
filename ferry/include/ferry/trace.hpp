#pragma once

namespace ferry {

/// A named NVTX range on this thread, for Nsight Systems. It does nothing without a profiler, or
/// if ferry was built without the NVTX headers.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace ferry

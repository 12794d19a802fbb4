#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <variant>

#include "base/grid.hpp"
#include "engine/kernel.hpp"
#include "engine/radial.hpp"

// A time step is a list of stages. They name fields and tables but hold no pointer to data, so the
// same list serves every slab and back end.

namespace sonotile::core {

/// A kernel, and a copy of a job for it.
class Call {
 public:
  template <typename Work>
  Call(const KernelFor<Work>& kernel, const Work::Job& job) : kernel_(&kernel) {
    static_assert(std::is_trivially_copyable_v<typename Work::Job> && sizeof job <= sizeof job_);
    std::memcpy(job_.data(), &job, sizeof job);
  }

  [[nodiscard]] const Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] const void* job() const { return job_.data(); }

 private:
  const Kernel* kernel_;
  alignas(8) std::array<std::byte, 224> job_{};
};

[[nodiscard]] inline ColumnJobs column_jobs(std::initializer_list<ColumnJob> jobs) {
  ColumnJobs list;
  for (const ColumnJob& job : jobs) list.jobs[list.count++] = job;
  return list;
}

/// Work on the lines along the slowest axis, which are all that joins the slabs.
struct PencilStage {
  template <typename Work>
  PencilStage(const KernelFor<Work>& kernel, const Work::Job& job,
              Continuation beyond = Continuation::periodic)
      : call(kernel, job), jobs(Work::count(job)), continuation(beyond) {
    for (int number = 0; number < jobs; ++number) {
      reads.at(number) = Work::reads(job, number);
      writes.at(number) = Work::writes(job, number);
    }
  }

  Call call;
  /// Jobs may run side by side.
  int jobs;
  std::array<FieldSet, most_jobs> reads{};
  std::array<FieldSet, most_jobs> writes{};
  Continuation continuation;
  /// Which part of the slab's pencils. The coupling sets it.
  int part = 0;
};

/// On each plane: inverse y transforms, the work on rows, forward y transforms. In 2D the rows
/// are the planes, and there are no y transforms.
struct PlaneStage {
  ColumnJobs before;
  Call call;
  ColumnJobs after;
  /// A model's own ColumnWork, which precedes the rows.
  std::optional<PencilStage> columns{};
  /// The fields of a later pencil stage, if this one leaves them all, and nothing changes them
  /// before then. Their planes may travel to other slabs as soon as they are finished.
  FieldSet hands_on = 0;

  // The coupling sets these, to run the stage piece by piece.

  /// Of the slab's rows: whole planes, from an even row on. Not with `columns`.
  std::optional<Range> rows{};
  bool only_after = false;
};

/// Work on single points, or readings of many.
struct PointStage {
  Call call;
};

using Stage = std::variant<PlaneStage, PencilStage, PointStage>;

[[nodiscard]] inline bool hands_on(const Stage& stage) {
  const auto* planes = std::get_if<PlaneStage>(&stage);
  return planes != nullptr && planes->hands_on != 0;
}

[[nodiscard]] inline const Kernel& kernel_of(const Stage& stage) {
  return *std::visit([](const auto& kind) { return &kind.call.kernel(); }, stage);
}

}  // namespace sonotile::core

#include "gpu/plane_kernels.hpp"

#include "gpu/kernels/arguments.hpp"

namespace sonotile::core::gpu {

ferry::DeviceBuffer upload_tables(const ferry::Stream& stream, const std::vector<Bin>& tables) {
  ferry::DeviceBuffer buffer(stream.context(), sizeof(Bin) * tables.size());
  stream.copy(buffer.data(), tables.data(), buffer.size());
  stream.synchronize();
  return buffer;
}

PlaneKernels::PlaneKernels(const ferry::Stream& stream, const Geometry& geometry,
                           const DeviceLimits& limits, PlaneTiling tiling)
    : stream_(stream),
      geometry_(geometry),
      limits_(limits),
      tiling_(std::move(tiling)),
      row_tables_(upload_tables(stream, fft::tables(tiling_.rows.plan))),
      column_tables_(upload_tables(stream, fft::tables(tiling_.columns.plan))),
      counter_words_(counter_words(group_count(geometry))),
      counters_(stream.context(), 2 * sizeof(unsigned) * counter_words_) {
  stream.fill32(counters_.data(), 0, std::size_t{2} * counter_words_);
}

void PlaneKernels::load(const Kernel& rows, const jit::Binary& binary) {
  const ferry::Kernel kernel =
      ferry::Module(stream_.context(), binary.image.data()).kernel("work_on_planes");
  kernels_.insert_or_assign(&rows, kernel);
  kernel.allow_shared_bytes(tiling_.exchange_bytes());
}

void PlaneKernels::run(const PlaneStage& stage, Range rows, const Frame& frame,
                       const SlabView& slab) {
  auto* const counters = counters_.as<unsigned>();
  const PlaneArguments arguments{.rows = {.line = {row_tables_.as<Bin>()},
                                          .frame = frame,
                                          .first_row = static_cast<int>(rows.begin),
                                          .end_row = static_cast<int>(rows.end)},
                                 .column_tables = column_tables_.as<Bin>(),
                                 .before = stage.before,
                                 .after = stage.after,
                                 .queue = queue_of(stage, rows, geometry_, tiling_, limits_),
                                 .counters = counters + (second_set_ ? counter_words_ : 0),
                                 .next_counters = counters + (second_set_ ? 0 : counter_words_),
                                 .counter_words = counter_words_};
  launch_call(kernels_.at(&stage.call.kernel()), stream_,
              {.grid = {static_cast<unsigned>(tiling_.blocks * limits_.multiprocessors)},
               .block = {static_cast<unsigned>(tiling_.block_threads())},
               .shared_bytes = static_cast<std::size_t>(tiling_.exchange_bytes()),
               .overlap_previous = true},
              arguments, stage.call, slab);
  second_set_ = !second_set_;
}

}  // namespace sonotile::core::gpu

#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "gpu/gpu_backend.hpp"
#include "models/acoustic/kernel_table.hpp"
#include "models/elastic/kernel_table.hpp"
#include "models/heat/kernel_table.hpp"

namespace sonotile::core::bench {

inline constexpr int repeats = 5;

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

struct Launch {
  const Stage* stage;
  /// Null for a whole plane stage.
  const Kernel* row;
  int fields;
  double seconds;
};

/// Keeps the stages of the last step, to run them again.
class Replayer final : public gpu::GpuBackend {
 public:
  using GpuBackend::GpuBackend;

  void run(const Stage& stage, const Frame& frame) override {
    GpuBackend::run(stage, frame);
    const Kernel* kernel = &kernel_of(stage);
    if (kernel == &acoustic::kernels.energy || kernel == &elastic::kernels.energy) return;
    if (ended_) stages_.clear();
    ended_ = kernel == &acoustic::kernels.sample || kernel == &elastic::kernels.sample ||
             kernel == &heat::kernels.update;
    stages_.push_back(stage);
    frame_ = frame;
  }

  [[nodiscard]] std::span<const Stage> stages() const { return stages_; }

  /// Events between the kernels keep them from overlapping, so a step takes less than their sum.
  std::vector<Launch> time_launches() {
    std::vector<Launch> launches;
    std::vector<ferry::Event> events;
    const auto mark = [&] {
      events.emplace_back(stream()->context(), ferry::Timing::on).record(*stream());
    };
    for (const Stage& stage : stages_) kernels().run(stage, frame_);
    mark();
    for (int repeat = 0; repeat < repeats; ++repeat) {
      launches.clear();
      for (const Stage& stage : stages_) {
        kernels().run(stage, frame_, [&](const Kernel* row, int fields) {
          mark();
          launches.push_back({&stage, row, fields, 0});
        });
      }
    }
    finish();
    for (std::size_t i = 0; i < launches.size(); ++i) {
      std::vector<double> seconds;
      for (std::size_t end = i + 1; end < events.size(); end += launches.size()) {
        seconds.push_back(events[end].seconds_since(events[end - 1]));
      }
      launches[i].seconds = median(seconds);
    }
    return launches;
  }

  double time_step() {
    return time([&] {
      for (const Stage& stage : stages_) kernels().run(stage, frame_);
    });
  }

  /// Bytes read and written a second.
  double copy_rate() {
    constexpr std::size_t bytes = std::size_t{1} << 30;
    const ferry::DeviceBuffer buffer(stream()->context(), 2 * bytes);
    return 2.0 * bytes / time([&] { stream()->copy(buffer.data(), buffer.data() + bytes, bytes); });
  }

 private:
  double time(const std::function<void()>& work) {
    const ferry::Event start(stream()->context(), ferry::Timing::on);
    const ferry::Event end(stream()->context(), ferry::Timing::on);
    work();
    start.record(*stream());
    for (int repeat = 0; repeat < 4 * repeats; ++repeat) work();
    end.record(*stream());
    finish();
    return end.seconds_since(start) / (4 * repeats);
  }

  std::vector<Stage> stages_;
  Frame frame_;
  bool ended_ = false;
};

}  // namespace sonotile::core::bench

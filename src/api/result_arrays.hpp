#pragma once

#include <ferry/communicator.hpp>
#include <ferry/stream.hpp>

#include "api/shot_plan.hpp"

namespace sonotile::api {

/// Takes a shot's results into fields, without the PML that lies outside the grid.
class ResultArrays final : public core::ResultSink {
 public:
  /// Whole-grid results go straight to `gpu`, if it is given.
  ResultArrays(const Scene& scene, const ShotPlan& plan, const std::optional<ferry::Context>& gpu);

  /// The bytes that the results of a plan take.
  [[nodiscard]] static double bytes_for(const Scene& scene, const ShotPlan& plan);

  void write_at_sensors(core::Result result, Index first, std::span<const float> values) override;
  void write_field(core::Result result, core::Range rows, std::span<const float> values) override;
  [[nodiscard]] bool reads_backend_memory() const override {
    return stream_ || scene_.is_on_host();
  }

  /// Once all have been written: the results that were requested.
  [[nodiscard]] std::map<std::string, Field> take();

 private:
  [[nodiscard]] std::span<float> values_of(core::Result result) const;

  const Scene& scene_;
  const ShotPlan& plan_;
  std::optional<ferry::Stream> stream_;
  std::map<std::string, Field> fields_;
};

/// Collective. Gives every rank the result that `owner` has on its host.
void share_result(Result& result, const ferry::Communicator& ranks, int owner);

}  // namespace sonotile::api

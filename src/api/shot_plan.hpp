#pragma once

#include "api/placed_sources.hpp"

namespace sonotile::api {

/// A caller's shot, checked and in the solver's terms.
class ShotPlan final : public SceneData {
 public:
  /// `earlier` lends what has not changed since, and may be null.
  ShotPlan(const Scene& scene, const Shot& shot, const ShotPlan* earlier, core::ThreadPool& pool);

  [[nodiscard]] const core::Problem& problem() const { return problem_; }
  [[nodiscard]] const core::Recording& requested() const { return requested_; }
  [[nodiscard]] const core::Recording& recorded() const { return recorded_; }

  /// Whether a core::Shot that was made for `other` can restart with this plan.
  [[nodiscard]] bool can_follow(const ShotPlan& other) const;

  void read_signal(core::SourceKind kind, core::Range steps, std::span<float> values) override;
  void read_signal(core::SourceKind kind, core::Range steps, core::Range columns,
                   std::span<float> values) override;

 private:
  void add_initial_pressure(const Field& field);
  void add_sensors(const Where& sensors, core::ThreadPool& pool);

  core::Problem problem_;
  core::Recording requested_;
  core::Recording recorded_;
  /// By SourceKind. One that is absent has no drives.
  std::array<PlacedSource, core::source_kind_count> sources_;
};

}  // namespace sonotile::api

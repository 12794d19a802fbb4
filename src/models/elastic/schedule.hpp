#pragma once

#include <vector>

#include "engine/stage.hpp"
#include "models/elastic/layout.hpp"

namespace sonotile::core::elastic {

/// The time step, as lists of stages that know neither back end nor transport.
///
/// A step has six rounds, or four in 2D: one for each velocity, one for the normal stresses, and
/// two for the shear stresses. In each, pencils and columns take one derivative each, and the rows
/// take theirs and make the update. So few derivatives exist at a time, which is what keeps memory
/// low.
class Schedule {
 public:
  /// It refers to its arguments.
  Schedule(const Problem& problem, const Recording& recording)
      : problem_(problem), recording_(recording), fields_(problem) {}

  [[nodiscard]] std::vector<Stage> step(Index step) const;
  /// A step in which no source drives and nothing is recorded.
  [[nodiscard]] std::vector<Stage> free_step() const;
  /// Has every kind of stage that the run takes, so that kernels and exchanges can be prepared.
  [[nodiscard]] std::vector<Stage> examples() const;

 private:
  using Stages = std::vector<Stage>;

  /// With the sources of velocity.
  void advance(Stages& stages, Index step) const;
  void drive_stresses(Stages& stages, Index step) const;
  /// `job_along(axis)` is what the lines along y or z do for the rows.
  template <typename JobAlong>
  void add_round(Stages& stages, const Call& rows, const JobAlong& job_along) const;
  /// Null unless that source drives in the step.
  [[nodiscard]] const Source* driving(SourceKind kind, Index step) const;
  void record(Stages& stages) const;
  void unstagger(Stages& stages, int axis) const;

  const Problem& problem_;
  const Recording& recording_;
  Fields fields_;
};

}  // namespace sonotile::core::elastic

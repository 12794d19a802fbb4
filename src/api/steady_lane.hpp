#pragma once

#include <memory>

#include "api/scene.hpp"
#include "api/steady_run.hpp"
#include "hardware/hardware.hpp"

namespace sonotile::api {

/// Finds a scene's steady states one after another, and keeps the loaded medium for the next at the
/// same frequency. Calls are collective, and every rank gets the result.
class SteadyLane {
 public:
  SteadyLane(const Scene& scene, const core::Hardware& hardware, core::ThreadPool& pool)
      : scene_(scene), hardware_(hardware), pool_(pool) {}

  [[nodiscard]] SteadyField steady(const std::vector<PhasorSource>& sources, double frequency,
                                   const SteadyOptions& options, const Progress& progress);
  [[nodiscard]] Phasors focus(const Where& elements, const Coordinates& target, double frequency,
                              const Progress& progress);
  /// Frees what was kept.
  void clear() { solver_.reset(); }

 private:
  /// Gives only the padded parts of the field.
  [[nodiscard]] SteadyField solve(const std::vector<PhasorSource>& sources, double frequency,
                                  const core::steady::Goal& goal, bool on_device,
                                  const Progress& progress);
  void load(const core::steady::Scheme& scheme, const core::steady::Drive& drive,
            core::ProblemData& data);
  [[nodiscard]] Field padded_part(std::complex<double> factor, bool on_device) const;
  void derive_results(SteadyField& field, double frequency) const;

  const Scene& scene_;
  const core::Hardware& hardware_;
  core::ThreadPool& pool_;
  std::unique_ptr<core::steady::Solver> solver_;
};

}  // namespace sonotile::api

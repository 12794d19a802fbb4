#pragma once

#include <vector>

#include "engine/stage.hpp"
#include "models/heat/kernels/row_work.hpp"
#include "models/heat/medium.hpp"

namespace sonotile::core::heat {

/// The step for one medium: its constants, its stages and its limits.
class Scheme {
 public:
  Scheme(const Problem& problem, const Grid& grid, const Survey& survey);

  /// The diffusivity and the perfusion for which the k-space correction is exact.
  [[nodiscard]] double diffusion_reference() const { return diffusion_reference_; }
  [[nodiscard]] double perfusion_reference() const { return perfusion_reference_; }
  [[nodiscard]] double largest_warming() const { return warming_; }
  [[nodiscard]] bool is_perfused() const { return perfusion_ > 0; }

  /// The k-space correction at a squared wavenumber.
  [[nodiscard]] double correction(double dt, double wavenumber2 = 0) const;
  /// A bound on the share of its amplitude that any pattern loses in a step. The step is stable if
  /// that share is at most 2. The bound is reached in a homogeneous medium.
  [[nodiscard]] double largest_loss(double dt) const;
  [[nodiscard]] bool bound_is_exact() const { return filtered_; }
  /// In 1/s: about how fast the finest pattern decays.
  [[nodiscard]] double fastest_rate() const;
  /// Whether the finest patterns change their sign in a long step.
  [[nodiscard]] bool is_uncorrected() const { return uncorrected_; }
  /// What makes long steps unstable, for a message.
  [[nodiscard]] std::string cause_of_limit(double dt) const;

  /// `update` has what the scheme does not know: the forcing and the arrays.
  [[nodiscard]] std::vector<Stage> step(double dt, UpdateJob update) const;
  /// Applies the correction to an array, in place.
  [[nodiscard]] std::vector<Stage> filter(double dt, Array array) const;
  /// Transforms the sum of two arrays, as a step begins with.
  [[nodiscard]] Stage analysis(Array array, Array added = Array::none) const;

 private:
  [[nodiscard]] ColumnJobs columns(std::initializer_list<ColumnJob> jobs) const;

  int dimensions_;
  double normalisation_;
  bool filtered_;
  /// The correction would carry heat across a face that conducts nothing, so two points go without.
  bool uncorrected_;
  bool conducts_;
  /// The largest squared wavenumber.
  double finest_ = 0;
  /// The largest mobility times the largest conductivity.
  double diffusion_bound_;
  /// Whether some points hold far less heat than others.
  bool has_gas_;
  /// These three are the largest in the medium.
  double warming_;
  double diffusivity_;
  double perfusion_;
  double diffusion_reference_;
  double perfusion_reference_;
};

/// From the gradient to the flux. It is the same in every step.
[[nodiscard]] PlaneStage flux_stage(int dimensions);
/// From the change to the new temperature.
[[nodiscard]] PlaneStage update_stage(int dimensions, const UpdateJob& update);

}  // namespace sonotile::core::heat

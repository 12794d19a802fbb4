#include "models/heat/scheme.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "engine/spectrum.hpp"
#include "models/heat/kernel_table.hpp"

namespace sonotile::core::heat {
namespace {

Rate rate_of(double diffusion, double constant, double factor) {
  return {static_cast<float>(diffusion * factor), static_cast<float>(constant * factor)};
}

}  // namespace

Scheme::Scheme(const Problem& problem, const Grid& grid, const Survey& survey)
    : dimensions_(grid.dimensions()),
      normalisation_(1 / static_cast<double>(grid.points())),
      filtered_(problem.is_filtered()),
      uncorrected_(problem.stencil == Stencil::two_point && !problem.diffusion_reference),
      conducts_(problem.has(conductivity_map)),
      diffusion_bound_(double{survey.of(Coefficient::conductivity).highest} *
                       (conducts_ ? survey.of(Coefficient::warming).highest : 1)),
      has_gas_(survey.of(Coefficient::warming).highest >
               10 * survey.of(Coefficient::warming).lowest),
      warming_(survey.of(Coefficient::warming).highest),
      diffusivity_(survey.diffusivity.highest),
      perfusion_(survey.of(Coefficient::perfusion).highest),
      diffusion_reference_(problem.diffusion_reference.value_or(uncorrected_ ? 0 : diffusivity_)),
      perfusion_reference_(survey.of(Coefficient::perfusion).lowest == 0
                               ? 0
                               : problem.perfusion_reference.value_or(perfusion_)) {
  for (const Axis& axis : grid.axes)
    finest_ += std::ranges::max(squares_of(problem.stencil, {axis.points, axis.spacing}, 1));
}

double Scheme::correction(double dt, double wavenumber2) const {
  const double x = dt * (diffusion_reference_ * wavenumber2 + perfusion_reference_);
  return x > 0 ? -std::expm1(-x) / x : 1;
}

double Scheme::largest_loss(double dt) const {
  // Diffusion takes most from the finest pattern, and perfusion from the coarsest.
  if (!filtered_)
    return dt *
           (correction(dt, finest_) * diffusion_bound_ * finest_ + correction(dt) * perfusion_);
  double largest = dt * correction(dt) * perfusion_;
  for (int sample = 0; sample < 256; ++sample) {
    const double square = finest_ * std::exp2(-sample / 8.0);
    largest = std::max(largest, dt * correction(dt, square) * (diffusivity_ * square + perfusion_));
  }
  return largest;
}

double Scheme::fastest_rate() const {
  return std::max(diffusivity_, diffusion_reference_) * finest_ +
         std::max(perfusion_, perfusion_reference_);
}

std::string Scheme::cause_of_limit(double dt) const {
  if (dt * correction(dt) * perfusion_ > 1) {
    return formatted(
        "the perfusion of up to {:.3g} /s is too strong for it, with a perfusion_coeff_ref of "
        "{:.3g}",
        perfusion_, perfusion_reference_);
  }
  if (uncorrected_ && !has_gas_)
    return "the conductivity varies too much for long steps; give the protocol a shorter dt";
  if (!uncorrected_ && diffusion_reference_ < 0.99 * diffusivity_) {
    return formatted("diffusion_coeff_ref is {:.3g}, and the medium's largest is {:.3g} m^2/s",
                     diffusion_reference_, diffusivity_);
  }
  return "density times specific_heat varies too much, as it does between tissue and true air; "
         "give "
         "air no conductivity, and the density and specific heat of water";
}

ColumnJobs Scheme::columns(std::initializer_list<ColumnJob> jobs) const {
  return dimensions_ == 3 ? column_jobs(jobs) : ColumnJobs{};
}

PlaneStage flux_stage(int dimensions) {
  if (dimensions < 3) return {.call = {kernels.flux, 0}};
  return {column_jobs({{.field = 0, .factor = Factor::gradient, .branch = 1}, {2}}),
          {kernels.flux, 0},
          column_jobs({{0}, {1, Factor::divergence}, {2}})};
}

PlaneStage update_stage(int dimensions, const UpdateJob& update) {
  if (dimensions < 3) return {.call = {kernels.update, update}};
  const ColumnJobs first = column_jobs({{temperature_spectrum}});
  return {update.perfusion_field == no_field ? first : column_jobs({{0}, {update.perfusion_field}}),
          {kernels.update, update},
          first};
}

std::vector<Stage> Scheme::step(double dt, UpdateJob update) const {
  const Rate reference = rate_of(diffusion_reference_, perfusion_reference_, dt);
  update.dt = static_cast<float>(dt);
  if (filtered_) {
    const Rate loss = rate_of(diffusivity_, perfusion_, -dt * normalisation_);
    return {PencilStage(kernels.filter, {reference, loss, temperature_spectrum}),
            update_stage(dimensions_, update)};
  }
  const int own_axis = dimensions_ - 1;
  update.needs_warming = conducts_;
  update.perfusion_field = is_perfused() ? dimensions_ : no_field;
  return {PencilStage(kernels.gradient,
                      {reference, rate_of(0, 1, normalisation_), own_axis, update.perfusion_field}),
          flux_stage(dimensions_),
          PencilStage(kernels.divergence, {reference, rate_of(0, dt, normalisation_), own_axis}),
          update_stage(dimensions_, update)};
}

std::vector<Stage> Scheme::filter(double dt, Array array) const {
  const ColumnJobs spare = columns({{spare_field}});
  return {PlaneStage{{}, {kernels.transform, {spare_field, array}}, spare},
          PencilStage(kernels.filter, {rate_of(diffusion_reference_, perfusion_reference_, dt),
                                       rate_of(0, 1, normalisation_), spare_field}),
          PlaneStage{spare, {kernels.transform, {spare_field, array, Array::none, true}}, {}}};
}

Stage Scheme::analysis(Array array, Array added) const {
  return PlaneStage{{},
                    {kernels.transform, {temperature_spectrum, array, added}},
                    columns({{temperature_spectrum}})};
}

}  // namespace sonotile::core::heat

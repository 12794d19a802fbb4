#include "api/time_reversal.hpp"

#include <algorithm>

#include "api/checks.hpp"
#include "api/enclosure.hpp"
#include "api/field_state.hpp"
#include "api/quadrature.hpp"
#include "api/surface_shares.hpp"

namespace sonotile::api {
namespace {

/// a + factor * b
Field sum_of(const Field& a, double factor, const Field& b) {
  Field sum = blank_field(a.shape());
  std::transform(a.data(), a.data() + a.size(), b.data(), values_to_fill(sum).begin(),
                 [&](float x, float y) { return static_cast<float>(x + factor * y); });
  return sum;
}

Field backwards(const Field& series) {
  const Index sensors = series.shape()[0];
  Field reversed = blank_field(series.shape());
  for (Index first = 0; first < series.size(); first += sensors) {
    std::copy_n(series.data() + first, sensors, values_to_fill(reversed).end() - first - sensors);
  }
  return reversed;
}

std::vector<Vector> places_of(const Grid& grid, const Where& sensors) {
  std::vector<Vector> places;
  if (const auto* array = std::get_if<Array>(&sensors)) {
    for (const Element& element : array->elements()) places.push_back(element.position);
    return places;
  }
  const Mask& mask = std::get<Mask>(sensors);
  if (mask.shape() != grid.shape()) refuse("sensors must have the grid's own shape");
  for (Index point : mask.points()) {
    Vector& place = places.emplace_back();
    for (int axis = grid.dimensions() - 1; axis >= 0; point /= grid.shape()[axis--]) {
      place.at(axis) = grid.coordinate(axis, point % grid.shape()[axis]);
    }
  }
  return places;
}

class Reconstruction {
 public:
  Reconstruction(const Scene& scene, const Where& sensors, Index steps,
                 const std::function<Result(const Shot&)>& run)
      : scene_(scene),
        sensors_(sensors),
        steps_(steps),
        run_(run),
        places_(places_of(scene.grid(), sensors)),
        enclosure_(Enclosure::of(scene.grid(), places_)),
        shares_(places_.size()),
        measures_(places_.size(), 1) {
    const auto* array = std::get_if<Array>(&sensors);
    if (array == nullptr) return;
    const double cell = cell_of(scene.grid());
    shares_ = surface_shares(*array, cell);
    std::ranges::transform(array->elements(), measures_.begin(),
                           [&](const Element& element) { return measure_of(element, cell); });
  }

  [[nodiscard]] Field first_image(const Field& data) const {
    if (std::holds_alternative<Mask>(sensors_)) {
      return final_pressure(
          {PressureSource{sensors_, backwards(data), {.mode = SourceMode::dirichlet}}});
    }
    return enclosure_ ? inside(final_pressure(dipoles(backwards(data)))) : adjoint(data);
  }

  /// Conjugate gradients on the normal equations. Each step is the best along its direction, so
  /// the misfit falls even where the adjoint is not exact.
  [[nodiscard]] Field refined(Field estimate, const Field& data, int iterations) const {
    estimate = inside(std::move(estimate));
    Field misfit = sum_of(data, -1, forward(estimate));
    Field last_direction;
    Field last_effect;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      Field direction = adjoint(misfit);
      Field effect = forward(direction);
      if (iteration > 0) {
        const double overlap = product(effect, last_effect) / product(last_effect, last_effect);
        direction = sum_of(direction, -overlap, last_direction);
        effect = sum_of(effect, -overlap, last_effect);
      }
      const double step = product(misfit, effect) / product(effect, effect);
      if (!std::isfinite(step)) break;
      estimate = sum_of(estimate, step, direction);
      misfit = sum_of(misfit, -step, effect);
      last_direction = direction;
      last_effect = effect;
    }
    return estimate;
  }

 private:
  [[nodiscard]] Field final_pressure(std::vector<Source> sources) const {
    return run_({.sources = std::move(sources), .steps = steps_, .record = {"p_final"}})
        .values.at("p_final");
  }

  [[nodiscard]] Field inside(Field image) const {
    if (enclosure_) enclosure_->clear_outside(scene_.grid(), values_to_fill(image));
    return image;
  }

  [[nodiscard]] Field forward(const Field& pressure) const {
    return run_({.sources = {InitialPressure{pressure}}, .steps = steps_, .sensors = sensors_})
        .values.at("p");
  }

  /// A layer of monopoles sends the same wave to both sides, and acts half a step early.
  [[nodiscard]] Field adjoint(const Field& series) const {
    Playback playback{std::vector(shares_.size(), scene_.dt() / 2)};
    for (const SurfaceShare& share : shares_) playback.weights.push_back(share.weight);
    return inside(final_pressure({PressureSource{sensors_, backwards(series), playback}}));
  }

  /// Monopoles make an oblique wave too strong, by 1 / cos. A layer of dipoles gives the pressure
  /// itself at any angle, but on one side only, so it needs an inside. It acts a step early.
  [[nodiscard]] std::vector<Source> dipoles(const Field& signals) const {
    const Grid& grid = scene_.grid();
    std::vector<Index> nearest;
    for (const Vector& place : places_) {
      Index& position = nearest.emplace_back();
      for (int axis = grid.dimensions() - 1; axis >= 0; --axis) {
        const double cells = (place.at(axis) - grid.coordinate(axis, 0)) / grid.spacing()[axis];
        position = position * grid.shape()[axis] +
                   std::clamp<Index>(std::lround(cells), 0, grid.shape()[axis] - 1);
      }
    }
    const std::vector<float> speeds = values_at(scene_.medium().sound_speed, nearest);
    const std::vector<float> densities = values_at(scene_.medium().density, nearest);
    std::vector<Source> sources;
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      VelocitySource source{sensors_, {}, {std::vector(places_.size(), scene_.dt())}};
      source.signals.at(axis) = signals;
      for (std::size_t i = 0; i < places_.size(); ++i) {
        const auto& [weight, normal] = shares_[i];
        const double inward = std::copysign(weight, dot(normal, enclosure_->centre() - places_[i]));
        source.playback.weights.push_back(inward * normal.at(axis) / (densities[i] * speeds[i]));
      }
      sources.emplace_back(std::move(source));
    }
    return sources;
  }

  /// Of two sets of series, over the surface and over time.
  [[nodiscard]] double product(const Field& a, const Field& b) const {
    double sum = 0;
    for (Index i = 0, size = a.size(); i < size; ++i) {
      const Index sensor = i % std::ssize(shares_);
      sum += shares_[sensor].weight * measures_[sensor] * a.data()[i] * b.data()[i];
    }
    return sum;
  }

  const Scene& scene_;
  const Where& sensors_;
  Index steps_;
  const std::function<Result(const Shot&)>& run_;
  std::vector<Vector> places_;
  std::optional<Enclosure> enclosure_;
  std::vector<SurfaceShare> shares_;
  std::vector<double> measures_;
};

}  // namespace

Field reverse_time(const Scene& scene, const Where& sensors, const Field& data, int iterations,
                   const std::function<Result(const Shot&)>& run) {
  require_same_grid("sensors", sensors, scene.grid());
  const Index count = size_of(sensors);
  if (data.shape().size() != 2 || data.shape()[0] != count) {
    refuse("data has the shape {}; it must be ({}, samples)", spelled(data.shape()), count);
  }
  require(core::Bound::finite, "data", data);
  if (iterations < 0) refuse("iterations is {}; it cannot be negative", iterations);
  if (std::holds_alternative<Weights>(sensors)) refuse("sensors must be an Array or a mask");

  const Field measured = data.on_host();
  const Reconstruction reconstruction(scene, sensors, data.shape()[1], run);
  const Field image = reconstruction.first_image(measured);
  return iterations == 0 ? image : reconstruction.refined(image, measured, iterations);
}

}  // namespace sonotile::api

#include <algorithm>
#include <numbers>
#include <sonotile/array.hpp>

#include "api/checks.hpp"
#include "api/vectors.hpp"

namespace sonotile {
namespace {

using namespace api;
using Shape = Element::Shape;

Vector vector_of(std::string_view name, const Coordinates& coordinates, int dimensions) {
  if (std::ssize(coordinates) != dimensions) {
    refuse("{} has {} coordinates, where {} are needed", name, coordinates.size(), dimensions);
  }
  Vector vector{};
  std::ranges::copy(coordinates, vector.begin());
  if (!std::isfinite(length(vector))) {
    refuse("{} is ({}); it must be finite", name, fmt::join(coordinates, ", "));
  }
  return vector;
}

Vector direction_of(std::string_view name, const Vector& vector) {
  if (length(vector) == 0) refuse("{} gives no direction, since it has no length", name);
  return unit(vector);
}

/// An element that is the same when it is turned about its normal.
Element round_element(Shape shape, int dimensions, const Vector& position, const Vector& normal) {
  const bool near_z = std::abs(normal[2]) > 0.9;
  return {shape, dimensions, position, normal,
          unit(cross(normal, near_z ? Vector{0, 1, 0} : Vector{0, 0, 1}))};
}

Element curved_element(Shape shape, int dimensions, const Coordinates& position, double radius,
                       std::string_view diameter_name, double diameter, const Coordinates& focus) {
  const Vector apex = vector_of("position", position, dimensions);
  Element element =
      round_element(shape, dimensions, apex,
                    direction_of("focus - position", vector_of("focus", focus, dimensions) - apex));
  element.radius = positive("radius", radius);
  element.width = positive(diameter_name, diameter);
  if (diameter > 2 * radius) {
    refuse("{} is {}; it can be at most twice the radius, {}", diameter_name, diameter, radius);
  }
  return element;
}

/// An annulus is as far from a point as the ring that halves its area.
double distance_to(const Element& element, const Vector& point) {
  if (element.shape != Shape::bowl || element.other_width == 0) {
    return length(point - element.position);
  }
  const double radius = element.radius;
  const auto depth_at = [&](double diameter) {
    return radius - std::sqrt(radius * radius - diameter * diameter / 4);
  };
  const double depth = (depth_at(element.width) + depth_at(element.other_width)) / 2;
  return std::hypot(length(point - (element.position + depth * element.normal)),
                    std::sqrt(depth * (2 * radius - depth)));
}

}  // namespace

Element point(const Coordinates& position) {
  const int dimensions = std::clamp(static_cast<int>(position.size()), 1, 3);
  return {Shape::point, dimensions, vector_of("position", position, dimensions)};
}

Element disc(const Coordinates& position, double diameter, const Coordinates& normal) {
  Element element = round_element(Shape::disc, 3, vector_of("position", position, 3),
                                  direction_of("normal", vector_of("normal", normal, 3)));
  element.width = positive("diameter", diameter);
  return element;
}

Element rectangle(const Coordinates& position, std::array<double, 2> size,
                  const Coordinates& normal, const Coordinates& up) {
  const Vector facing = direction_of("normal", vector_of("normal", normal, 3));
  const Vector across = cross(direction_of("up", vector_of("up", up, 3)), facing);
  if (length(across) < 1e-6) refuse("up is parallel to normal; it must lie along the rectangle");
  return {Shape::rectangle,
          3,
          vector_of("position", position, 3),
          facing,
          unit(across),
          positive("size", size[0]),
          positive("size", size[1])};
}

Element bowl(const Coordinates& position, double radius, double diameter,
             const Coordinates& focus) {
  return curved_element(Shape::bowl, 3, position, radius, "diameter", diameter, focus);
}

Element annulus(const Coordinates& position, double radius, double inner_diameter,
                double outer_diameter, const Coordinates& focus) {
  Element element =
      curved_element(Shape::bowl, 3, position, radius, "outer_diameter", outer_diameter, focus);
  if (!(inner_diameter >= 0 && inner_diameter < outer_diameter)) {
    refuse("inner_diameter is {}; it must be from 0 to under outer_diameter, {}", inner_diameter,
           outer_diameter);
  }
  element.other_width = inner_diameter;
  return element;
}

Element line(const Coordinates& start, const Coordinates& end) {
  const Vector first = vector_of("start", start, 2);
  const Vector span = vector_of("end", end, 2) - first;
  const Vector along = direction_of("end - start", span);
  return {Shape::line, 2, first + 0.5 * span, cross({0, 0, 1}, along), along, length(span)};
}

Element arc(const Coordinates& position, double radius, double diameter, const Coordinates& focus) {
  return curved_element(Shape::arc, 2, position, radius, "diameter", diameter, focus);
}

Array::Array(std::vector<Element> elements) {
  if (elements.empty()) refuse("elements is empty; an array needs at least one");
  if (std::ranges::count(elements, elements[0].dimensions, &Element::dimensions) !=
      std::ssize(elements)) {
    refuse("the elements of an array must all have the same number of coordinates");
  }
  elements_ = std::make_shared<const std::vector<Element>>(std::move(elements));
}

std::vector<double> Array::delays(const Coordinates& focus, double sound_speed) const {
  const Vector target = vector_of("focus", focus, elements()[0].dimensions);
  positive("sound_speed", sound_speed);
  std::vector<double> delays;
  for (const Element& element : elements()) delays.push_back(distance_to(element, target));
  const double furthest = std::ranges::max(delays);
  for (double& delay : delays) delay = (furthest - delay) / sound_speed;
  return delays;
}

Array Array::moved(const Coordinates& offset) const {
  const Vector shift = vector_of("offset", offset, elements()[0].dimensions);
  std::vector<Element> copies = elements();
  for (Element& element : copies) element.position = element.position + shift;
  return Array(std::move(copies));
}

Array Array::rotated(double angle, const Coordinates& axis, const Coordinates& centre) const {
  const int dimensions = elements()[0].dimensions;
  if (!std::isfinite(angle)) refuse("angle is {}; it must be finite", angle);
  if (dimensions == 1) refuse("a 1D array cannot be rotated");
  if (dimensions == 2 && !axis.empty()) refuse("a 2D array turns in its plane, and takes no axis");
  const Vector pole =
      dimensions == 2 ? Vector{0, 0, 1} : direction_of("axis", vector_of("axis", axis, 3));
  const Vector pivot = centre.empty() ? Vector{} : vector_of("centre", centre, dimensions);
  const auto turned = [&](const Vector& v) {
    return std::cos(angle) * v + std::sin(angle) * cross(pole, v) +
           (1 - std::cos(angle)) * dot(pole, v) * pole;
  };
  std::vector<Element> copies = elements();
  for (Element& element : copies) {
    element.position = pivot + turned(element.position - pivot);
    element.normal = turned(element.normal);
    element.across = turned(element.across);
  }
  return Array(std::move(copies));
}

std::vector<float> tone_burst(double dt, double frequency, double cycles) {
  using std::numbers::pi;
  const double cycles_per_step = positive("dt", dt) * positive("frequency", frequency);
  if (cycles_per_step >= 0.5) {
    refuse("frequency is {:g} Hz; with dt = {:g} s it must be below {:g}", frequency, dt, 0.5 / dt);
  }
  // The margin keeps rounding from dropping the last sample of a whole number of steps.
  const double last = std::floor(positive("cycles", cycles) / cycles_per_step + 1e-9);
  if (last < 2 || last > 1e9) refuse("cycles is {}, which lasts {:g} steps", cycles, last + 1);
  // The envelope spans three standard deviations each way, and a cosine takes its ends to 0.
  constexpr double tapered_share = 0.025;
  std::vector<float> signal(static_cast<std::size_t>(last) + 1);
  for (std::size_t i = 0; i < signal.size(); ++i) {
    const auto step = static_cast<double>(i);
    const double inside = std::min(step, last - step);
    const double taper = inside > tapered_share * last ? 1 : inside / (tapered_share * (last + 1));
    signal[i] = static_cast<float>(std::sin(2 * pi * cycles_per_step * step) *
                                   std::exp(-std::pow(6 * step / last - 3, 2) / 2) *
                                   std::pow(std::sin(pi / 2 * taper), 2));
  }
  return signal;
}

}  // namespace sonotile

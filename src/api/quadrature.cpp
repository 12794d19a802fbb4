#include "api/quadrature.hpp"

#include <algorithm>
#include <numbers>

namespace sonotile::api {
namespace {

using std::numbers::pi;

/// Calls `visit` with the middle and the length of each of the equal pieces of an interval.
template <typename Visit>
void each_piece(double begin, double end, double longest, Index fewest, const Visit& visit) {
  const Index count = std::max(fewest, static_cast<Index>(std::ceil((end - begin) / longest)));
  const double size = (end - begin) / static_cast<double>(count);
  for (Index i = 0; i < count; ++i) visit(begin + (static_cast<double>(i) + 0.5) * size, size);
}

/// The angle between the axis and the rim of a curved element, seen from its centre of curvature.
double half_angle(const Element& element, double diameter) {
  return std::asin(diameter / (2 * element.radius));
}

}  // namespace

std::vector<Patch> patches_of(const Element& element, double finest, double cell) {
  const double along_a_line = finest / 10;
  const double on_a_surface = finest / std::sqrt(10);
  const double radius = element.radius;
  const Vector up = cross(element.normal, element.across);
  std::vector<Patch> patches;
  const auto add = [&](double across, double upwards, double forwards, double measure) {
    patches.push_back(
        {element.position + across * element.across + upwards * up + forwards * element.normal,
         measure});
  };
  const auto add_ring = [&](double ring, double forwards, double area) {
    each_piece(0, 2 * pi, on_a_surface / ring, 6, [&](double angle, double arc) {
      add(ring * std::cos(angle), ring * std::sin(angle), forwards,
          area * arc / (2 * pi * cell * cell));
    });
  };
  const double half = element.width / 2;
  switch (element.shape) {
    case Element::Shape::point:
      add(0, 0, 0, 1);
      break;
    case Element::Shape::line:
      // Each half on its own, so that no patch straddles an axis of symmetry.
      each_piece(0, half, along_a_line, 1, [&](double x, double size) {
        for (const double side : {-x, x}) add(side, 0, 0, size / cell);
      });
      break;
    case Element::Shape::arc:
      each_piece(0, half_angle(element, element.width), along_a_line / radius, 1,
                 [&](double angle, double size) {
                   for (const double side : {-radius, radius}) {
                     add(side * std::sin(angle), 0, radius * (1 - std::cos(angle)),
                         radius * size / cell);
                   }
                 });
      break;
    case Element::Shape::rectangle:
      each_piece(-half, half, on_a_surface, 2, [&](double x, double width) {
        each_piece(-element.other_width / 2, element.other_width / 2, on_a_surface, 2,
                   [&](double y, double height) { add(x, y, 0, width * height / (cell * cell)); });
      });
      break;
    case Element::Shape::disc:
      each_piece(0, half, on_a_surface, 2,
                 [&](double ring, double size) { add_ring(ring, 0, 2 * pi * ring * size); });
      break;
    case Element::Shape::bowl:
      each_piece(half_angle(element, element.other_width), half_angle(element, element.width),
                 on_a_surface / radius, 2, [&](double angle, double size) {
                   add_ring(radius * std::sin(angle), radius * (1 - std::cos(angle)),
                            4 * pi * radius * radius * std::sin(angle) * std::sin(size / 2));
                 });
      break;
  }
  return patches;
}

double measure_of(const Element& element, double cell) {
  // The patches' measures add up exactly, however few they are.
  double sum = 0;
  for (const Patch& patch : patches_of(element, 1e30, cell)) sum += patch.measure;
  return sum;
}

}  // namespace sonotile::api

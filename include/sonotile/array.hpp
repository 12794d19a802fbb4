#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sonotile/field.hpp"

namespace sonotile {

/// A position or a direction, with a coordinate for each of the grid's axes. A direction may have
/// any length.
using Coordinates = std::vector<double>;

/// A piece of a transducer, which may lie anywhere in the grid. The functions below make them.
struct Element {
  enum class Shape : std::uint8_t { point, line, arc, rectangle, disc, bowl };

  Shape shape = Shape::point;
  int dimensions = 3;
  /// The centre, or the apex of a curved element.
  std::array<double, 3> position{};
  /// Unit vectors at right angles. The element faces along the first.
  std::array<double, 3> normal{};
  std::array<double, 3> across{};
  /// The length along `across`, or the diameter.
  double width = 0;
  /// A rectangle's other side, or the diameter of a bowl's hole.
  double other_width = 0;
  /// Of the curvature.
  double radius = 0;
};

SONOTILE_API Element point(const Coordinates& position);

// The elements of 3D grids. A curved one has its apex at `position`, and `focus` is any point on
// its axis in front.
SONOTILE_API Element disc(const Coordinates& position, double diameter, const Coordinates& normal);
/// `size` is the width across, and the height along `up`.
SONOTILE_API Element rectangle(const Coordinates& position, std::array<double, 2> size,
                               const Coordinates& normal, const Coordinates& up);
SONOTILE_API Element bowl(const Coordinates& position, double radius, double diameter,
                          const Coordinates& focus);
SONOTILE_API Element annulus(const Coordinates& position, double radius, double inner_diameter,
                             double outer_diameter, const Coordinates& focus);

// The elements of 2D grids. On an axisymmetric grid, each stands for the surface that its part at
// y >= 0 sweeps out.
SONOTILE_API Element line(const Coordinates& start, const Coordinates& end);
SONOTILE_API Element arc(const Coordinates& position, double radius, double diameter,
                         const Coordinates& focus);

/// Elements that each send their own signal, and each receive the mean over their surface. Copies
/// share the weights that a Simulation has worked out for them.
class SONOTILE_API Array {
 public:
  explicit Array(std::vector<Element> elements);

  [[nodiscard]] const std::vector<Element>& elements() const { return *elements_; }
  /// In seconds, from 0: the delays with which straight rays meet at `focus`.
  [[nodiscard]] std::vector<double> delays(const Coordinates& focus, double sound_speed) const;
  [[nodiscard]] Array moved(const Coordinates& offset) const;
  /// By `angle` radians, anticlockwise as seen from the tip of `axis`, about a line through
  /// `centre`. In 2D `axis` is empty, and x turns towards y. An empty `centre` is the origin.
  [[nodiscard]] Array rotated(double angle, const Coordinates& axis = {},
                              const Coordinates& centre = {}) const;

 private:
  std::shared_ptr<const std::vector<Element>> elements_;
};

/// A sine of `cycles` periods under a Gaussian envelope of peak 1, as k-Wave's toneBurst makes it.
SONOTILE_API std::vector<float> tone_burst(double dt, double frequency, double cycles);

}  // namespace sonotile

#include "api/surface_shares.hpp"

#include <algorithm>
#include <optional>

#include "api/quadrature.hpp"

namespace sonotile::api {
namespace {

/// What lies around one element.
struct Neighbourhood {
  /// In cells, to the nearest others first.
  std::vector<Vector> offsets;
  /// The elements at this very place, which share it.
  int sharers = 0;
};

Neighbourhood neighbourhood_of(const Element& own, const std::vector<Element>& all, double cell) {
  // Enough to reach the next row of an array whose rows are far apart.
  constexpr std::size_t most_neighbours = 128;
  Neighbourhood near;
  for (const Element& other : all) {
    const Vector offset = 1 / cell * (other.position - own.position);
    if (dot(offset, offset) < 1e-12) {
      ++near.sharers;
    } else {
      near.offsets.push_back(offset);
    }
  }
  const auto end =
      near.offsets.begin() + static_cast<Index>(std::min(most_neighbours, near.offsets.size()));
  std::ranges::partial_sort(near.offsets, end, {}, [](const Vector& v) { return dot(v, v); });
  near.offsets.erase(end, near.offsets.end());
  return near;
}

/// The nearest neighbour on the other side from the very nearest.
auto first_beyond(const std::vector<Vector>& offsets) {
  return std::ranges::find_if(
      offsets, [&](const Vector& offset) { return dot(unit(offset), unit(offsets[0])) < 0.1; });
}

/// Half the way to the nearest neighbour on each side. An element at an end, or beside a gap in the
/// curve, has the same on both.
double length_around(const std::vector<Vector>& offsets) {
  const double nearest = length(offsets[0]);
  const auto beyond = first_beyond(offsets);
  constexpr double widest_step = 8;
  if (beyond == offsets.end() || length(*beyond) > widest_step * nearest) return nearest;
  return (nearest + length(*beyond)) / 2;
}

/// The part of a convex polygon that is nearer to the origin than to `point`.
std::vector<Vector> nearer_part(const std::vector<Vector>& polygon, const Vector& point) {
  const auto excess = [&](const Vector& corner) { return dot(corner - 0.5 * point, point); };
  std::vector<Vector> part;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Vector& from = polygon[i];
    const Vector& to = polygon[(i + 1) % polygon.size()];
    if (excess(from) <= 0) part.push_back(from);
    if ((excess(from) <= 0) == (excess(to) <= 0)) continue;
    part.push_back(from + excess(from) / (excess(from) - excess(to)) * (to - from));
  }
  return part;
}

/// The nearest neighbour that is well off the line to the very nearest.
auto first_aside(const std::vector<Vector>& offsets) {
  return std::ranges::find_if(offsets, [&](const Vector& offset) {
    return length(cross(unit(offset), unit(offsets[0]))) > 0.7;
  });
}

/// The element's Voronoi cell, in the plane of its neighbours. Empty if they lie along a line.
std::optional<double> area_around(const std::vector<Vector>& offsets) {
  const Vector first = unit(offsets[0]);
  const auto aside = first_aside(offsets);
  if (aside == offsets.end()) return std::nullopt;
  const Vector normal = unit(cross(first, *aside));
  const Vector second = cross(normal, first);
  const double far = 2 * length(offsets.back());

  // At the array's edge a cell has no bound, so there each neighbour also acts from the other side.
  for (const bool mirrored : {false, true}) {
    std::vector<Vector> polygon{far * first, far * second, -far * first, -far * second};
    for (const Vector& offset : offsets) {
      const Vector flat = offset - dot(offset, normal) * normal;
      if (length(flat) < length(offset) / 2) continue;
      const Vector neighbour = length(offset) * unit(flat);
      polygon = nearer_part(polygon, neighbour);
      if (mirrored) polygon = nearer_part(polygon, -1 * neighbour);
    }
    const auto is_far = [&](const Vector& corner) { return length(corner) > 2 * length(*aside); };
    if (!mirrored && std::ranges::any_of(polygon, is_far)) continue;
    double area = 0;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      area += length(cross(polygon[i], polygon[(i + 1) % polygon.size()])) / 2;
    }
    return area;
  }
  return std::nullopt;
}

double share_of(const Element& element, const Neighbourhood& near, double cell) {
  const double own = measure_of(element, cell);
  if (near.offsets.empty() || element.dimensions == 1) return 1;
  if (element.dimensions == 2) return length_around(near.offsets) / own;
  if (const std::optional<double> area = area_around(near.offsets)) return *area / own;
  // A row of elements stands for a strip that is as wide as they are.
  const bool lies_across = std::abs(dot(element.across, unit(near.offsets[0]))) > 0.7;
  const double size = element.shape == Element::Shape::rectangle && !lies_across
                          ? element.other_width
                          : element.width;
  return length_around(near.offsets) / (size > 0 ? size / cell : 1);
}

/// Of either sign, or 0 if the neighbours give none. Neighbours on opposite sides tilt it by
/// opposite amounts, so it is the mean over pairs of near ones.
Vector normal_of(const std::vector<Vector>& offsets, int dimensions) {
  if (offsets.empty() || dimensions == 1) return {};
  if (dimensions == 2) {
    const auto beyond = first_beyond(offsets);
    return unit(
        cross({0, 0, 1}, unit(offsets[0]) - (beyond == offsets.end() ? Vector{} : unit(*beyond))));
  }
  const auto aside = first_aside(offsets);
  if (aside == offsets.end()) return {};
  const Vector rough = cross(offsets[0], *aside);
  Vector sum{};
  const auto near = std::ranges::find_if(
      offsets, [&](const Vector& offset) { return length(offset) > 1.5 * length(*aside); });
  for (auto a = offsets.begin(); a != near; ++a) {
    for (auto b = offsets.begin(); b != a; ++b) {
      const Vector area = cross(*a, *b);
      sum = sum + std::copysign(1.0, dot(area, rough)) * area;
    }
  }
  return unit(sum);
}

}  // namespace

std::vector<SurfaceShare> surface_shares(const Array& array, double cell) {
  std::vector<SurfaceShare> shares;
  for (const Element& element : array.elements()) {
    const Neighbourhood near = neighbourhood_of(element, array.elements(), cell);
    // The rings of an annular array have one apex, and already fill their surface.
    const bool is_ring = element.shape == Element::Shape::bowl && near.sharers > 1;
    shares.push_back({is_ring ? 1 : share_of(element, near, cell) / near.sharers,
                      normal_of(near.offsets, element.dimensions)});
  }
  return shares;
}

}  // namespace sonotile::api

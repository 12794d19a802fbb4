#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/point_list.hpp"
#include "base/shape.hpp"
#include "models/common/value_rules.hpp"

namespace sonotile::core {

/// Far beyond any machine, and low enough that byte counts made from it cannot overflow.
inline constexpr Index max_points = Index{1} << 48;

/// Sensors may repeat and cuboids may overlap, but no mask in use is far larger than its grid.
[[nodiscard]] inline Index most_sensors(const Grid& grid) {
  return std::max(Index{1} << 20, 8 * grid.points());
}

/// What an input holds, whatever stores it. The rules see a file only through this class.
class InputContents {
 public:
  virtual ~InputContents() = default;

  /// Empty if the root has no such attribute.
  [[nodiscard]] virtual std::optional<std::string> attribute(const std::string& name) const = 0;
  /// Empty if there is no such dataset.
  [[nodiscard]] virtual std::optional<Shape> find(const std::string& name) const = 0;
  /// All the values of a dataset that exists.
  [[nodiscard]] virtual std::vector<Index> integers(const std::string& name) const = 0;
  [[nodiscard]] virtual std::vector<float> reals(const std::string& name) const = 0;
  /// Reads parts of such a dataset, for as long as its file is open.
  [[nodiscard]] virtual PointList::Reader integer_reader(const std::string& name) const;

  /// Whether it is meant for `sonotile heat`.
  [[nodiscard]] bool describes_heating() const { return find("segment_steps") && !find("c0"); }

  // These throw an Error if the item is missing or is not as asked.
  /// Of a header that says it is an input.
  [[nodiscard]] int minor_version() const;
  /// A grid with Nx, Ny and Nz, and nothing else.
  [[nodiscard]] Grid grid_size() const;
  /// `alternative` says what else the dataset may be.
  void require_field(const std::string& name, const Grid& grid,
                     std::string_view alternative = "") const;
  /// Empty for a field, whose values are not looked at.
  [[nodiscard]] std::optional<float> value_or_field(FieldRule rule, const Grid& grid) const;
  [[nodiscard]] Shape shape(const std::string& name) const;
  [[nodiscard]] Index integer(const std::string& name, Index lowest = 0,
                              Index highest = std::numeric_limits<Index>::max()) const;
  [[nodiscard]] float real(const std::string& name, Bound bound) const;
  /// The length of a dataset that lies along one dimension.
  [[nodiscard]] Index list_length(const std::string& name) const;
  /// A list of at most `most` indices into the grid, as positions.
  [[nodiscard]] PointList positions(const std::string& name, const Grid& grid, Index most) const;

 private:
  void require_scalar(const std::string& name) const;
};

}  // namespace sonotile::core

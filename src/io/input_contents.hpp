#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "models/common/value_rules.hpp"

namespace sonotile::core {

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

  // These throw an Error if the dataset is missing or is not as asked.
  [[nodiscard]] Shape shape(const std::string& name) const;
  [[nodiscard]] Index integer(const std::string& name, Index lowest = 0,
                              Index highest = std::numeric_limits<Index>::max()) const;
  [[nodiscard]] float real(const std::string& name, Bound bound) const;
  /// The length of a dataset that lies along one dimension.
  [[nodiscard]] Index list_length(const std::string& name) const;
  /// A list of at most `most` indices into the grid, as positions.
  [[nodiscard]] std::vector<Index> positions(const std::string& name, const Grid& grid,
                                             Index most) const;

 private:
  void require_scalar(const std::string& name) const;
};

}  // namespace sonotile::core

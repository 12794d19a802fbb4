#pragma once

#include <vector>

#include "base/index.hpp"

namespace sonotile::core {

/// A sparse matrix. Row r has the entries from starts[r] up to starts[r + 1], by ascending column.
struct SparseRows {
  std::vector<Index> starts{0};
  std::vector<Index> columns;
  std::vector<float> values;

  [[nodiscard]] Index rows() const { return std::ssize(starts) - 1; }
  [[nodiscard]] Index entries() const { return std::ssize(columns); }

  void add(Index column, float value) {
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() { starts.push_back(entries()); }

  bool operator==(const SparseRows&) const = default;
};

}  // namespace sonotile::core

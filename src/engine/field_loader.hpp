#pragma once

#include <memory>

#include "engine/backend.hpp"
#include "engine/block.hpp"

namespace sonotile::core {

/// How many rows of a field pass through the host at a time.
[[nodiscard]] Index rows_per_piece(const Grid& grid);

/// The job that makes some rows from a resident field, with pointers into that field itself.
[[nodiscard]] Padding padding_of(const ResidentField& field, const Grid& grid, Range rows);

/// What RowSearch finds in `count` values on a back end.
[[nodiscard]] Index extreme_row(Backend& backend, const float* values, Index count,
                                Index row_length, bool largest);

/// Brings some rows of a model's input fields to a back end, by the shortest way, and checks them.
class FieldLoader {
 public:
  FieldLoader(const Grid& grid, Backend& backend, const RowRuns& rows)
      : grid_(grid), backend_(backend), rows_(rows) {}

  [[nodiscard]] Index points() const { return rows_.size() * row_length(); }
  void load(const FieldSource& field, float* to);

 private:
  [[nodiscard]] Index row_length() const { return grid_.axes[0].points; }
  [[nodiscard]] std::span<const float> read(const FieldSource& field, Range rows);
  void load_run(const FieldSource& field, Range rows, float* to);
  void load_resident(const ResidentField& field, Range rows, float* to);
  void check_worst_row(const FieldSource& field, const float* loaded, bool largest);

  const Grid& grid_;
  Backend& backend_;
  RowRuns rows_;
  /// Made when it is first needed.
  std::unique_ptr<Mirror> piece_;
};

}  // namespace sonotile::core

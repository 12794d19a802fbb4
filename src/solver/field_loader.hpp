#pragma once

#include <memory>

#include "model/streams.hpp"
#include "solver/backend.hpp"

namespace sonotile::core {

/// How many rows of a field pass through the host at a time.
[[nodiscard]] Index rows_per_piece(const Grid& grid);

/// The job that makes some rows from a resident field, with pointers into that field itself.
[[nodiscard]] Padding padding_of(const ResidentField& field, const Grid& grid, Range rows);

/// Brings some rows of a problem's fields to a back end, by the shortest way, and checks them.
class FieldLoader {
 public:
  FieldLoader(const Problem& problem, ProblemData& data, Backend& backend, Range rows)
      : problem_(problem), data_(data), backend_(backend), rows_(rows) {}

  [[nodiscard]] Index points() const { return rows_.size() * row_length(); }
  void load(InputField field, float* to);

 private:
  [[nodiscard]] Index row_length() const { return problem_.grid.axes[0].points; }
  [[nodiscard]] std::span<const float> read(InputField field, Range rows);
  void load_resident(const ResidentField& field, float* to);
  void load_from_file(InputField field, FileRegion region, float* to);

  const Problem& problem_;
  ProblemData& data_;
  Backend& backend_;
  Range rows_;
  /// Made when it is first needed.
  std::unique_ptr<Mirror> piece_;
};

}  // namespace sonotile::core

#pragma once

#include <memory>
#include <string>

#include "io/output_header.hpp"
#include "io/permissions.hpp"
#include "models/heat/problem.hpp"

namespace sonotile::core {

/// The size of the results, uncompressed. A double, as it may be absurd.
[[nodiscard]] double heat_result_bytes(const heat::Problem& problem, const heat::Outputs& outputs);

/// The output file of `sonotile heat`. Nothing appears at its path before commit(), and nothing is
/// left behind without it. Failures throw an Error.
class HeatOutput {
 public:
  /// `problem` outlives it.
  HeatOutput(const std::string& path, const heat::Problem& problem, const heat::Outputs& outputs,
             int deflate_level, const std::optional<Permissions>& permissions);
  ~HeatOutput();

  /// From place `first` on, in the rows of the sensors' values, of which each step has one.
  void write_series(Index first, std::span<const float> values);
  void read_series(Index first, std::span<float> values) const;
  /// It refers to this file.
  [[nodiscard]] FieldSink sink(heat::Output output);
  /// Where the file is until commit().
  [[nodiscard]] std::string pending_path() const;

  /// Adds the header, flushes the file and gives it its name. Every result must be complete.
  void commit(const std::string& description, const RunRecord& record);

 private:
  struct Datasets;

  const heat::Problem& problem_;
  std::unique_ptr<Datasets> datasets_;
};

}  // namespace sonotile::core

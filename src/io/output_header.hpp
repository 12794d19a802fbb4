#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "models/common/kinds.hpp"

namespace sonotile::core {

struct Attribute {
  std::string name;
  std::string text;
};

/// In seconds.
struct PhaseTimes {
  double total = 0;
  double data_loading = 0;
  double pre_processing = 0;
  double simulation = 0;
  double post_processing = 0;
};

struct Scalar {
  std::string name;
  std::variant<Index, float> value;
};

/// How a run went, for the output's header.
struct RunRecord {
  int threads = 1;
  PhaseTimes times;
  /// Empty for a run on the CPU.
  std::string gpu_name;
  /// Further attributes of the root. k-wave-python would take a dataset for a result.
  std::vector<Attribute> extra_attributes;
  /// The steps that are complete, if the run stopped at a checkpoint.
  std::optional<Index> stopped_at;
  /// Datasets that say how it ended.
  std::vector<Scalar> scalars;
};

/// The root's attributes, with this host's name and peak memory and the time now.
[[nodiscard]] std::vector<Attribute> output_header(const std::string& description,
                                                   const RunRecord& record);

}  // namespace sonotile::core

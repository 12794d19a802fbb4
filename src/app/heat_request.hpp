#pragma once

#include "app/host_need.hpp"
#include "io/heat_input.hpp"
#include "models/heat/layout.hpp"

namespace sonotile::core {

/// What the flags ask of a heat input. A run and `check` share it.
struct HeatRequest {
  /// Opens the input. Throws an Error if it cannot give what is asked.
  explicit HeatRequest(const Options& options);

  [[nodiscard]] const heat::Problem& problem() const { return input.problem(); }
  /// It refers to this request.
  [[nodiscard]] SlabFootprint footprint() const;
  /// What one process takes of the host's memory.
  [[nodiscard]] Footprint host_need(const ProcessRole& role) const;

  /// For the log and the output's attributes.
  [[nodiscard]] std::string describe_size() const;
  [[nodiscard]] std::string describe_physics() const;
  /// The flags that change the result, in one fixed order.
  [[nodiscard]] std::string spell() const;
  [[nodiscard]] std::vector<std::string> field_names() const;

  HeatInput input;
  heat::Method method;
  heat::Domain domain;
  /// One for each segment.
  std::vector<Index> substeps;
};

}  // namespace sonotile::core

#pragma once

#include <sonotile/heat.hpp>

#include "models/heat/layout.hpp"

namespace sonotile::api {

/// The arguments of a call of heat(), checked and in the solver's terms.
class HeatScene {
 public:
  HeatScene(const Grid& grid, const Tissue& tissue, const std::vector<Field>& sources,
            const Protocol& protocol, const HeatOptions& options);
  HeatScene(const HeatScene&) = delete;
  HeatScene& operator=(const HeatScene&) = delete;
  ~HeatScene() = default;

  /// A CPU back end reads only the host's memory.
  void move_to_host();

  [[nodiscard]] const core::heat::Problem& problem() const { return problem_; }
  [[nodiscard]] const core::heat::Method& method() const { return method_; }
  [[nodiscard]] const core::heat::Fields& fields() const { return fields_; }
  [[nodiscard]] const core::heat::Domain& domain() const { return *domain_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  /// `argument` is the map's name in messages.
  void add(const std::string& map, std::string_view argument, const Field& values);
  void add_sources(const std::vector<Field>& sources);
  void place_sensors(const std::optional<Mask>& sensors);
  [[nodiscard]] core::FieldSource source_of(const std::string& map) const;
  [[nodiscard]] bool has_edges() const;
  [[nodiscard]] core::heat::Survey survey() const;
  void choose_scheme(const HeatOptions& options);

  std::vector<Index> shape_;
  core::heat::Problem problem_;
  core::heat::Method method_;
  std::map<std::string, Field> maps_;
  core::heat::MapExtremes extremes_;
  std::vector<std::string> warnings_;
  core::heat::Fields fields_ = [this](const std::string& map) { return source_of(map); };
  std::optional<core::heat::Domain> domain_;
};

}  // namespace sonotile::api

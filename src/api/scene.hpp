#pragma once

#include <deque>
#include <mutex>
#include <sonotile/simulation.hpp>

#include "api/element_weights.hpp"
#include "base/extremes.hpp"
#include "models/common/streams.hpp"

namespace sonotile::api {

/// Whether both are copies of one Mask, Array or Weights.
[[nodiscard]] bool is_same(const Where& a, const Where& b);

/// What all shots of a Simulation share: the grid, the medium and the time step, in the solver's
/// terms. Any thread may read it.
class Scene {
 public:
  Scene(Grid grid, Medium medium, const SimulationOptions& options);

  /// A CPU back end reads only the host's memory.
  void move_to_host();

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const Medium& medium() const { return medium_; }
  [[nodiscard]] double dt() const { return dt_; }
  [[nodiscard]] bool is_on_host() const { return on_host_; }
  [[nodiscard]] const core::MediumExtremes& extremes() const { return extremes_; }
  /// With one step, and no source or sensor.
  [[nodiscard]] const core::Problem& problem() const { return problem_; }

  /// The map that one of the medium's fields is made from.
  [[nodiscard]] const Field& map_of(core::InputField field) const;
  /// How an array of the grid's shape or of its padded shape lies in the padded grid.
  [[nodiscard]] core::Embedding embedding_of(const std::vector<Index>& shape,
                                             core::InputField field) const;
  /// At positions in the padded grid, for a field that is not staggered.
  [[nodiscard]] std::vector<float> map_at(core::InputField field,
                                          std::vector<Index> positions) const {
    return map_at(map_of(field), std::move(positions));
  }
  [[nodiscard]] std::vector<float> map_at(const Field& map, std::vector<Index> positions) const;
  /// For an Array or Weights. The last few are kept, since shots mostly share their transducers.
  [[nodiscard]] std::shared_ptr<const core::SparseRows> weights(const Where& where, WeightUse use,
                                                                core::ThreadPool& pool) const;

 private:
  struct KnownWeights {
    Where where;
    WeightUse use;
    std::shared_ptr<const core::SparseRows> rows;
  };

  void describe_medium(std::optional<double> reference_speed);
  void describe_solid(const Field& shear_speed);
  void require_shape(std::string_view name, const Field& map) const;
  /// Finds MediumExtremes::stable_dt, as closely as the wanted step needs.
  void bound_elastic_dt();
  [[nodiscard]] bool has_free_surface_in_layers() const;
  [[nodiscard]] double stable_dt(double wanted);

  Grid grid_;
  Medium medium_;
  double dt_ = 0;
  bool on_host_ = false;
  core::MediumExtremes extremes_;
  core::Problem problem_;
  mutable std::mutex mutex_;
  mutable std::deque<KnownWeights> known_weights_;
};

/// The fields of a scene, for the solver. A shot adds its initial pressure and its signals.
class SceneData : public core::ProblemData {
 public:
  explicit SceneData(const Scene& scene) : scene_(scene) {}

  void read_field(core::InputField field, core::Range rows, std::span<float> values) override;
  [[nodiscard]] std::optional<core::ResidentField> resident(core::InputField field) override;
  [[nodiscard]] std::vector<float> pick(core::InputField field, const core::Grid& /*grid*/,
                                        const std::vector<Index>& positions) override {
    return scene_.map_at(field, positions);
  }
  void read_signal(core::SourceKind /*kind*/, core::Range /*steps*/,
                   std::span<float> /*values*/) override {}
  void read_signal(core::SourceKind /*kind*/, core::Range /*steps*/, core::Range /*columns*/,
                   std::span<float> /*values*/) override {}

 protected:
  const Scene& scene_;
  Field initial_pressure_;

 private:
  [[nodiscard]] const Field& array_of(core::InputField field) const;
  void read_padded(const Field& array, core::InputField field, core::Range rows,
                   std::span<float> values) const;
};

}  // namespace sonotile::api

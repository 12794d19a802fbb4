#pragma once

#include "engine/partition.hpp"
#include "engine/slab.hpp"
#include "models/heat/kernel_table.hpp"
#include "models/heat/layout.hpp"

namespace sonotile::core::heat {

/// The medium and the temperature in some consecutive planes of the domain.
class Slab final : public core::Slab {
 public:
  /// For the slab `local` of this rank. It loads the medium. `sensors` are positions in the domain.
  Slab(const Problem& problem, const Fields& fields, const Domain& domain, const Layout& layout,
       const std::vector<Index>& sensors, const Partition& partition, std::size_t local,
       ThreadPool& pool);

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  [[nodiscard]] const View& view() const override { return view_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] std::vector<double> squares_along(const Spectrum& line,
                                                  double scale) const override {
    return squares_of(loader_.problem.stencil, line, scale);
  }
  /// Of the fields that it has loaded so far.
  [[nodiscard]] const MapExtremes& seen() const { return seen_; }

  void load(const std::string& map, Array to, MapLoader::Parity parity) const {
    loader_.load(map, view_.array(to), parity);
  }
  /// Makes the spare work field fit for transforms again.
  void clear_scratch() const;
  [[nodiscard]] std::vector<float> at_sensors(Array array) const;

  /// Queues a reading, which reading() then waits for.
  void measure(const Measure& job) const;
  [[nodiscard]] Reading reading() const;

 private:
  void anticipate(const Problem& problem) const;
  void set_derivatives(const Grid& grid);

  mutable MapExtremes seen_;
  MapLoader loader_;
  Traits traits_;
  View view_;
  Survey survey_;
  std::unique_ptr<Mirror> readings_;
};

}  // namespace sonotile::core::heat

#pragma once

#include "engine/backend.hpp"
#include "models/heat/kernels/map_work.hpp"
#include "models/heat/problem.hpp"

namespace sonotile::core::heat {

/// The periodic grid that is simulated. The problem's grid is its first corner, and mirror images
/// of that fill the rest: even ones for insulating faces, and odd ones for conducting faces.
class Domain {
 public:
  /// With whole images, which gives exactly the cosine or the sine series. With a `margin`, in
  /// metres, the even images end about so far beyond each face and the reach of the stencil.
  explicit Domain(const Problem& problem, std::optional<double> margin = std::nullopt);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const Grid& corner() const { return corner_; }
  [[nodiscard]] bool is_continued() const { return grid_.points() > corner_.points(); }
  /// Whether temperatures and heat change their sign at the faces.
  [[nodiscard]] bool is_odd() const { return odd_; }

  [[nodiscard]] std::vector<Reflection> reflections(int axis) const;
  /// Of a position in the corner.
  [[nodiscard]] Index position_of(Index position) const;

  /// Calls visit(a row of the grid, the same rows in the corner) for each run of rows in both.
  void each_kept_run(Range rows, const std::function<void(Index, Range)>& visit) const;
  /// Takes the grid's rows in the host's memory, and gives `sink` those of the corner.
  [[nodiscard]] FieldSink cropping(FieldSink sink) const;

 private:
  Grid corner_;
  Grid grid_;
  bool odd_;
};

/// Brings a problem's maps to some rows of its domain, on a back end.
struct MapLoader {
  /// The sign that images have, if the domain is odd.
  enum class Parity : std::uint8_t { even, odd };

  const Problem& problem;
  const Fields& fields;
  const Domain& domain;
  Backend& backend;
  Range rows;
  /// If given, it gets the extremes of each field that has units to check.
  MapExtremes* seen = nullptr;

  [[nodiscard]] Index points() const { return rows.size() * domain.grid().axes[0].points; }
  void load(const std::string& map, float* to, Parity parity = Parity::even) const;
  /// Gives each point the value of the next one along an axis.
  void load_next(const std::string& map, float* to, int axis) const {
    reflect(map, to, false, axis);
  }

 private:
  void reflect(const std::string& map, float* to, bool odd, std::optional<int> shifted_axis) const;
  void note(const std::string& map, const float* values, Index count) const;
};

}  // namespace sonotile::core::heat

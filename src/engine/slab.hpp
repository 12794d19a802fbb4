#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/layout.hpp"
#include "engine/spectrum.hpp"
#include "engine/step_buffers.hpp"

namespace sonotile::core {

/// One shot's share of the grid: a Block, on one back end. A model derives its own
/// slab, which holds its traits and view, and lists its arrays.
class Slab {
 public:
  Slab(const Slab&) = delete;
  Slab& operator=(const Slab&) = delete;
  virtual ~Slab() = default;

  [[nodiscard]] virtual const SlabShape& traits() const = 0;
  [[nodiscard]] virtual const SlabView& view() const = 0;
  /// One axis's share of the squared wavenumber that filters get, for each bin.
  [[nodiscard]] virtual std::vector<double> squares_along(const Spectrum& line,
                                                          double scale) const {
    return squared_wavenumbers(line, scale);
  }

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] StepBuffers& buffers() const { return *buffers_; }
  [[nodiscard]] const Block& block() const { return block_; }
  [[nodiscard]] Range planes() const { return block_.planes; }
  /// Of a slab that has whole planes.
  [[nodiscard]] Range rows() const { return rows_of(grid_, planes()); }
  [[nodiscard]] RowRuns runs() const { return runs_of(grid_, block_); }
  /// The bins in a plane of a work field, with any borrowed rows.
  [[nodiscard]] Index plane_columns() const {
    return (block_.rows.size() + traits().borrowed_rows) * traits().pitch;
  }
  /// From one plane of a work field to the next.
  [[nodiscard]] Index plane_stride() const { return traits().bins_before(block_.rows.size()); }
  /// The start of one of the slab's planes, which count from 0.
  [[nodiscard]] Bin* plane_of(int field, Index plane) const {
    return view().work[field] + plane * plane_stride();
  }
  /// How many rows of a work field follow one another without a gap.
  [[nodiscard]] Index evenly_spaced_rows() const {
    return traits().plane_gap == 0 ? block_.row_count() : traits().points[1];
  }
  /// The number of each of this slab's sensors in the whole mask. Parts of an element share one.
  [[nodiscard]] const std::vector<Index>& sensor_numbers() const { return sensor_numbers_; }
  /// LocalPoints::sorted_places, of a mask that is a list.
  [[nodiscard]] const std::vector<Range>& sensor_places() const { return sensor_places_; }

  /// Gives the listed arrays their starting values, and forgets that a step has gone bad.
  void reset() const;

 protected:
  Slab(const Grid& grid, Range planes, std::unique_ptr<Backend> backend)
      : Slab(grid, whole_planes(grid, planes), std::move(backend)) {}
  /// A model that takes blocks shifts its tables along y, so that they start at the block's rows.
  Slab(const Grid& grid, const Block& block, std::unique_ptr<Backend> backend)
      : grid_(grid), block_(block), backend_(std::move(backend)) {}

  /// Fills in what the engine knows: all but the work fields, the segments and the sensors' rows.
  void describe(SlabView& view) const;
  /// `positions` count from the slab's first point, and ascend.
  [[nodiscard]] PointRows upload_points(const std::vector<Index>& positions) const;
  /// Notes the sensors' numbers, and gives SlabView::sensor_rows.
  [[nodiscard]] const unsigned char* place_sensors(LocalPoints sensors);
  /// After the sensors are placed: the list that allocates.
  [[nodiscard]] ArrayList& open_arrays(const SlabShape& shape,
                                       std::optional<Index> pencils = std::nullopt);
  void open_buffers(Index steps_per_batch, Index signals_per_step, Index samples_per_step);
  /// Copies the real rows that a work field holds into `to`, where they have no gaps.
  void pack_rows(const Bin* work, float* to) const;

 private:
  const Grid& grid_;
  Block block_;
  std::unique_ptr<Backend> backend_;
  ArrayList arrays_;
  std::unique_ptr<StepBuffers> buffers_;
  std::vector<Index> sensor_numbers_;
  std::vector<Range> sensor_places_;
};

/// One rank's slabs, in order.
using Slabs = std::vector<std::reference_wrapper<const Slab>>;

}  // namespace sonotile::core

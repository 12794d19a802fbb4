#include "engine/slab.hpp"

#include <numeric>

#include "engine/tables.hpp"

namespace sonotile::core {

void Slab::reset() const {
  arrays_.reset();
  (*buffers_).reset();
}

void Slab::describe(SlabView& view) const {
  view.first_row = static_cast<int>(planes().begin * block_.rows.size());
  view.rows = static_cast<int>(block_.row_count());
  view.points = block_.row_count() * grid_.axes[0].points;
  const std::vector<float> taper = column_taper(grid_, block_);
  view.column_taper = backend_->copy_of(taper);
  for (int axis = 0; axis < grid_.dimensions(); ++axis) {
    const Axis& along = grid_.axes.at(axis);
    const Index length = axis == 1 && !taper.empty() ? std::ssize(taper) : along.points;
    view.factors[axis] = upload_factors(*backend_, {length, along.spacing});
    if (axis > 0) view.layer_rows[axis] = backend_->copy_of(layer_rows(grid_, axis, runs()));
  }
}

PointRows Slab::upload_points(const std::vector<Index>& positions) const {
  const Index length = grid_.axes[0].points;
  std::vector<Index> row_start(block_.row_count() + 1);
  std::vector<int> x;
  x.reserve(positions.size());
  for (const Index position : positions) {
    ++row_start[position / length + 1];
    x.push_back(static_cast<int>(position % length));
  }
  std::partial_sum(row_start.begin(), row_start.end(), row_start.begin());
  return {backend_->copy_of(row_start), backend_->copy_of(x)};
}

const unsigned char* Slab::place_sensors(LocalPoints sensors) {
  std::vector<unsigned char> has_sensor(block_.row_count());
  for (const Index position : sensors.positions) has_sensor[position / grid_.axes[0].points] = 1;
  sensor_numbers_ = std::move(sensors.numbers);
  sensor_places_ = std::move(sensors.sorted_places);
  return backend_->copy_of(has_sensor);
}

ArrayList& Slab::open_arrays(const SlabShape& shape, std::optional<Index> pencils) {
  SlabExtent extent = extent_of_block(grid_, shape, block_, pencils);
  extent.sensors = std::ssize(sensor_numbers_);
  return arrays_ = ArrayList(extent, backend_.get());
}

void Slab::open_buffers(Index steps_per_batch, Index signals_per_step, Index samples_per_step) {
  buffers_ =
      std::make_unique<StepBuffers>(*backend_, steps_per_batch, signals_per_step, samples_per_step);
}

void Slab::pack_rows(const Bin* work, float* to) const {
  const SlabShape& shape = traits();
  const std::size_t row = sizeof(float) * shape.points[0];
  const Index run = evenly_spaced_rows();
  for (Index first = 0; first < block_.row_count(); first += run) {
    backend_->copy(to + first * shape.points[0], work + shape.bins_before(first),
                   {row, static_cast<std::size_t>(run), row, sizeof(Bin) * shape.pitch});
  }
}

}  // namespace sonotile::core

#include "engine/tables.hpp"

namespace sonotile::core {

FactorTables upload_factors(Backend& backend, const Spectrum& line) {
  FactorTables factors;
  const auto set = [&](Factor factor, const std::vector<Bin>& values) {
    factors.tables[ordinal(factor)] = backend.copy_of(values);
  };
  set(Factor::gradient, derivative(line, 0.5));
  set(Factor::divergence, derivative(line, -0.5));
  set(Factor::unstagger, half_cell_shift(line));
  return factors;
}

void set_columns(PencilView& view, const Slab& slab, const Grid& grid, double wavenumber_scale,
                 Range columns) {
  const SlabShape& shape = slab.traits();
  const int pitch = shape.pitch;
  const auto& axes = grid.axes;
  std::vector<double> along_x =
      slab.squares_along({axes[0].points, axes[0].spacing}, wavenumber_scale);
  along_x.resize(pitch);
  const std::vector<double> along_y = slab.squares_along(
      {shape.dimensions == 3 ? shape.column_length() : 1, axes[1].spacing}, wavenumber_scale);
  std::vector<float> column_squares;
  for (Index column = columns.begin; column < columns.end; ++column) {
    column_squares.push_back(static_cast<float>(along_x[column % pitch] + along_y[column / pitch]));
  }

  view.columns = columns.size();
  view.column_squares = slab.backend().copy_of(column_squares);
}

PencilView upload_line_tables(const Slab& slab, const Grid& grid, double wavenumber_scale,
                              Index length, bool twisted) {
  Backend& backend = slab.backend();
  const Spectrum line{length, grid.axes.at(pencil_axis(grid)).spacing, twisted};
  const std::vector<double> along_line = slab.squares_along(line, wavenumber_scale);
  return {.length = static_cast<int>(length),
          .twist = twisted ? backend.copy_of(twist(length)) : nullptr,
          .kept_end = static_cast<int>(length),
          .line_squares = backend.copy_of(std::vector<float>(along_line.begin(), along_line.end())),
          .factors = upload_factors(backend, line)};
}

}  // namespace sonotile::core

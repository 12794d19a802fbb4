#include "solver/tables.hpp"

#include "solver/layout.hpp"

namespace sonotile::core {

FactorTables upload_factors(Backend& backend, const physics::Spectrum& line) {
  FactorTables factors;
  const auto set = [&](Factor factor, const std::vector<Bin>& values) {
    factors.tables[ordinal(factor)] = backend.copy_of(values);
  };
  set(Factor::gradient, physics::derivative(line, 0.5));
  set(Factor::divergence, physics::derivative(line, -0.5));
  set(Factor::unstagger, physics::half_cell_shift(line));
  return factors;
}

void set_columns(PencilView& view, Backend& backend, const Problem& problem, int pitch,
                 Range columns) {
  const auto& axes = problem.grid.axes;
  std::vector<double> along_x = physics::squared_angles(problem, {axes[0].points, axes[0].spacing});
  along_x.resize(pitch);
  const std::vector<double> along_y =
      physics::squared_angles(problem, {rows_per_plane(problem.grid), axes[1].spacing});
  std::vector<float> column_angles;
  for (Index column = columns.begin; column < columns.end; ++column) {
    column_angles.push_back(static_cast<float>(along_x[column % pitch] + along_y[column / pitch]));
  }

  view.columns = columns.size();
  view.column_angles = backend.copy_of(column_angles);
}

PencilView upload_line_tables(Backend& backend, const Problem& problem, Index length,
                              bool twisted) {
  const physics::Spectrum line{length, problem.grid.axes.at(pencil_axis(problem.grid)).spacing,
                               twisted};
  const std::vector<double> along_line = physics::squared_angles(problem, line);
  return {.length = static_cast<int>(length),
          .angle_halvings = physics::angle_halvings(problem),
          .twist = twisted ? backend.copy_of(physics::twist(length)) : nullptr,
          .kept_end = static_cast<int>(length),
          .line_angles = backend.copy_of(std::vector<float>(along_line.begin(), along_line.end())),
          .factors = upload_factors(backend, line)};
}

}  // namespace sonotile::core

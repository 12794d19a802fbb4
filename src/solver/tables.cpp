#include "solver/tables.hpp"

#include "physics/operators.hpp"
#include "solver/layout.hpp"

namespace sonotile {

FactorTables upload_factors(Backend& backend, Index points, double spacing) {
  FactorTables factors;
  const auto set = [&](Factor factor, const std::vector<Bin>& values) {
    factors.tables[ordinal(factor)] = backend.copy_of(values);
  };
  set(Factor::gradient, physics::derivative(points, spacing, 0.5));
  set(Factor::divergence, physics::derivative(points, spacing, -0.5));
  set(Factor::unstagger, physics::half_cell_shift(points));
  return factors;
}

void set_columns(PencilView& view, Backend& backend, const Problem& problem, int pitch,
                 Range columns) {
  const auto& axes = problem.grid.axes;
  std::vector<double> along_x = physics::squared_angles(problem, axes[0].points, axes[0].spacing);
  along_x.resize(pitch);
  const std::vector<double> along_y =
      physics::squared_angles(problem, rows_per_plane(problem.grid), axes[1].spacing);
  std::vector<float> column_angles;
  for (Index column = columns.begin; column < columns.end; ++column) {
    column_angles.push_back(static_cast<float>(along_x[column % pitch] + along_y[column / pitch]));
  }

  view.columns = columns.size();
  view.column_angles = backend.copy_of(column_angles);
}

PencilView upload_line_tables(Backend& backend, const Problem& problem, Index length) {
  const double spacing = problem.grid.axes.at(pencil_axis(problem.grid)).spacing;
  const std::vector<double> along_line = physics::squared_angles(problem, length, spacing);
  return {.length = static_cast<int>(length),
          .angle_halvings = physics::angle_halvings(problem),
          .kept_end = static_cast<int>(length),
          .line_angles = backend.copy_of(std::vector<float>(along_line.begin(), along_line.end())),
          .factors = upload_factors(backend, length, spacing)};
}

}  // namespace sonotile

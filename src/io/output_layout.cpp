#include "io/output_layout.hpp"

namespace sonotile::core {
namespace {

ResultLayout layout_of(Result result, const Problem& problem, Index samples) {
  ResultLayout layout{result, name_of(result), false, {}};
  const bool series = is_series(result.measure);
  if (is_whole_grid(result.measure)) {
    layout.shapes.push_back(field_shape(problem.grid));
  } else if (problem.sensors.cuboids.empty()) {
    layout.shapes.push_back({1, series ? samples : 1, problem.sensors.size()});
  } else {
    layout.grouped = true;
    for (const Cuboid& cuboid : problem.sensors.cuboids) {
      Shape shape = shape_of({cuboid.extent.rbegin(), cuboid.extent.rend()});
      if (series) shape.insert(shape.begin(), samples);
      layout.shapes.push_back(std::move(shape));
    }
  }
  return layout;
}

}  // namespace

std::vector<ResultLayout> output_layout(const Problem& problem, const Recording& recording) {
  std::vector<ResultLayout> layout;
  for (const Result result : all_results(problem.grid, recording)) {
    layout.push_back(layout_of(result, problem, problem.steps - recording.first_step));
  }
  return layout;
}

double result_bytes(const std::vector<ResultLayout>& layout) {
  double bytes = 0;
  for (const ResultLayout& result : layout) {
    for (const Shape& shape : result.shapes) {
      bytes += static_cast<double>(element_count(shape)) * sizeof(float);
    }
  }
  return bytes;
}

}  // namespace sonotile::core

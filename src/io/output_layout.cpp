#include "io/output_layout.hpp"

#include <array>

namespace sonotile {
namespace {

ResultLayout layout_of(Result result, const Problem& problem, Index samples) {
  ResultLayout layout{result, name_of(result), false, {}};
  const bool series = result.measure <= Measure::non_staggered_raw;
  if (result.measure >= Measure::max_all) {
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

std::string name_of(Result result) {
  constexpr std::array quantities{"p", "ux", "uy", "uz"};
  constexpr std::array<const char*, measure_count> measures{
      "", "_non_staggered", "_rms", "_max", "_min", "_max_all", "_min_all", "_final"};
  return std::string(quantities.at(static_cast<std::size_t>(result.quantity))) +
         measures.at(static_cast<std::size_t>(result.measure));
}

std::vector<ResultLayout> output_layout(const Problem& problem, const Recording& recording) {
  std::vector<ResultLayout> layout;
  for (int quantity = 0; quantity <= problem.grid.dimensions(); ++quantity) {
    for (int measure = 0; measure < measure_count; ++measure) {
      const Result result{static_cast<Quantity>(quantity), static_cast<Measure>(measure)};
      if (!recording.has(result)) continue;
      layout.push_back(layout_of(result, problem, problem.steps - recording.first_step));
    }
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

}  // namespace sonotile

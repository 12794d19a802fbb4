#include "model/bulk.hpp"

#include <algorithm>
#include <vector>

namespace sonotile {

void read_bulk(const Problem& problem, ProblemData& data, int share, int shares,
               const std::function<void(const BulkPiece&)>& visit) {
  constexpr Index values_per_read = Index{1} << 20;
  std::vector<float> values;
  const auto read_array = [&](int array, Index rows, Index row_length, const auto& read) {
    const Index piece = ceil_div(values_per_read, row_length);
    const Index end = rows * (share + 1) / shares;
    for (Index row = rows * share / shares; row < end; row += piece) {
      const Range part{row, std::min(end, row + piece)};
      values.resize(part.size() * row_length);
      read(part);
      visit({array, row, row_length, values});
    }
  };
  for (int number = 0; number < input_field_count; ++number) {
    const auto field = static_cast<InputField>(number);
    if (problem.medium.uniform_value(field)) continue;
    read_array(number, problem.grid.rows(), problem.grid.axes[0].points,
               [&](Range rows) { data.read_field(field, rows, values); });
  }
  for (const Source& source : problem.sources) {
    read_array(input_field_count + ordinal(source.kind), std::min(source.steps, problem.steps),
               source.columns(),
               [&](Range steps) { data.read_signal(source.kind, steps, values); });
  }
}

}  // namespace sonotile

#include "models/common/bulk.hpp"

#include <algorithm>
#include <vector>

namespace sonotile::core {

void read_bulk(const Problem& problem, ProblemData& data, int share, int shares,
               const std::function<void(const BulkPiece&)>& visit) {
  std::vector<float> values;
  const auto read_array = [&](auto array, Index rows, Index row_length, const auto& read) {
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
    read_array(field, problem.grid.rows(), problem.grid.axes[0].points,
               [&](Range rows) { data.read_field(field, rows, values); });
  }
  for (const Source& source : problem.sources) {
    read_array(source.kind, std::min(source.steps, problem.steps), source.columns(),
               [&](Range steps) { data.read_signal(source.kind, steps, values); });
  }
}

std::vector<float> read_rows(const Problem& problem, ProblemData& data, InputField field,
                             Range rows) {
  const std::optional<float> uniform = problem.medium.uniform_value(field);
  std::vector<float> values(rows.size() * problem.grid.axes[0].points, uniform.value_or(0));
  if (!uniform) data.read_field(field, rows, values);
  return values;
}

bool is_all_zero(const Problem& problem, ProblemData& data, InputField field, int share,
                 int shares) {
  if (const auto value = problem.medium.uniform_value(field)) return *value == 0;
  const Index most_rows = ceil_div(values_per_read, problem.grid.axes[0].points);
  const Index end = problem.grid.rows() * (share + 1) / shares;
  // Most maps show another value in their first row, so the pieces start small.
  for (Index row = problem.grid.rows() * share / shares, count = 1; row < end;
       row += count, count = std::min(8 * count, most_rows)) {
    const std::vector<float> values =
        read_rows(problem, data, field, {row, std::min(end, row + count)});
    if (std::ranges::any_of(values, [](float value) { return value != 0; })) return false;
  }
  return true;
}

void drop_absent_terms(Problem& problem, ProblemData& data, const ferry::Communicator& ranks) {
  const auto is_absent = [&](InputField field) {
    bool absent = false;
    ranks.together([&] { absent = is_all_zero(problem, data, field, ranks.rank(), ranks.size()); });
    return std::ranges::min(ranks.all_gather_value(absent ? 1 : 0)) == 1;
  };
  problem.medium.absorbs_nothing = is_absent(InputField::absorption);
  problem.medium.nonlinear = !is_absent(InputField::nonlinearity);
}

}  // namespace sonotile::core

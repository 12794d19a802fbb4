#include "models/common/streams.hpp"

#include "engine/field_loader.hpp"
#include "engine/layout.hpp"

namespace sonotile::core {

std::vector<float> ProblemData::pick(InputField field, const Grid& grid,
                                     const std::vector<Index>& positions) {
  // Reading a few rows too many is cheaper than reading again.
  constexpr Index widest_gap = 4;
  const Index length = grid.axes[0].points;
  const LocalPoints sorted = local_points(grid, positions, {0, grid.rows()});
  const auto row_of = [&](std::size_t i) { return sorted.positions[i] / length; };
  std::vector<float> values(positions.size());
  std::vector<float> piece;
  for (std::size_t first = 0, end = 0; first < positions.size();) {
    Range rows{row_of(first), row_of(first) + 1};
    for (; end < positions.size() &&
           row_of(end) < std::min(rows.end + widest_gap, rows.begin + rows_per_piece(grid));
         ++end) {
      rows.end = row_of(end) + 1;
    }
    piece.resize(rows.size() * length);
    read_field(field, rows, piece);
    for (; first < end; ++first)
      values[sorted.numbers[first]] = piece[sorted.positions[first] - rows.begin * length];
  }
  return values;
}

std::vector<float> values_at(const Problem& problem, ProblemData& data, InputField field,
                             const std::vector<Index>& positions) {
  const std::optional<float> uniform = problem.medium.uniform_value(field);
  return uniform ? std::vector(positions.size(), *uniform)
                 : data.pick(field, problem.grid, positions);
}

FieldSource source_of(const Problem& problem, ProblemData& data, InputField field) {
  if (const std::optional<float> uniform = problem.medium.uniform_value(field)) return {uniform};
  return {.resident = data.resident(field),
          .region = data.locate(field),
          .read = [&data, field](Range rows,
                                 std::span<float> values) { data.read_field(field, rows, values); },
          // Stability depends on these two.
          .notes_largest = field == InputField::sound_speed || field == InputField::absorption};
}

std::optional<FieldSink> sink_of(ResultSink* sink, Result result) {
  if (sink == nullptr) return std::nullopt;
  return FieldSink{
      .write = [=](Range rows,
                   std::span<const float> values) { sink->write_field(result, rows, values); },
      .reads_backend_memory = sink->reads_backend_memory(),
      .locate = [=] { return sink->locate(result); },
      .mark_written = [=] { sink->mark_written(result); }};
}

}  // namespace sonotile::core

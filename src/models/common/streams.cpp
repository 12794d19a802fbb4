#include "models/common/streams.hpp"

namespace sonotile::core {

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

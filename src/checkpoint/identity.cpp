#include "checkpoint/identity.hpp"

#include <algorithm>
#include <vector>

namespace sonotile {
namespace {

constexpr Index values_per_read = Index{1} << 20;
constexpr std::size_t medium_part = 1;
constexpr std::size_t sources_part = 2;

/// Hashes a sequence. Scalars count as doubles, so that their types in memory are free to change.
class Digest {
 public:
  template <typename... Scalars>
  void add(Scalars... scalars) {
    add_list(std::vector<double>{static_cast<double>(scalars)...});
  }
  template <typename Value>
  void add_list(const std::vector<Value>& values) {
    value_ = hash_of(std::as_bytes(std::span(values)), value_);
  }
  [[nodiscard]] Checksum value() const { return value_; }

 private:
  Checksum value_ = 0;
};

InputDigests digest_description(const Problem& problem) {
  Digest grid;
  grid.add(problem.dt);
  for (int a = 0; a < problem.grid.dimensions(); ++a) {
    const Axis& axis = problem.grid.axes.at(a);
    grid.add(axis.points, axis.spacing, axis.pml_size, axis.pml_alpha);
    grid.add_list(axis.stretch);
    grid.add_list(axis.staggered_stretch);
    if (axis.radial) grid.add(axis.radial);
  }

  Digest medium;
  medium.add(problem.medium.reference_speed, problem.medium.nonlinear, problem.medium.absorption,
             problem.medium.alpha_power);
  for (int field = 0; field < ordinal(InputField::initial_pressure); ++field) {
    medium.add(problem.medium.uniform.at(field).value_or(-1));
  }

  Digest sources;
  for (const Source& source : problem.sources) {
    sources.add(source.kind, source.mode, source.steps, source.signal_per_point);
    sources.add_list(source.points);
  }

  Digest sensors;
  sensors.add_list(problem.sensors.points);
  for (const Cuboid& cuboid : problem.sensors.cuboids) {
    for (const Range& range : cuboid.extent) sensors.add(range.begin, range.end);
  }
  return {grid.value(), medium.value(), sources.value(), sensors.value()};
}

/// `read(rows, values)` reads from an array, whose `tag` sets its rows apart from all others'.
template <typename Read>
Checksum digest_rows(int tag, Range rows, Index width, const Read& read) {
  const Index piece = ceil_div(values_per_read, width);
  std::vector<float> values;
  Checksum sum = 0;
  for (Index row = rows.begin; row < rows.end; row += piece) {
    const Range part{row, std::min(rows.end, row + piece)};
    values.resize(part.size() * width);
    read(part, values);
    sum += checksum_of(std::as_bytes(std::span(values)), width * Index{sizeof(float)},
                       (Index{tag} << 56) + row);
  }
  return sum;
}

}  // namespace

InputDigests digest_input(const Problem& problem, ProblemData& data, int share, int shares) {
  const auto share_of = [&](Index count) {
    return Range{count * share / shares, count * (share + 1) / shares};
  };
  InputDigests digests = share == 0 ? digest_description(problem) : InputDigests{};
  for (int number = 0; number < input_field_count; ++number) {
    const auto field = static_cast<InputField>(number);
    if (problem.medium.uniform_value(field)) continue;
    digests.at(field == InputField::initial_pressure ? sources_part : medium_part) += digest_rows(
        number, share_of(problem.grid.rows()), problem.grid.axes[0].points,
        [&](Range rows, std::span<float> values) { data.read_field(field, rows, values); });
  }
  for (const Source& source : problem.sources) {
    digests[sources_part] += digest_rows(
        input_field_count + ordinal(source.kind), share_of(std::min(source.steps, problem.steps)),
        source.columns(), [&](Range steps, std::span<float> values) {
          data.read_signal(source.kind, steps, values);
        });
  }
  return digests;
}

}  // namespace sonotile

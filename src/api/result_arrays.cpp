#include "api/result_arrays.hpp"

#include <algorithm>
#include <cstring>

#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "engine/layout.hpp"

namespace sonotile::api {
namespace {

using core::Measure;

std::vector<Index> shape_of(core::Result result, const Scene& scene, const ShotPlan& plan) {
  if (is_whole_grid(result.measure)) return scene.grid().shape();
  const Index sensors = plan.problem().sensors.size();
  if (!is_series(result.measure)) return {sensors};
  return {sensors, plan.problem().steps - plan.recorded().first_step};
}

/// A 1D grid runs as a 2D one, whose velocity along y is of no interest.
std::vector<core::Result> results_for(const Scene& scene, const core::Recording& recording) {
  std::vector<core::Result> results = all_results(scene.problem().grid, recording);
  std::erase_if(results, [&](core::Result result) {
    return axes_of(result.quantity).second >= scene.grid().dimensions();
  });
  return results;
}

Field summary_of(const Field& series, Measure measure) {
  const Index sensors = series.shape()[0];
  std::vector<double> totals(sensors);
  if (measure != Measure::rms) std::copy_n(series.data(), sensors, totals.begin());
  for (const float* value = series.data(); value < series.data() + series.size();) {
    for (double& total : totals) {
      const double sample = *value++;
      if (measure == Measure::rms) total += sample * sample;
      if (measure == Measure::max) total = std::max(total, sample);
      if (measure == Measure::min) total = std::min(total, sample);
    }
  }
  Field summary = blank_field({sensors});
  std::ranges::transform(totals, values_to_fill(summary).begin(), [&](double total) {
    const auto samples = static_cast<double>(series.shape()[1]);
    return static_cast<float>(measure == Measure::rms ? std::sqrt(total / samples) : total);
  });
  return summary;
}

}  // namespace

ResultArrays::ResultArrays(const Scene& scene, const ShotPlan& plan,
                           const std::optional<ferry::Context>& gpu)
    : scene_(scene), plan_(plan) {
  if (gpu) stream_.emplace(*gpu);
  for (const core::Result result : results_for(scene, plan.recorded())) {
    fields_.emplace(name_of(result),
                    blank_field(shape_of(result, scene, plan),
                                is_whole_grid(result.measure) ? gpu : std::nullopt));
  }
}

double ResultArrays::bytes_for(const Scene& scene, const ShotPlan& plan) {
  double total = 0;
  for (const core::Result result : results_for(scene, plan.recorded())) {
    double bytes = sizeof(float);
    for (const Index size : shape_of(result, scene, plan)) bytes *= static_cast<double>(size);
    total += bytes;
  }
  return total;
}

std::span<float> ResultArrays::values_of(core::Result result) const {
  const auto found = fields_.find(name_of(result));
  return found == fields_.end() ? std::span<float>() : values_to_fill(found->second);
}

void ResultArrays::write_at_sensors(core::Result result, Index first,
                                    std::span<const float> values) {
  if (const std::span<float> all = values_of(result); !all.empty())
    std::ranges::copy(values, all.begin() + first);
}

void ResultArrays::write_field(core::Result result, core::Range rows,
                               std::span<const float> values) {
  const std::span<float> all = values_of(result);
  if (all.empty()) return;
  const core::Embedding inner =
      scene_.embedding_of(scene_.grid().shape(), core::InputField::initial_pressure);
  const Index length = plan_.problem().grid.axes[0].points;
  const Index per_plane = rows_per_plane(plan_.problem().grid);
  const std::size_t row_bytes = sizeof(float) * inner.size[0];
  for (Index row = rows.begin; row < rows.end;) {
    const Index y = row % per_plane;
    const Index z = row / per_plane;
    if (!inner.covers(1, y) || !inner.covers(2, z)) {
      ++row;
      continue;
    }
    // The rows that follow one another in both arrays. In 2D, each is a plane of its own.
    const Index count =
        std::min(rows.end - row, per_plane == 1 ? inner.before[2] + inner.size[2] - z
                                                : inner.before[1] + inner.size[1] - y);
    const float* from = &values[(row - rows.begin) * length + inner.before[0]];
    float* to = &all[inner.size[0] * (inner.nearest(1, y) + inner.size[1] * inner.nearest(2, z))];
    if (stream_) {
      stream_->copy(
          to, from,
          {row_bytes, static_cast<std::size_t>(count), row_bytes, sizeof(float) * length});
    } else {
      for (Index i = 0; i < count; ++i)
        std::memcpy(to + i * inner.size[0], from + i * length, row_bytes);
    }
    row += count;
  }
  if (stream_) stream_->synchronize();
}

std::map<std::string, Field> ResultArrays::take() {
  std::map<std::string, Field> requested;
  for (const core::Result result : results_for(scene_, plan_.requested())) {
    const std::string name = name_of(result);
    requested.emplace(name,
                      fields_.contains(name)
                          ? fields_.at(name)
                          : summary_of(fields_.at(core::name_of({result.quantity, Measure::raw})),
                                       result.measure));
  }
  return requested;
}

void share_result(Result& result, const ferry::Communicator& ranks, int owner) {
  if (ranks.size() == 1) return;
  const bool owns = ranks.rank() == owner;
  result.stepping_seconds = ranks.broadcast_value(result.stepping_seconds, owner);
  result.warnings.resize(ranks.broadcast_value(result.warnings.size(), owner));
  for (std::string& warning : result.warnings) warning = ranks.broadcast(warning, owner);

  std::vector<std::pair<std::string, Field>> fields(result.values.begin(), result.values.end());
  fields.resize(ranks.broadcast_value(fields.size(), owner));
  for (auto& [name, field] : fields) {
    name = ranks.broadcast(name, owner);
    std::vector<Index> shape = field.shape();
    shape.resize(ranks.broadcast_value(shape.size(), owner));
    for (Index& size : shape) size = ranks.broadcast_value(size, owner);
    if (!owns) field = blank_field(shape);
    constexpr std::size_t piece = std::size_t{1} << 22;
    for (std::span<float> rest = values_to_fill(field); !rest.empty();) {
      const std::span<float> part = rest.first(std::min(piece, rest.size()));
      const std::string bytes = ranks.broadcast(
          {reinterpret_cast<const char*>(part.data()), owns ? part.size_bytes() : 0}, owner);
      if (!owns) std::memcpy(part.data(), bytes.data(), bytes.size());
      rest = rest.subspan(part.size());
    }
  }
  result.values = {fields.begin(), fields.end()};
}

}  // namespace sonotile::api

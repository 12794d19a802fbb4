#include "io/heat_output.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "io/pending_output.hpp"

namespace sonotile::core {
namespace {

constexpr const char* times_name = "t";

std::map<std::string, Shape> heat_result_shapes(const heat::Problem& problem,
                                                const heat::Outputs& outputs) {
  std::map<std::string, Shape> shapes;
  for (const heat::Output output : field_outputs(outputs))
    shapes[name_of(output)] = field_shape(problem.grid);
  if (outputs.series) {
    shapes[heat::series_name] = {1, problem.protocol.steps(), std::ssize(problem.sensors)};
    shapes[times_name] = {1, problem.protocol.steps(), 1};
  }
  return shapes;
}

void write_times(const heat::Protocol& protocol, hdf5::DatasetWriter& dataset) {
  constexpr Index piece = Index{1} << 16;
  double start = 0;
  for (Index step = 0; step < protocol.steps(); step += piece) {
    const std::vector<double> times =
        protocol.times({step, std::min(step + piece, protocol.steps())}, start);
    dataset.write(step, std::vector<float>(times.begin(), times.end()));
    start = times.back();
  }
}

}  // namespace

double heat_result_bytes(const heat::Problem& problem, const heat::Outputs& outputs) {
  double bytes = 0;
  for (const auto& [name, shape] : heat_result_shapes(problem, outputs))
    bytes += static_cast<double>(element_count(shape)) * sizeof(float);
  return bytes;
}

struct HeatOutput::Datasets : hdf5::PendingOutput {
  using PendingOutput::PendingOutput;

  std::map<std::string, hdf5::DatasetWriter> results;
};

HeatOutput::HeatOutput(const std::string& path, const heat::Problem& problem,
                       const heat::Outputs& outputs, int deflate_level,
                       const std::optional<Permissions>& permissions)
    : problem_(problem) {
  const hdf5::Access access;
  datasets_ = std::make_unique<Datasets>(path, problem.grid, heat_result_bytes(problem, outputs),
                                         deflate_level, permissions);
  datasets_->write_scalar("Nt", problem.protocol.steps());
  datasets_->write_scalar("t_end", static_cast<float>(problem.protocol.duration()));
  for (const auto& [name, shape] : heat_result_shapes(problem, outputs)) {
    datasets_->results.try_emplace(name, datasets_->file(), name, shape,
                                   hdf5::DatasetWriter::Type::real, deflate_level,
                                   datasets_->failure());
  }
  datasets_->reserve();
}

HeatOutput::~HeatOutput() = default;

void HeatOutput::write_series(Index first, std::span<const float> values) {
  const hdf5::Access access;
  datasets_->results.at(heat::series_name).write(first, values);
}

void HeatOutput::read_series(Index first, std::span<float> values) const {
  const hdf5::Access access;
  datasets_->results.at(heat::series_name).read(first, values);
}

FieldSink HeatOutput::sink(heat::Output output) {
  hdf5::DatasetWriter& dataset = datasets_->results.at(name_of(output));
  const auto write = [this, &dataset](Range rows, std::span<const float> values) {
    const hdf5::Access access;
    dataset.write(rows.begin * problem_.grid.axes[0].points, values);
  };
  const auto locate = [this, &dataset]() -> std::optional<FileRegion> {
    if (!dataset.offset()) return std::nullopt;
    return FileRegion{pending_path(), *dataset.offset()};
  };
  return {
      .write = write, .locate = locate, .mark_written = [&dataset] { dataset.mark_complete(); }};
}

std::string HeatOutput::pending_path() const { return datasets_->pending_path(); }

void HeatOutput::commit(const std::string& description, const RunRecord& record) {
  const hdf5::Access access;
  if (const auto times = datasets_->results.find(times_name); times != datasets_->results.end())
    write_times(problem_.protocol, times->second);
  for (const auto& [name, dataset] : datasets_->results) {
    if (!dataset.complete())
      throw std::logic_error(formatted("the run did not deliver all of {}", name));
  }
  datasets_->publish(description, problem_.protocol.steps(), record,
                     [&] { datasets_->results.clear(); });
}

}  // namespace sonotile::core

#include "io/output_file.hpp"

#include <algorithm>
#include <ferry/storage.hpp>

#include "base/error.hpp"
#include "io/dataset.hpp"
#include "io/output_layout.hpp"
#include "io/pending_output.hpp"

namespace sonotile::core {
namespace {

using hdf5::DatasetWriter;

constexpr std::size_t mask_entries_per_write = std::size_t{1} << 18;

/// The part of a caller's buffer that `rows` of `width` values fill.
std::span<const float> filled_by(Range rows, Index width, std::span<const float> values) {
  if (rows.size() < 0 || rows.size() * width > std::ssize(values)) {
    throw std::logic_error("a buffer is too small for the rows given to the output file");
  }
  return values.first(static_cast<std::size_t>(rows.size() * width));
}

}  // namespace

class OutputFile::Writer : public hdf5::PendingOutput {
 public:
  Writer(const std::string& path, const Problem& problem, const Recording& recording,
         int deflate_level, const std::optional<Permissions>& permissions)
      : PendingOutput(path, problem.grid, result_bytes(output_layout(problem, recording)),
                      deflate_level, permissions),
        description_(problem.description),
        deflate_level_(deflate_level),
        steps_(problem.steps),
        row_length_(problem.grid.axes[0].points),
        sensors_(problem.sensors.size()),
        cuboids_(problem.sensors.cuboids) {
    write_scalars(problem);
    if (recording.copy_sensor_mask) write_sensor_mask(problem.sensors);
    for (const ResultLayout& result : output_layout(problem, recording)) create(result);
    reserve();
  }

  void write_sensor_rows(Result result, Range rows, std::span<const float> values) {
    values = filled_by(rows, sensors_, values);
    std::vector<DatasetWriter>& datasets = datasets_of(result);
    if (datasets.size() == 1) {
      datasets.front().write(rows.begin * sensors_, values);
      return;
    }
    Index first_sensor = 0;
    for (std::size_t c = 0; c < datasets.size(); ++c) {
      const Index width = cuboids_[c].points();
      gathered_.clear();
      for (Index row = 0; row < rows.size(); ++row) {
        const auto begin = values.begin() + row * sensors_ + first_sensor;
        gathered_.insert(gathered_.end(), begin, begin + width);
      }
      datasets[c].write(rows.begin * width, gathered_);
      first_sensor += width;
    }
  }

  void read_sensor_rows(Result result, Range rows, std::span<float> values) {
    const std::vector<DatasetWriter>& datasets = datasets_of(result);
    Index first_sensor = 0;
    for (std::size_t c = 0; c < datasets.size(); ++c) {
      const Index width = cuboids_.empty() ? sensors_ : cuboids_[c].points();
      gathered_.resize(static_cast<std::size_t>(rows.size() * width));
      datasets[c].read(rows.begin * width, gathered_);
      for (Index row = 0; row < rows.size(); ++row) {
        std::copy_n(gathered_.begin() + row * width, width,
                    values.begin() + row * sensors_ + first_sensor);
      }
      first_sensor += width;
    }
  }

  void write_field(Result result, Range rows, std::span<const float> values) {
    datasets_of(result).front().write(rows.begin * row_length_,
                                      filled_by(rows, row_length_, values));
  }

  std::optional<FileRegion> locate(Result result) {
    if (!is_whole_grid(result.measure)) return std::nullopt;
    const std::optional<Index> offset = datasets_of(result).front().offset();
    if (!offset) return std::nullopt;
    return FileRegion{pending_path(), *offset};
  }

  void mark_written(Result result) { datasets_of(result).front().mark_complete(); }

  void commit(const RunRecord& record) {
    for (const Stored& stored : results_) {
      if (!std::ranges::all_of(stored.datasets, &DatasetWriter::complete)) {
        throw std::logic_error(formatted("the run did not deliver all of {}", stored.name));
      }
    }
    publish(description_, steps_, record, [&] { results_.clear(); });
  }

 private:
  struct Stored {
    Result result;
    std::string name;
    std::vector<DatasetWriter> datasets;
  };

  std::vector<DatasetWriter>& datasets_of(Result result) {
    const auto stored = std::ranges::find(results_, result, &Stored::result);
    if (stored == results_.end()) throw std::logic_error("a result was not asked for");
    return stored->datasets;
  }

  void create(const ResultLayout& layout) {
    hdf5::Handle group;
    if (layout.grouped) {
      group = {H5Gcreate2(file().id(), layout.name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
               failure()};
    }
    std::vector<DatasetWriter> datasets;
    for (const Shape& shape : layout.shapes) {
      const std::string name = layout.grouped ? std::to_string(datasets.size() + 1) : layout.name;
      datasets.emplace_back(layout.grouped ? group : file(), name, shape, DatasetWriter::Type::real,
                            deflate_level_, failure());
      if (layout.shapes.size() == 1) continue;
      // A mask may have many thousands of cuboids.
      if (!bytes_) bytes_.emplace(pending_path(), ferry::Access::update);
      datasets.back().bypass_library(*bytes_);
    }
    results_.push_back({layout.result, layout.name, std::move(datasets)});
  }

  void write_scalars(const Problem& problem) {
    for (int a = 0; a < problem.grid.dimensions(); ++a) {
      const Axis& axis = problem.grid.axes.at(static_cast<std::size_t>(a));
      const auto name = static_cast<char>('x' + a);
      write_scalar(formatted("pml_{}_size", name), axis.pml_size);
      write_scalar(formatted("pml_{}_alpha", name), axis.pml_alpha);
    }
    write_scalar("Nt", problem.steps);
    write_scalar("dt", problem.dt);
    write_scalar("c_ref", problem.medium.reference_speed);
    write_scalar("axisymmetric_flag", Index{problem.grid.axisymmetric() ? 1 : 0});
    for (const StoredFlag& flag : problem.stored_flags) write_scalar(flag.name, flag.value);
  }

  void write_sensor_mask(const SensorMask& mask) {
    write_scalar("sensor_mask_type", Index{mask.cuboids.empty() ? 0 : 1});
    if (mask.cuboids.empty()) {
      write_counted_from_one("sensor_mask_index", {1, 1, mask.size()}, mask.points.held());
      return;
    }
    std::vector<Index> corners;
    for (const Cuboid& cuboid : mask.cuboids) {
      for (const Range& range : cuboid.extent) corners.push_back(range.begin);
      for (const Range& range : cuboid.extent) corners.push_back(range.end - 1);
    }
    write_counted_from_one("sensor_mask_corners", {1, std::ssize(mask.cuboids), 6}, corners);
  }

  void write_counted_from_one(const std::string& name, const Shape& shape,
                              std::span<const Index> positions) {
    DatasetWriter dataset(file(), name, shape, DatasetWriter::Type::integer, deflate_level_,
                          failure());
    std::vector<Index> piece;
    for (std::size_t first = 0; first < positions.size(); first += piece.size()) {
      piece.resize(std::min(mask_entries_per_write, positions.size() - first));
      for (std::size_t i = 0; i < piece.size(); ++i) piece[i] = positions[first + i] + 1;
      dataset.write(static_cast<Index>(first), piece);
    }
    flush();
  }

  std::string description_;
  int deflate_level_;
  Index steps_;
  Index row_length_;
  Index sensors_;
  std::vector<Cuboid> cuboids_;
  std::optional<ferry::File> bytes_;
  std::vector<Stored> results_;
  std::vector<float> gathered_;
};

OutputFile::OutputFile(const std::string& path, const Problem& problem, const Recording& recording,
                       int deflate_level, const std::optional<Permissions>& permissions) {
  const hdf5::Access access;
  writer_ = std::make_unique<Writer>(path, problem, recording, deflate_level, permissions);
}

OutputFile::~OutputFile() = default;

void OutputFile::write_series(Result result, Range samples, std::span<const float> values) {
  const hdf5::Access access;
  writer_->write_sensor_rows(result, samples, values);
}

void OutputFile::write_summary(Result result, std::span<const float> values) {
  write_series(result, {0, 1}, values);
}

void OutputFile::write_field(Result result, Range rows, std::span<const float> values) {
  const hdf5::Access access;
  writer_->write_field(result, rows, values);
}

std::optional<FileRegion> OutputFile::locate(Result result) {
  const hdf5::Access access;
  return writer_->locate(result);
}

void OutputFile::mark_written(Result result) {
  const hdf5::Access access;
  writer_->mark_written(result);
}

void OutputFile::read_series(Result result, Range samples, std::span<float> values) {
  const hdf5::Access access;
  writer_->read_sensor_rows(result, samples, values);
}

std::string OutputFile::pending_path() const { return writer_->pending_path(); }

void OutputFile::commit(const RunRecord& record) {
  const hdf5::Access access;
  writer_->commit(record);
}

}  // namespace sonotile::core

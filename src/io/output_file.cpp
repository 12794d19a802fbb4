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

  void write_at_sensors(Result result, Index first, std::span<const float> values) {
    std::vector<DatasetWriter>& datasets = datasets_of(result);
    if (datasets.size() == 1) {
      datasets.front().write(first, values);
      return;
    }
    each_cuboid_part({first, first + std::ssize(values)}, [&](const CuboidPart& part) {
      gathered_.clear();
      for (Index row = 0; row < part.rows; ++row) {
        const auto begin = values.begin() + row * sensors_ + part.in_piece;
        gathered_.insert(gathered_.end(), begin, begin + part.width);
      }
      datasets[part.cuboid].write(part.in_dataset, gathered_);
    });
  }

  void read_at_sensors(Result result, Index first, std::span<float> values) {
    const std::vector<DatasetWriter>& datasets = datasets_of(result);
    if (datasets.size() == 1) {
      datasets.front().read(first, values);
      return;
    }
    each_cuboid_part({first, first + std::ssize(values)}, [&](const CuboidPart& part) {
      gathered_.resize(part.rows * part.width);
      datasets[part.cuboid].read(part.in_dataset, gathered_);
      for (Index row = 0; row < part.rows; ++row) {
        std::copy_n(gathered_.begin() + row * part.width, part.width,
                    values.begin() + row * sensors_ + part.in_piece);
      }
    });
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

  /// What a piece of a result holds of one cuboid, and where its first value lies.
  struct CuboidPart {
    std::size_t cuboid;
    Index rows;
    Index width;
    Index in_piece;
    Index in_dataset;
  };

  template <typename Visit>
  void each_cuboid_part(Range piece, const Visit& visit) const {
    const Index row = piece.begin / sensors_;
    const Index rows = ceil_div(piece.end, sensors_) - row;
    const Range sensors{piece.begin - row * sensors_, piece.end - (row + rows - 1) * sensors_};
    if (rows > 1 && sensors.size() != sensors_)
      throw std::logic_error("a piece of a result is neither whole rows nor a part of one");
    Range own{0, 0};
    for (std::size_t c = 0; c < cuboids_.size(); ++c) {
      own = {own.end, own.end + cuboids_[c].points()};
      const Range part{std::max(own.begin, sensors.begin), std::min(own.end, sensors.end)};
      if (part.size() <= 0) continue;
      visit(CuboidPart{c, rows, part.size(), part.begin - sensors.begin,
                       row * own.size() + part.begin - own.begin});
    }
  }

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
      write_counted_from_one("sensor_mask_index", {1, 1, mask.size()}, mask.points);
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
                              const PointList& positions) {
    DatasetWriter dataset(file(), name, shape, DatasetWriter::Type::integer, deflate_level_,
                          failure());
    std::vector<Index> piece;
    for (Index first = 0; first < positions.size(); first += PointList::piece) {
      piece.resize(std::min(PointList::piece, positions.size() - first));
      positions.read(first, piece);
      for (Index& position : piece) ++position;
      dataset.write(first, piece);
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

void OutputFile::write_at_sensors(Result result, Index first, std::span<const float> values) {
  const hdf5::Access access;
  writer_->write_at_sensors(result, first, values);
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

void OutputFile::read_at_sensors(Result result, Index first, std::span<float> values) {
  const hdf5::Access access;
  writer_->read_at_sensors(result, first, values);
}

std::string OutputFile::pending_path() const { return writer_->pending_path(); }

void OutputFile::commit(const RunRecord& record) {
  const hdf5::Access access;
  writer_->commit(record);
}

}  // namespace sonotile::core

#include "io/output_file.hpp"

#include <algorithm>
#include <ferry/storage.hpp>

#include "base/error.hpp"
#include "io/dataset.hpp"
#include "io/output_layout.hpp"
#include "io/output_path.hpp"
#include "io/pending_file.hpp"

namespace sonotile::core {
namespace {

using hdf5::DatasetWriter;

/// Direct I/O and memory mapping want whole-grid results to start on a page.
constexpr hsize_t page_bytes = 4096;
/// Deflate cannot shrink data by a larger factor.
constexpr double best_compression = 1032;
constexpr std::size_t mask_entries_per_write = std::size_t{1} << 18;

hdf5::Handle create_file(const std::string& path, const Grid& grid, int deflate_level,
                         const std::string& failure) {
  const hdf5::Handle list = hdf5::file_access();
  // Format 1.8 is the oldest that holds a description of any length, and any MATLAB reads it.
  hdf5::check(H5Pset_libver_bounds(list.id(), H5F_LIBVER_V18, H5F_LIBVER_V18), failure);
  // Writes are whole runs, so the sieve would only read back what it is about to overwrite.
  hdf5::check(H5Pset_sieve_buf_size(list.id(), 0), failure);
  if (deflate_level == 0) {
    const hsize_t field_bytes = static_cast<hsize_t>(grid.points()) * sizeof(float);
    hdf5::check(H5Pset_alignment(list.id(), field_bytes, page_bytes), failure);
  }
  return {H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, list.id()), failure};
}

std::string output_failure(const std::string& path) {
  return formatted("cannot write output file '{}'", path);
}

double least_stored_bytes(double bytes, int deflate_level) {
  return bytes / (deflate_level > 0 ? best_compression : 1);
}

/// The part of a caller's buffer that `rows` of `width` values fill.
std::span<const float> filled_by(Range rows, Index width, std::span<const float> values) {
  if (rows.size() < 0 || rows.size() * width > std::ssize(values)) {
    throw std::logic_error("a buffer is too small for the rows given to the output file");
  }
  return values.first(static_cast<std::size_t>(rows.size() * width));
}

}  // namespace

void require_room_for_output(const std::string& path, double bytes, int deflate_level) {
  PendingFile(replaceable_target(path), output_failure(path))
      .require_space(least_stored_bytes(bytes, deflate_level));
}

class OutputFile::Writer {
 public:
  Writer(const std::string& path, const Problem& problem, const Recording& recording,
         int deflate_level, const std::optional<Permissions>& permissions)
      : failure_(output_failure(path)),
        description_(problem.description),
        deflate_level_(deflate_level),
        steps_(problem.steps),
        row_length_(problem.grid.axes[0].points),
        sensors_(problem.sensors.size()),
        cuboids_(problem.sensors.cuboids),
        pending_(replaceable_target(path), failure_, permissions) {
    const std::vector<ResultLayout> layout = output_layout(problem, recording);
    pending_.require_space(least_stored_bytes(result_bytes(layout), deflate_level));
    file_ = create_file(pending_.path(), problem.grid, deflate_level, failure_);
    write_scalars(problem);
    if (recording.copy_sensor_mask) write_sensor_mask(problem.sensors);
    for (const ResultLayout& result : layout) create(result);
    flush();
    pending_.reserve();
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

  [[nodiscard]] std::string pending_path() const {
    return std::filesystem::absolute(pending_.path());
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
    write_scalar("t_index", record.stopped_at.value_or(steps_));
    for (const Scalar& scalar : record.scalars) {
      std::visit([&](auto value) { write_scalar(scalar.name, value); }, scalar.value);
    }
    for (const Attribute& attribute : output_header(description_, record)) {
      hdf5::write_text(file_, attribute.name, attribute.text, failure_);
    }
    // A handle that closes itself cannot report a failure, so nothing may be left for it to write.
    flush();
    results_.clear();
    hdf5::check(H5Fclose(file_.release()), failure_);
    try {
      // Another file may have taken the place during the run.
      std::ignore = replaceable_target(pending_.target());
    } catch (const Error& error) {
      throw Error("{}; this run's output is in '{}'", error.what(),
                  pending_.publish_beside().string());
    }
    pending_.publish();
  }

 private:
  struct Stored {
    Result result;
    std::string name;
    std::vector<DatasetWriter> datasets;
  };

  void flush() const { hdf5::check(H5Fflush(file_.id(), H5F_SCOPE_LOCAL), failure_); }

  std::vector<DatasetWriter>& datasets_of(Result result) {
    const auto stored = std::ranges::find(results_, result, &Stored::result);
    if (stored == results_.end()) throw std::logic_error("a result was not asked for");
    return stored->datasets;
  }

  void create(const ResultLayout& layout) {
    hdf5::Handle group;
    if (layout.grouped) {
      group = {H5Gcreate2(file_.id(), layout.name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
               failure_};
    }
    std::vector<DatasetWriter> datasets;
    for (const Shape& shape : layout.shapes) {
      const std::string name = layout.grouped ? std::to_string(datasets.size() + 1) : layout.name;
      datasets.emplace_back(layout.grouped ? group : file_, name, shape, DatasetWriter::Type::real,
                            deflate_level_, failure_);
      if (layout.shapes.size() == 1) continue;
      // A mask may have many thousands of cuboids.
      if (!bytes_) bytes_.emplace(pending_.path(), ferry::Access::update);
      datasets.back().bypass_library(*bytes_);
    }
    results_.push_back({layout.result, layout.name, std::move(datasets)});
  }

  template <typename Value>
  void write_scalar(const std::string& name, Value value) {
    constexpr auto type =
        std::is_same_v<Value, float> ? DatasetWriter::Type::real : DatasetWriter::Type::integer;
    DatasetWriter scalar(file_, name, {1, 1, 1}, type, 0, failure_);
    scalar.write(0, std::span<const Value>(&value, 1));
  }

  void write_scalars(const Problem& problem) {
    for (int a = 0; a < 3; ++a) {
      const Axis& axis = problem.grid.axes.at(static_cast<std::size_t>(a));
      const auto name = static_cast<char>('x' + a);
      write_scalar(formatted("N{}", name), axis.points);
      if (a >= problem.grid.dimensions()) continue;
      write_scalar(formatted("d{}", name), axis.spacing);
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
                              std::span<const Index> positions) {
    DatasetWriter dataset(file_, name, shape, DatasetWriter::Type::integer, deflate_level_,
                          failure_);
    std::vector<Index> piece;
    for (std::size_t first = 0; first < positions.size(); first += piece.size()) {
      piece.resize(std::min(mask_entries_per_write, positions.size() - first));
      for (std::size_t i = 0; i < piece.size(); ++i) piece[i] = positions[first + i] + 1;
      dataset.write(static_cast<Index>(first), piece);
    }
    flush();
  }

  std::string failure_;
  std::string description_;
  int deflate_level_;
  Index steps_;
  Index row_length_;
  Index sensors_;
  std::vector<Cuboid> cuboids_;
  PendingFile pending_;
  hdf5::Handle file_;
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

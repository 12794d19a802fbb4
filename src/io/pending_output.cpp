#include "io/pending_output.hpp"

#include "base/error.hpp"
#include "io/output_file.hpp"
#include "io/output_path.hpp"

namespace sonotile::core {
namespace {

/// Direct I/O and memory mapping want whole-grid results to start on a page.
constexpr hsize_t page_bytes = 4096;
/// Deflate cannot shrink data by a larger factor.
constexpr double best_compression = 1032;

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

}  // namespace

void require_room_for_output(const std::string& path, double bytes, int deflate_level) {
  PendingFile(replaceable_target(path), output_failure(path))
      .require_space(least_stored_bytes(bytes, deflate_level));
}

namespace hdf5 {

PendingOutput::PendingOutput(const std::string& path, const Grid& grid, double bytes,
                             int deflate_level, const std::optional<Permissions>& permissions)
    : failure_(output_failure(path)), pending_(replaceable_target(path), failure_, permissions) {
  pending_.require_space(least_stored_bytes(bytes, deflate_level));
  file_ = create_file(pending_.path(), grid, deflate_level, failure_);
  for (int axis = 0; axis < 3; ++axis) {
    write_scalar(formatted("N{}", "xyz"[axis]), grid.axes.at(axis).points);
    if (axis < grid.dimensions())
      write_scalar(formatted("d{}", "xyz"[axis]), grid.axes.at(axis).spacing);
  }
}

std::string PendingOutput::pending_path() const {
  return std::filesystem::absolute(pending_.path());
}

void PendingOutput::write_scalar(const std::string& name, std::variant<Index, float> value) const {
  const auto type = std::holds_alternative<float>(value) ? DatasetWriter::Type::real
                                                         : DatasetWriter::Type::integer;
  DatasetWriter scalar(file_, name, {1, 1, 1}, type, 0, failure_);
  std::visit([&](const auto& held) { scalar.write(0, std::span(&held, 1)); }, value);
}

void PendingOutput::flush() const { check(H5Fflush(file_.id(), H5F_SCOPE_LOCAL), failure_); }

void PendingOutput::reserve() const {
  flush();
  pending_.reserve();
}

void PendingOutput::publish(const std::string& description, Index steps, const RunRecord& record,
                            const std::function<void()>& close_datasets) {
  write_scalar("t_index", record.stopped_at.value_or(steps));
  for (const Scalar& scalar : record.scalars) write_scalar(scalar.name, scalar.value);
  for (const Attribute& attribute : output_header(description, record))
    write_text(file_, attribute.name, attribute.text, failure_);
  // A handle that closes itself cannot report a failure, so nothing may be left for it to write.
  flush();
  close_datasets();
  check(H5Fclose(file_.release()), failure_);
  try {
    // Another file may have taken the place during the run.
    std::ignore = replaceable_target(pending_.target());
  } catch (const Error& error) {
    throw Error("{}; this run's output is in '{}'", error.what(),
                pending_.publish_beside().string());
  }
  pending_.publish();
}

}  // namespace hdf5
}  // namespace sonotile::core

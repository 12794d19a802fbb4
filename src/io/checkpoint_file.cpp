#include "io/checkpoint_file.hpp"

#include "base/error.hpp"
#include "io/dataset.hpp"
#include "io/output_path.hpp"
#include "io/pending_file.hpp"

namespace sonotile::core {
namespace {

constexpr std::string_view format_version = "1";
constexpr hsize_t array_alignment = 4096;

std::string write_failure(const std::string& path) {
  return formatted("cannot write checkpoint file '{}'", path);
}

double bytes_of(const std::vector<StoredArray>& arrays) {
  double bytes = 0;
  for (const StoredArray& array : arrays) {
    bytes += static_cast<double>(element_count(array.shape)) * (array.float64 ? 8 : 4);
  }
  return bytes;
}

}  // namespace

void require_room_for_checkpoints(const std::string& path, const std::vector<StoredArray>& arrays,
                                  int copies) {
  std::error_code absent;
  const auto present = static_cast<double>(std::filesystem::file_size(path, absent));
  PendingFile(follow_links(path), write_failure(path))
      .require_space(copies * bytes_of(arrays) - (absent ? 0 : present));
}

void remove_checkpoint(const std::string& path) {
  std::error_code error;
  std::filesystem::remove(follow_links(path), error);
  if (error) throw Error("cannot remove checkpoint file '{}': {}", path, error.message());
}

struct CheckpointWriter::State {
  State(const std::string& path, const std::optional<Permissions>& permissions)
      : failure(write_failure(path)), pending(follow_links(path), failure, permissions) {}

  std::string failure;
  PendingFile pending;
  hdf5::Handle file;
  std::vector<Index> offsets;
};

CheckpointWriter::CheckpointWriter(const std::string& path, const std::vector<StoredArray>& arrays,
                                   const std::optional<Permissions>& permissions)
    : state_(std::make_unique<State>(path, permissions)) {
  using Type = hdf5::DatasetWriter::Type;
  const hdf5::Access access;
  const std::string& failure = state_->failure;
  state_->pending.require_space(bytes_of(arrays));
  // Every piece of metadata in HDF5's format 1.8 has a checksum of its own.
  const hdf5::Handle list = hdf5::file_access();
  hdf5::check(H5Pset_libver_bounds(list.id(), H5F_LIBVER_V18, H5F_LIBVER_V18), failure);
  hdf5::check(H5Pset_alignment(list.id(), array_alignment, array_alignment), failure);
  state_->file = {H5Fcreate(pending_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, list.id()),
                  failure};
  for (const StoredArray& array : arrays) {
    const hdf5::DatasetWriter dataset(state_->file, array.name, array.shape,
                                      array.float64 ? Type::long_real : Type::real, 0, failure);
    state_->offsets.push_back(dataset.offset().value());
  }
  hdf5::check(H5Fflush(state_->file.id(), H5F_SCOPE_LOCAL), failure);
  state_->pending.reserve();
}

CheckpointWriter::~CheckpointWriter() = default;

std::string CheckpointWriter::pending_path() const {
  return std::filesystem::absolute(state_->pending.path());
}

const std::vector<Index>& CheckpointWriter::offsets() const { return state_->offsets; }

void CheckpointWriter::commit(const std::vector<Attribute>& attributes) {
  const hdf5::Access access;
  const auto write = [&](const std::string& name, std::string_view text) {
    hdf5::write_text(state_->file, name, std::string(text), state_->failure);
  };
  write("file_type", "checkpoint");
  write("checkpoint_version", format_version);
  write("created_by", "sonotile v" SONOTILE_VERSION);
  for (const Attribute& attribute : attributes) write(attribute.name, attribute.text);
  hdf5::check(H5Fflush(state_->file.id(), H5F_SCOPE_LOCAL), state_->failure);
  hdf5::check(H5Fclose(state_->file.release()), state_->failure);
  state_->pending.publish();
}

struct CheckpointReader::State {
  std::string label;
  hdf5::Handle file;

  template <typename Work>
  auto expecting_no_damage(const Work& work) const {
    const hdf5::Access access;
    try {
      return work();
    } catch (const Error& error) {
      throw Error("{} is damaged: {}", label, error.what());
    }
  }

  [[nodiscard]] std::optional<std::string> text(const std::string& name) const {
    return expecting_no_damage([&] { return hdf5::read_text(file, name); });
  }
};

CheckpointReader::CheckpointReader(const std::string& path) : state_(std::make_unique<State>()) {
  const hdf5::Access access;
  const std::string& label = state_->label = formatted("checkpoint file '{}'", path);
  state_->file = hdf5::open_for_reading(path, label);
  if (const std::string type = state_->text("file_type").value_or(""); type != "checkpoint") {
    throw Error("{} is not a checkpoint: its file_type is '{}'", label, type);
  }
  const std::optional<std::string> version = state_->text("checkpoint_version");
  if (!version)
    throw Error("{} was written by another solver; finish the run with that one", label);
  if (*version != format_version) {
    throw Error("{} has format version {}, and this release reads version {}; use {} or later",
                label, *version, format_version, attribute("created_by"));
  }
}

CheckpointReader::~CheckpointReader() = default;

bool CheckpointReader::has_attribute(const std::string& name) const {
  return state_->text(name).has_value();
}

std::string CheckpointReader::attribute(const std::string& name) const {
  std::optional<std::string> text = state_->text(name);
  if (!text) throw Error("{} is damaged: attribute {} is missing", state_->label, name);
  return *std::move(text);
}

Index CheckpointReader::offset(const StoredArray& array) const {
  return state_->expecting_no_damage([&] {
    const hdf5::DatasetReader dataset(state_->file, array.name);
    const auto found = dataset.offset_as(array.float64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT);
    if (!found || dataset.shape() != array.shape) {
      throw Error("{} must be uncompressed float{} of shape {}", array.name,
                  array.float64 ? 64 : 32, describe(array.shape));
    }
    return *found;
  });
}

}  // namespace sonotile::core

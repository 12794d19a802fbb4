#include "io/hdf5.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>
#include <vector>

#include "base/error.hpp"

namespace sonotile::core::hdf5 {
namespace {

constexpr std::string_view set_up_failure = "cannot set up HDF5";

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

void start_library() {
  // Its exit handler crashes on a file that could not be closed, as on a full disk.
  H5dont_atexit();
  // A plugin would bring a second, shared copy of HDF5 into the process.
  H5PLset_loading_state(0);
  // HDF5 1.10 opens the sources of a virtual dataset with its default locking, not file_access()'s.
  // If that fails, or the file is open with the other setting, it reads fill values without a word.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5Pset_file_locking(H5P_FILE_ACCESS_DEFAULT, false, true);
}

struct Cause {
  hid_t kind = H5I_INVALID_HID;
  std::string text = "HDF5 gives no reason";
};

/// The innermost entry of this thread's error stack.
Cause last_cause() {
  Cause cause;
  const auto visit = [](unsigned depth, const H5E_error2_t* entry, void* found) -> herr_t {
    if (depth == 0 && entry->desc != nullptr) {
      *static_cast<Cause*>(found) = {entry->min_num, entry->desc};
    }
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, visit, &cause);
  H5Eclear2(H5E_DEFAULT);  // HDF5 would leak the entries when this thread ends.

  // A failed system call comes with a dump of its arguments, of which the user needs one part.
  constexpr std::string_view marker = "error message = '";
  if (const auto at = cause.text.rfind(marker); at != std::string::npos) {
    const auto begin = at + marker.size();
    cause.text = cause.text.substr(begin, cause.text.find('\'', begin) - begin);
  }
  if (cause.text.find("version") != std::string::npos) {
    cause.text += formatted(
        "; if HDF5 newer than {}.{} wrote it, write it again in the default format (no libver)",
        H5_VERS_MAJOR, H5_VERS_MINOR);
  }
  return cause;
}

std::string read_variable_text(const Handle& attribute, const Handle& type,
                               std::string_view failure) {
  char* text = nullptr;
  check(H5Aread(attribute.id(), type.id(), static_cast<void*>(&text)), failure);
  const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, H5free_memory);
  return text == nullptr ? "" : text;
}

/// Reads in the file's own type: a conversion would put a terminator over the last character.
std::string read_fixed_text(const Handle& attribute, const Handle& type, std::string_view failure) {
  std::string text(H5Tget_size(type.id()), '\0');
  check(H5Aread(attribute.id(), type.id(), text.data()), failure);
  if (const auto end = text.find('\0'); end != std::string::npos) text.resize(end);
  if (H5Tget_strpad(type.id()) == H5T_STR_SPACEPAD) text.resize(text.find_last_not_of(' ') + 1);
  return text;
}

}  // namespace

Access::Access() : lock_(library_mutex()) {
  static std::once_flag started;
  std::call_once(started, start_library);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Handle::Handle(hid_t id, std::string_view failure) : id_(id) { check(id, failure); }

Handle::~Handle() {
  if (id_ < 0) return;
  const Access access;
  H5Idec_ref(id_);
}

void check(std::int64_t status, std::string_view failure) {
  if (status < 0) throw Error("{}: {}", failure, last_cause().text);
}

Handle file_access() {
  Handle list(H5Pcreate(H5P_FILE_ACCESS), set_up_failure);
  check(H5Pset_fapl_sec2(list.id()), set_up_failure);
  check(H5Pset_file_locking(list.id(), false, true), set_up_failure);
  return list;
}

Handle open_for_reading(const std::string& path, std::string_view label) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
    throw Error("cannot open {}: {}", label, std::generic_category().message(errno));
  }
  if (S_ISDIR(status.st_mode)) throw Error("{} is a directory", label);
  if (!S_ISREG(status.st_mode)) throw Error("{} is not a regular file", label);
  if (status.st_size == 0) throw Error("{} is empty", label);

  const Handle list = file_access();
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, list.id());
  if (file >= 0) return {file, label};

  const Cause cause = last_cause();
  if (cause.kind == H5E_NOTHDF5) throw Error("{} is not an HDF5 file", label);
  if (cause.kind == H5E_TRUNCATED) {
    throw Error("{} is truncated: it ends after {} bytes; copy or write it again", label,
                status.st_size);
  }
  throw Error("{} is damaged, truncated or still being written: {}", label, cause.text);
}

Handle dataspace(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr),
          set_up_failure};
}

bool has_link(const Handle& group, const std::string& name) {
  const htri_t found = H5Lexists(group.id(), name.c_str(), H5P_DEFAULT);
  check(found, formatted("cannot look for dataset {}, so the file may be damaged", name));
  return found > 0;
}

bool is_indirect_link(const Handle& group, const std::string& name) {
  H5L_info_t link{};
  check(H5Lget_info(group.id(), name.c_str(), &link, H5P_DEFAULT),
        formatted("cannot look for dataset {}", name));
  return link.type != H5L_TYPE_HARD;
}

std::optional<std::string> read_text(const Handle& object, const std::string& name) {
  const std::string failure = formatted("cannot read attribute {}", name);
  const htri_t found = H5Aexists(object.id(), name.c_str());
  check(found, failure);
  if (found == 0) return std::nullopt;

  const Handle attribute(H5Aopen(object.id(), name.c_str(), H5P_DEFAULT), failure);
  const Handle type(H5Aget_type(attribute.id()), failure);
  const Handle space(H5Aget_space(attribute.id()), failure);
  const hssize_t count = H5Sget_simple_extent_npoints(space.id());
  if (count == 0) return "";
  const H5T_class_t kind = H5Tget_class(type.id());
  if (count != 1 || (kind != H5T_STRING && kind != H5T_INTEGER)) {
    throw Error("attribute {} must be one string", name);
  }
  hsize_t file_bytes = 0;
  check(H5Fget_filesize(Handle(H5Iget_file_id(object.id()), failure).id(), &file_bytes), failure);
  if (H5Tget_size(type.id()) > file_bytes)
    throw Error("attribute {} is longer than its file", name);
  if (kind == H5T_INTEGER) {
    Index number = 0;
    check(H5Aread(attribute.id(), H5T_NATIVE_INT64, &number), failure);
    return std::to_string(number);
  }
  return H5Tis_variable_str(type.id()) > 0 ? read_variable_text(attribute, type, failure)
                                           : read_fixed_text(attribute, type, failure);
}

void write_text(const Handle& object, const std::string& name, const std::string& text,
                std::string_view failure) {
  const Handle type(H5Tcopy(H5T_C_S1), failure);
  check(H5Tset_size(type.id(), text.size() + 1), failure);
  const Handle space(H5Screate(H5S_SCALAR), failure);
  const Handle attribute(
      H5Acreate2(object.id(), name.c_str(), type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT),
      failure);
  check(H5Awrite(attribute.id(), type.id(), text.c_str()), failure);
}

}  // namespace sonotile::core::hdf5

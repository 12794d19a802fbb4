#pragma once

#include <hdf5.h>

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/shape.hpp"

/// Thin wrappers over HDF5's C interface. Only src/io uses them.
namespace sonotile::core::hdf5 {

/// Held around every use of the library: not all its builds are thread-safe, and those that are
/// print their errors unless each thread says otherwise.
class Access {
 public:
  Access();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
};

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  /// Takes the result of an HDF5 call, and fails as `check` does.
  Handle(hid_t id, std::string_view failure);
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  [[nodiscard]] hid_t id() const { return id_; }
  [[nodiscard]] hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// If `status` is negative, throws an Error of `failure` and the library's reason.
void check(std::int64_t status, std::string_view failure);

/// A plain file without HDF5's locks, which many cluster file systems refuse. WatchedFiles takes
/// them where they work.
[[nodiscard]] Handle file_access();
/// Says so if the file is missing, empty, truncated or not HDF5. `label` names it in errors.
[[nodiscard]] Handle open_for_reading(const std::string& path, std::string_view label);

[[nodiscard]] Handle dataspace(const Shape& shape);
[[nodiscard]] bool has_link(const Handle& group, const std::string& name);
/// Whether the name is a soft or external link, whose object may lie in another file.
[[nodiscard]] bool is_indirect_link(const Handle& group, const std::string& name);

/// A string attribute of any kind and length, or an integer one as text. Empty if there is none.
[[nodiscard]] std::optional<std::string> read_text(const Handle& object, const std::string& name);
/// Writes a fixed-length string, the only kind that k-Wave's readers take.
void write_text(const Handle& object, const std::string& name, const std::string& text,
                std::string_view failure);

}  // namespace sonotile::core::hdf5

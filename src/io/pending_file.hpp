#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

#include "io/permissions.hpp"

namespace sonotile::core {

/// A file that is written beside its target and takes the target's name only when it is complete.
/// It is removed if it is not published. If its process is killed, a later run removes it
/// through its TargetLock.
class PendingFile {
 public:
  /// `failure` starts every error message. Without `permissions`, the file has those of any new
  /// one.
  PendingFile(std::filesystem::path target, std::string failure,
              const std::optional<Permissions>& permissions = std::nullopt);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  /// Throws an Error unless the disk has this much free.
  void require_space(double bytes) const;
  /// Claims disk space for the file's present length, where the file system can.
  void reserve() const;
  /// Flushes the file to the disk and renames it.
  void publish();
  /// Publishes it beside the target instead, and gives that path.
  std::filesystem::path publish_beside();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path target_;
  std::string failure_;
  std::filesystem::path path_;
  /// Holds a lock, which tells other processes that the file is in use.
  int descriptor_ = -1;
  bool published_ = false;
};

}  // namespace sonotile::core

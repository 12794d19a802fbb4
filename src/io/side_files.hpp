#pragma once

#include <filesystem>
#include <string>

// The files that a run keeps beside a path that it will write, which is called their target, and
// the locks by which other processes know that they are in use.

namespace sonotile::core {

[[nodiscard]] std::filesystem::path folder_of(const std::filesystem::path& file);

/// TARGET.sonotile-previous, where an older result waits until the new one is complete.
[[nodiscard]] std::filesystem::path previous_path(const std::filesystem::path& target);

/// TARGET.TOKEN.HOST.sonotile-partial, with a new random token.
[[nodiscard]] std::filesystem::path new_partial_path(const std::filesystem::path& target);

/// Locks a file that this process has just created. False if another process took it for an
/// abandoned one first.
[[nodiscard]] bool lock_new_file(int descriptor);

/// Keeps other runs from a target, by a lock on the file TARGET.sonotile-lock. The lock ends with
/// the process, so a run that was killed keeps nobody out.
class TargetLock {
 public:
  /// Throws an Error that starts with `failure` if the file cannot be made.
  TargetLock(std::filesystem::path target, const std::string& failure);
  TargetLock(const TargetLock&) = delete;
  TargetLock& operator=(const TargetLock&) = delete;
  ~TargetLock();

  /// False if another run has the target.
  [[nodiscard]] bool held() const { return descriptor_ >= 0; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Removes what killed runs left: for this target from any host, and in its folder from this one.
  void remove_abandoned_files() const;

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace sonotile::core

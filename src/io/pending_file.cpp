#include "io/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.hpp"
#include "io/side_files.hpp"

namespace sonotile::core {

PendingFile::PendingFile(std::filesystem::path target, std::string failure,
                         const std::optional<Permissions>& permissions)
    : target_(std::move(target)), failure_(std::move(failure)) {
  for (int attempt = 0; attempt < 16; ++attempt) {
    path_ = new_partial_path(target_);
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                       permissions ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (descriptor_ < 0) fail();
    if (lock_new_file(descriptor_)) {
      if (permissions) apply_permissions(*permissions, descriptor_);
      return;
    }
    close(descriptor_);
    unlink(path_.c_str());
  }
  throw Error("{}: new files in its folder cannot be locked", failure_);
}

PendingFile::~PendingFile() {
  if (!published_) unlink(path_.c_str());
  close(descriptor_);
}

void PendingFile::fail() const {
  throw Error("{}: {}", failure_, std::generic_category().message(errno));
}

void PendingFile::require_space(double bytes) const {
  struct statvfs disk{};
  // Some network file systems report no size at all.
  if (fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) return;
  const double available = static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize);
  if (bytes <= available) return;
  const std::filesystem::path previous = previous_path(target_);
  throw Error(
      "{}: it needs {} of disk space and {} is free{}", failure_, describe_bytes(bytes),
      describe_bytes(available),
      exists(previous) ? formatted("; '{}' holds the older result", previous.string()) : "");
}

void PendingFile::reserve() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail();
  if (fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, 0, status.st_size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    fail();
  }
}

std::filesystem::path PendingFile::publish_beside() {
  target_ = std::filesystem::path(path_).replace_extension(".h5");
  publish();
  return target_;
}

void PendingFile::publish() {
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail();
  if (rename(path_.c_str(), target_.c_str()) != 0) fail();
  published_ = true;
  // The result is in place; a folder that cannot be flushed is no reason to call the run failed.
  if (const int folder = open(folder_of(target_).c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

}  // namespace sonotile::core

#include "io/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include "model/error.hpp"

namespace sonotile {
namespace {

namespace fs = std::filesystem;

// A name is TARGET.TOKEN.HOST.sonotile-partial.
constexpr std::string_view extension = ".sonotile-partial";
constexpr std::size_t max_target_bytes = 128;
constexpr std::size_t token_digits = 8;

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

std::string name_start(const fs::path& target) {
  const std::string name = target.filename();
  if (name.size() <= max_target_bytes) return name + ".";
  return formatted("{:x}.", std::hash<std::string>()(name));
}

std::string name_end() {
  std::array<char, 65> buffer{};
  gethostname(buffer.data(), buffer.size() - 1);
  std::string host = buffer.data();
  std::ranges::replace(host, '/', '_');
  return formatted(".{}{}", host, extension);
}

/// Locks of this kind belong to the descriptor, so HDF5 may open and close the file meanwhile.
bool try_lock(int descriptor) {
  struct flock whole_file{};
  whole_file.l_type = F_WRLCK;
  return fcntl(descriptor, F_OFD_SETLK, &whole_file) == 0;
}

bool lock_was_taken() { return errno == EAGAIN || errno == EACCES; }

/// Some cluster file systems have no locks, or do not show them to other hosts. So a file counts
/// as abandoned only if this host made it and its lock is free, or if it has our own target.
void remove_abandoned(const fs::path& target) {
  const std::string start = name_start(target);
  const std::string end = name_end();
  std::error_code error;
  for (fs::directory_iterator entry(folder_of(target), error), last; !error && entry != last;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.ends_with(extension)) continue;
    const bool same_target =
        name.starts_with(start) && name.find('.', start.size()) == start.size() + token_digits;
    if (!same_target && !name.ends_with(end)) continue;
    const int descriptor = open(entry->path().c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0) continue;
    if (try_lock(descriptor) || (same_target && !lock_was_taken())) unlink(entry->path().c_str());
    close(descriptor);
  }
}

/// False if another process took the new file for an abandoned one before it was locked.
bool claim(int descriptor) {
  if (!try_lock(descriptor) && lock_was_taken()) return false;
  struct stat status{};
  return fstat(descriptor, &status) != 0 || status.st_nlink > 0;
}

}  // namespace

PendingFile::PendingFile(fs::path target, std::string failure)
    : target_(std::move(target)), failure_(std::move(failure)) {
  remove_abandoned(target_);
  std::random_device random;
  for (int attempt = 0; attempt < 16; ++attempt) {
    path_ = folder_of(target_) /
            formatted("{}{:0{}x}{}", name_start(target_), random(), token_digits, name_end());
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail();
    if (claim(descriptor_)) return;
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
  if (bytes > available) {
    throw Error("{}: it needs {} of disk space and {} is free", failure_, describe_bytes(bytes),
                describe_bytes(available));
  }
}

void PendingFile::reserve() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail();
  if (fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, 0, status.st_size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    fail();
  }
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

}  // namespace sonotile

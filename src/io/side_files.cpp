#include "io/side_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <optional>
#include <random>
#include <thread>

#include "base/error.hpp"

namespace sonotile::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view partial_extension = ".sonotile-partial";
constexpr std::string_view lock_extension = ".sonotile-lock";
constexpr std::size_t max_target_bytes = 128;
constexpr std::size_t token_digits = 8;

/// A long name leaves no room for an extension, so its hash stands for it.
std::string short_name(const fs::path& target) {
  const std::string name = target.filename();
  return name.size() <= max_target_bytes ? name : formatted("{:x}", std::hash<std::string>()(name));
}

std::string this_host() {
  std::array<char, 65> buffer{};
  gethostname(buffer.data(), buffer.size() - 1);
  std::string host = buffer.data();
  std::ranges::replace(host, '/', '_');
  return host;
}

enum class Lock : std::uint8_t { ours, theirs, unsupported };

/// The lock belongs to the descriptor, so HDF5 may open and close the file meanwhile. It covers one
/// byte far beyond the end, because SMB keeps other descriptors out of a locked range.
Lock try_lock(int descriptor) {
  struct flock byte{};
  byte.l_type = F_WRLCK;
  byte.l_start = off_t{1} << 62;
  byte.l_len = 1;
  if (fcntl(descriptor, F_OFD_SETLK, &byte) == 0) return Lock::ours;
  return errno == EAGAIN || errno == EACCES ? Lock::theirs : Lock::unsupported;
}

bool still_has_name(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && status.st_nlink > 0;
}

/// The process that a lock file names, if that is on this host.
std::optional<pid_t> local_holder(const fs::path& lock) {
  if (std::error_code error; !fs::is_regular_file(lock, error)) return std::nullopt;
  pid_t process = 0;
  std::string host;
  std::ifstream(lock) >> process >> host;
  return process > 0 && host == this_host() ? std::optional(process) : std::nullopt;
}

bool holder_is_alive(const fs::path& lock) {
  const std::optional<pid_t> process = local_holder(lock);
  return process && *process != getpid() && (kill(*process, 0) == 0 || errno == EPERM);
}

/// Removes a file unless it is in use, and says whether it is. Where the file system has no locks,
/// `presumed_in_use` decides.
bool in_use_or_removed(const fs::path& path, bool presumed_in_use) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) return false;
  const Lock lock = try_lock(descriptor);
  const bool in_use = lock == Lock::unsupported ? presumed_in_use : lock == Lock::theirs;
  if (!in_use && still_has_name(descriptor)) unlink(path.c_str());
  close(descriptor);
  return in_use;
}

}  // namespace

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

fs::path previous_path(const fs::path& target) {
  return target.parent_path() / (short_name(target) + ".sonotile-previous");
}

fs::path new_partial_path(const fs::path& target) {
  return folder_of(target) / formatted("{}.{:0{}x}.{}{}", short_name(target),
                                       std::random_device()(), token_digits, this_host(),
                                       partial_extension);
}

bool lock_new_file(int descriptor) {
  return try_lock(descriptor) != Lock::theirs && still_has_name(descriptor);
}

TargetLock::TargetLock(fs::path target, const std::string& failure)
    : target_(std::move(target)),
      path_(folder_of(target_) / formatted("{}{}", short_name(target_), lock_extension)) {
  bool in_use = false;
  for (int attempt = 0; attempt < 16; ++attempt) {
    const int descriptor = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0) {
      if (errno != EEXIST) throw Error("{}: {}", failure, std::generic_category().message(errno));
      in_use = in_use_or_removed(path_, holder_is_alive(path_));
      // Another process may hold the lock for a moment only, to try it or to clear up.
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      continue;
    }
    // Other users of the folder need to write to the file, to try its lock.
    fchmod(descriptor, DEFFILEMODE);
    if (lock_new_file(descriptor)) {
      dprintf(descriptor, "%d %s\n", getpid(), this_host().c_str());
      descriptor_ = descriptor;
      return;
    }
    close(descriptor);
  }
  if (in_use) return;
  throw Error("{}: '{}' is in the way; remove it, or choose another path", failure, path_.string());
}

TargetLock::~TargetLock() {
  if (!held()) return;
  if (still_has_name(descriptor_)) unlink(path_.c_str());
  close(descriptor_);
}

// Some cluster file systems do not show one host's locks to another, so a free lock proves nothing
// about the files of other hosts.
void TargetLock::remove_abandoned_files() const {
  const std::string start = short_name(target_) + ".";
  const std::string end = formatted(".{}{}", this_host(), partial_extension);
  std::error_code error;
  for (fs::directory_iterator entry(folder_of(target_), error), last; !error && entry != last;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    const bool same_target = name.ends_with(partial_extension) && name.starts_with(start) &&
                             name.find('.', start.size()) == start.size() + token_digits;
    const bool same_host =
        name.ends_with(end) || (name.ends_with(lock_extension) && local_holder(entry->path()));
    if (same_target || same_host) in_use_or_removed(entry->path(), !same_target);
  }
}

}  // namespace sonotile::core

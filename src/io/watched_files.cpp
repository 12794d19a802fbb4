#include "io/watched_files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"

namespace sonotile::core {
namespace {

constexpr std::string_view still_open =
    "is still open in the program that writes it; close it there, or wait until that has ended";

}  // namespace

WatchedFiles::File::File(const std::string& path)
    : path_(path),
      descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      being_written_(flock(descriptor_, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
  fstat(descriptor_, &status_);
}

WatchedFiles::File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool WatchedFiles::File::changed() const {
  struct stat now{};
  return descriptor_ >= 0 && (fstat(descriptor_, &now) != 0 || now.st_size != status_.st_size ||
                              now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
                              now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec);
}

bool WatchedFiles::File::replaced() const {
  struct stat now{};
  return descriptor_ >= 0 && (stat(path_.c_str(), &now) != 0 || now.st_ino != status_.st_ino);
}

// Each host numbers its devices in its own way. No copy has both the inode and the time of change.
std::string WatchedFiles::File::stamp() const {
  return formatted("{} {} {}.{} {}.{};", status_.st_ino, status_.st_size, status_.st_mtim.tv_sec,
                   status_.st_mtim.tv_nsec, status_.st_ctim.tv_sec, status_.st_ctim.tv_nsec);
}

void WatchedFiles::File::unlock() const { flock(descriptor_, LOCK_UN); }

WatchedFiles::WatchedFiles(const std::string& path, std::string label)
    : label_(std::move(label)), input_(path) {
  if (input_.being_written()) throw Error("{} {}", label_, still_open);
}

void WatchedFiles::add_referred(const std::string& path) {
  if (referred_.try_emplace(path, path).first->second.being_written()) {
    throw Error("it keeps data in '{}', which {}", path, still_open);
  }
}

void WatchedFiles::report_change(const std::string& what) const {
  throw Error("{}{} changed while the run was reading it; give each run an input of its own",
              label_, what);
}

void WatchedFiles::require_unchanged() const {
  if (input_.changed()) report_change("");
  for (const auto& [path, file] : referred_) {
    if (file.changed() || file.replaced())
      report_change(formatted(" keeps data in '{}', which", path));
  }
}

void WatchedFiles::require_unchanged_and_in_place() const {
  require_unchanged();
  if (input_.replaced()) report_change("");
}

void WatchedFiles::unlock() const {
  input_.unlock();
  for (const auto& [path, file] : referred_) file.unlock();
}

std::string WatchedFiles::stamps() const {
  std::string text = input_.stamp();
  for (const auto& [path, file] : referred_) text += file.stamp();
  return text;
}

}  // namespace sonotile::core

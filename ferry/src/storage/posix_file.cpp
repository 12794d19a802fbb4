#include "storage/posix_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "core/text.hpp"

namespace ferry {

PosixFile::PosixFile(std::string name, int flags)
    : name_(std::move(name)), descriptor_(open(name_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw_errno("open");
}

PosixFile::~PosixFile() { close(descriptor_); }

void PosixFile::read(std::span<std::byte> into, std::uint64_t offset) const {
  while (!into.empty()) {
    const ssize_t moved = pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (moved < 0 && errno == EINTR) continue;
    if (moved < 0) throw_errno("read");
    if (moved == 0) {
      fail(Failure::io, "cannot read ", name_, " up to byte ", offset + into.size(), ": it has ",
           size());
    }
    into = into.subspan(moved);
    offset += moved;
  }
}

void PosixFile::write(std::span<const std::byte> from, std::uint64_t offset) const {
  while (!from.empty()) {
    const ssize_t moved = pwrite(descriptor_, from.data(), from.size(), static_cast<off_t>(offset));
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) throw_errno("write");
    from = from.subspan(moved);
    offset += moved;
  }
}

void PosixFile::clear() const {
  if (size() > 0 && ftruncate(descriptor_, 0) != 0) throw_errno("empty");
}

void PosixFile::flush() const {
  if (fdatasync(descriptor_) != 0) throw_errno("flush");
}

std::uint64_t PosixFile::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_errno("examine");
  return status.st_size;
}

void PosixFile::throw_errno(const char* action) const {
  fail(Failure::io, "cannot ", action, ' ', name_, ": ", system_message(errno));
}

}  // namespace ferry

#include "storage/posix_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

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

bool PosixFile::read_unbuffered(std::span<std::byte> into, std::uint64_t offset) const {
  const std::size_t lead = offset % block_bytes;
  const auto misalignment = reinterpret_cast<std::uintptr_t>(into.data()) % block_bytes;
  if (lead == 0 && misalignment == 0 && into.size() % block_bytes == 0) {
    return pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset)) ==
           std::ssize(into);
  }
  const std::size_t span = (lead + into.size() + block_bytes - 1) / block_bytes * block_bytes;
  const std::unique_ptr<void, void (*)(void*)> blocks(std::aligned_alloc(block_bytes, span),
                                                      std::free);
  const ssize_t moved = pread(descriptor_, blocks.get(), span, static_cast<off_t>(offset - lead));
  if (moved < static_cast<ssize_t>(lead + into.size())) return false;
  std::memcpy(into.data(), static_cast<std::byte*>(blocks.get()) + lead, into.size());
  return true;
}

bool PosixFile::cached(std::uint64_t offset, std::size_t bytes) const {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  void* view = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor_,
                    static_cast<off_t>(offset / page * page));
  if (view == MAP_FAILED) return true;
  std::vector<unsigned char> pages((bytes + page - 1) / page);
  const bool known = mincore(view, bytes, pages.data()) == 0;
  munmap(view, bytes);
  const auto resident = std::ranges::count_if(pages, [](int flags) { return flags & 1; });
  return !known || 2 * resident > std::ssize(pages);
}

void PosixFile::clear() const {
  if (size() > 0 && ftruncate(descriptor_, 0) != 0) throw_errno("empty");
}

void PosixFile::start_flush(std::uint64_t offset, std::size_t bytes) const {
  // This is only a hint. If the writing fails, `flush` says so.
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                  SYNC_FILE_RANGE_WRITE);
}

void PosixFile::flush() const {
  if (fdatasync(descriptor_) != 0) throw_errno("flush");
}

std::uint64_t PosixFile::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_errno("examine");
  return status.st_size;
}

long PosixFile::file_system() const {
  struct statfs status{};
  if (fstatfs(descriptor_, &status) != 0) throw_errno("examine");
  return status.f_type;
}

void PosixFile::throw_errno(const char* action) const {
  fail(Failure::io, "cannot ", action, ' ', name_, ": ", system_message(errno));
}

}  // namespace ferry

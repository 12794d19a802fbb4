#include "specimen.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/text.hpp"
#include "storage/posix_file.hpp"

namespace ferry::tool {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

/// Calls `visit(place, word, bytes)` over a stretch that starts `offset` bytes, whole words, in.
template <typename Visit>
void for_each_word(std::uint64_t seed, std::size_t offset, std::span<std::byte> stretch,
                   const Visit& visit) {
  const auto word = [&](std::size_t at) {
    return (offset + at + 1) * 0x9e3779b97f4a7c15 ^ seed * 0x0101010101010101;
  };
  std::size_t at = 0;
  for (; at + word_bytes <= stretch.size(); at += word_bytes)
    visit(&stretch[at], word(at), word_bytes);
  if (at < stretch.size()) visit(&stretch[at], word(at), stretch.size() - at);
}

}  // namespace

Specimen::Specimen(const std::optional<Context>& context, MemoryKind kind, std::size_t bytes) {
  if (kind == MemoryKind::pageable) {
    pageable_.resize(bytes);
    data_ = pageable_.data();
  } else if (kind == MemoryKind::pinned) {
    pinned_ = PinnedBuffer(context.value(), bytes);
    data_ = pinned_.data();
  } else {
    device_ = DeviceBuffer(context.value(), bytes);
    pipeline_.emplace(*context);
    data_ = device_.data();
  }
}

void Specimen::fill(std::size_t bytes, std::uint64_t seed) {
  const auto write = [&](std::size_t offset, std::span<std::byte> stretch) {
    for_each_word(seed, offset, stretch,
                  [](std::byte* place, std::uint64_t word, std::size_t size) {
                    std::memcpy(place, &word, size);
                  });
  };
  pipeline_ ? pipeline_->produce(Stream(device_.context()), data_, bytes, write)
            : write(0, {data_, bytes});
}

void Specimen::verify(std::size_t bytes, std::uint64_t seed, const std::string& path) {
  const auto compare = [&](std::size_t offset, std::span<std::byte> stretch) {
    bool same = true;
    for_each_word(seed, offset, stretch,
                  [&](std::byte* place, std::uint64_t word, std::size_t size) {
                    same &= std::memcmp(place, &word, size) == 0;
                  });
    if (!same) fail(Failure::communication, path, " delivered wrong data");
  };
  pipeline_ ? pipeline_->consume(Stream(device_.context()), data_, bytes, compare)
            : compare(0, {data_, bytes});
}

ScratchFile::ScratchFile(const std::string& directory)
    : name_(directory + "/ferry-XXXXXX"), descriptor_(mkostemp(name_.data(), O_CLOEXEC)) {
  if (descriptor_ < 0) {
    fail(Failure::io, "cannot make a file in ", directory, ": ", system_message(errno));
  }
}

ScratchFile::~ScratchFile() {
  close(descriptor_);
  unlink(name_.c_str());
}

bool ScratchFile::evict() const {
  fdatasync(descriptor_);
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
  const PosixFile file(name_, O_RDONLY);
  return !file.cached(0, file.size());
}

}  // namespace ferry::tool

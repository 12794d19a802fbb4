#include "engine/shared_file.hpp"

#include <algorithm>
#include <utility>

#include "engine/root_work.hpp"

namespace sonotile::core {
namespace {

constexpr Index file_block_bytes = Index{64} << 10;

/// The whole blocks within some bytes of a file. If there are none, it is empty, and lies at the
/// first boundary or at the end.
Range whole_blocks(Range bytes) {
  const Index begin =
      std::min(bytes.end, ceil_div(bytes.begin, file_block_bytes) * file_block_bytes);
  return {begin, std::max(begin, bytes.end / file_block_bytes * file_block_bytes)};
}

ferry::FileRange file_range(Index offset, Index bytes) {
  return {static_cast<std::uint64_t>(offset), static_cast<std::size_t>(bytes)};
}

}  // namespace

SharedFile::SharedFile(std::string path, ferry::Communicator ranks)
    : path_(std::move(path)), ranks_(std::move(ranks)) {
  ranks_.together([&] { file_.emplace(path_, ferry::Access::update); });
}

void SharedFile::write(Index offset, std::span<const std::byte> bytes) {
  if (ranks_.rank() == 0) {
    file_->write(bytes.data(), file_range(offset, std::ssize(bytes)));
    return;
  }
  if (offset != held_offset_ + std::ssize(held_)) {
    leave_to_root(std::ssize(held_));
    held_offset_ = offset;
  }
  held_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const Range blocks = whole_blocks({held_offset_, held_offset_ + std::ssize(held_)});
  if (blocks.size() == 0) return;
  leave_to_root(blocks.begin - held_offset_);
  file_->write(held_.data(), file_range(blocks.begin, blocks.size()));
  held_.erase(0, blocks.size());
  held_offset_ = blocks.end;
}

void SharedFile::write(Index offset, Backend& backend, const void* memory, Index bytes) {
  const Range all{offset, offset + bytes};
  const Range own = ranks_.rank() == 0 ? all : whole_blocks(all);
  const auto start_of = [&](Range part) {
    return static_cast<const std::byte*>(memory) + (part.begin - offset);
  };
  if (own.size() > 0) backend.write({path_, own.begin}, start_of(own), own.size());
  for (const Range end : {Range{all.begin, own.begin}, Range{own.end, all.end}}) {
    if (end.size() == 0) continue;
    std::vector<std::byte> copy(end.size());
    backend.download(copy.data(), start_of(end), copy.size());
    write(end.begin, copy);
  }
}

void SharedFile::leave_to_root(Index bytes) {
  if (bytes == 0) return;
  leftover_ranges_.push_back(file_range(held_offset_, bytes));
  leftovers_.append(held_, 0, bytes);
  held_.erase(0, bytes);
  held_offset_ += bytes;
}

void SharedFile::complete() {
  leave_to_root(std::ssize(held_));
  const auto ranges = ranks_.gather_values<ferry::FileRange>(std::exchange(leftover_ranges_, {}));
  const auto bytes = ranks_.gather_values<char>(std::exchange(leftovers_, {}));
  ranks_.together([&] {
    const char* next = bytes.data();
    for (const ferry::FileRange range : ranges) {
      file_->write(next, range);
      next += range.bytes;
    }
  });
}

void SharedFile::flush() {
  complete();
  ranks_.together([&] {
    if (ranks_.rank() != 0) file_->flush();
  });
  // Rank 0 may have written far more than the others.
  on_root(ranks_, [&] { file_->flush(); });
}

}  // namespace sonotile::core

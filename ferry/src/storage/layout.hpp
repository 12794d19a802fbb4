#pragma once

#include <sys/types.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "core/text.hpp"
#include "ferry/storage.hpp"
#include "storage/posix_file.hpp"

namespace ferry {

inline void require_valid(const FileRange& range) {
  constexpr std::uint64_t limit = std::numeric_limits<off_t>::max();
  if (range.offset > limit || range.bytes > limit - range.offset) {
    fail(Failure::invalid_argument, "no file has ", range.bytes, " bytes at ", range.offset);
  }
}

/// A range of a file, and how far into the memory of its transfer it starts.
struct FilePiece {
  std::size_t start = 0;
  FileRange range;
};

/// A transfer, cut at the boundaries of the file's blocks.
struct FileBlocks {
  std::vector<FilePiece> whole;
  std::vector<FilePiece> ends;  ///< Each of these covers only part of a block.
};

/// Ranges of a file that lie one after another in memory.
class FileLayout {
 public:
  explicit FileLayout(Span<const FileRange> ranges) : ranges_(ranges.begin(), ranges.end()) {
    for (const FileRange& range : ranges) {
      require_valid(range);
      ends_.push_back(bytes() + range.bytes);
      if (range.bytes > 0) file_end_ = std::max(file_end_, range.offset + range.bytes);
    }
  }
  explicit FileLayout(const FilePiece& piece)
      : FileLayout(Span<const FileRange>(&piece.range, 1)) {}

  [[nodiscard]] std::size_t bytes() const { return ends_.empty() ? 0 : ends_.back(); }
  [[nodiscard]] std::uint64_t file_end() const { return file_end_; }

  /// Calls `visit(distance from start, range of the file)` for each part of a stretch of memory.
  template <typename Visit>
  void for_each(std::size_t start, std::size_t length, const Visit& visit) const {
    auto index = std::ranges::upper_bound(ends_, start) - ends_.begin();
    for (std::size_t done = 0; done < length; ++index) {
      const std::size_t left = ends_[index] - (start + done);
      const std::size_t part = std::min(left, length - done);
      visit(done, FileRange{ranges_[index].offset + ranges_[index].bytes - left, part});
      done += part;
    }
  }

  /// No piece is longer than `longest`, which is a multiple of the block.
  [[nodiscard]] FileBlocks blocks(std::size_t longest) const {
    constexpr std::size_t block = PosixFile::block_bytes;
    FileBlocks result;
    for_each(0, bytes(), [&](std::size_t start, FileRange rest) {
      while (rest.bytes > 0) {
        const std::size_t lead = rest.offset % block;
        const bool whole = lead == 0 && rest.bytes >= block;
        const std::size_t length = whole ? std::min(longest, rest.bytes / block * block)
                                         : std::min(block - lead, rest.bytes);
        (whole ? result.whole : result.ends).push_back({start, {rest.offset, length}});
        start += length;
        rest = {rest.offset + length, rest.bytes - length};
      }
    });
    return result;
  }

 private:
  std::vector<FileRange> ranges_;
  std::vector<std::size_t> ends_;
  std::uint64_t file_end_ = 0;
};

}  // namespace ferry

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace ferry {

/// An open file whose errors name it. Any thread may read and write.
class PosixFile {
 public:
  /// What O_DIRECT wants offsets, lengths and addresses to be multiples of, on any usual disk.
  static constexpr std::size_t block_bytes = 4096;

  PosixFile(std::string name, int flags);
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile();

  void read(std::span<std::byte> into, std::uint64_t offset) const;
  void write(std::span<const std::byte> from, std::uint64_t offset) const;
  /// For a file opened with O_DIRECT, at any offset and length. False if the system refuses.
  [[nodiscard]] bool read_unbuffered(std::span<std::byte> into, std::uint64_t offset) const;
  /// Whether most of the range is in the page cache, or may be.
  [[nodiscard]] bool cached(std::uint64_t offset, std::size_t bytes) const;

  void clear() const;
  /// Queues a range for the disk. It waits for room in the queue, but not for the writing.
  void start_flush(std::uint64_t offset, std::size_t bytes) const;
  void flush() const;
  [[nodiscard]] std::uint64_t size() const;
  /// The type of its file system, as `statfs` numbers them.
  [[nodiscard]] long file_system() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void throw_errno(const char* action) const;

  std::string name_;
  int descriptor_;
};

}  // namespace ferry

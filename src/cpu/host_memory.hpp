#pragma once

#include <cstddef>

namespace sonotile::core::cpu {

/// Zeroed pages, which come to lie near the thread that first writes them.
class HostMemory {
 public:
  /// The data begin `offset` bytes into a page.
  explicit HostMemory(std::size_t bytes, std::size_t offset = 0);
  ~HostMemory();
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;

  [[nodiscard]] std::byte* data() const { return pages_ + offset_; }

 private:
  std::size_t size_;
  std::size_t offset_;
  std::byte* pages_;
};

}  // namespace sonotile::core::cpu

#include "cpu/host_memory.hpp"

#include <sys/mman.h>

#include "base/error.hpp"

namespace sonotile::core::cpu {

HostMemory::HostMemory(std::size_t bytes, std::size_t offset)
    : size_(bytes + offset),
      offset_(offset),
      pages_(static_cast<std::byte*>(
          mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (pages_ == MAP_FAILED)
    throw Error(ferry::Failure::out_of_memory, "out of memory: cannot get another {} MiB",
                bytes >> 20U);
  // Pencils touch every plane, which would overwhelm the TLB with small pages.
  madvise(pages_, size_, MADV_HUGEPAGE);
}

HostMemory::~HostMemory() { munmap(pages_, size_); }

}  // namespace sonotile::core::cpu

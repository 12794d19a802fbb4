#pragma once

// Between an emulated kernel and the scheduler. Kernels are compiled without standard headers.

namespace sonotile::core::emulator {

struct Index {
  unsigned x, y, z;
};

/// What the running GPU thread sees.
struct ThreadView {
  Index thread, block, block_size, grid_size;
  void* shared;
};

// One per host thread, as launches on several streams may overlap.
extern __thread ThreadView current __attribute__((tls_model("initial-exec")));

using KernelBody = void (*)(void** parameters);

/// Runs a grid, block after block. A fault of the kernel's is reported on stderr, and aborts.
void launch(const char* name, const unsigned grid[3], const unsigned block[3],
            unsigned shared_bytes, KernelBody body, void** parameters);

/// Waits for the block's live threads, and returns whether any of them gave a true predicate.
bool synchronize_block(bool predicate, const char* file, int line);

/// Waits for the warp's live lanes that `mask` names.
void synchronize_warp(unsigned mask, const char* file, int line);

}  // namespace sonotile::core::emulator

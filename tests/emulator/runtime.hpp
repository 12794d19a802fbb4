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
  /// The kernel's own copy of `shared`, which has to follow it from block to block.
  void** kernels_shared;
};

// One per host thread, as launches on several streams may overlap.
extern __thread ThreadView current __attribute__((tls_model("initial-exec")));

using KernelBody = void (*)(void** parameters);

/// Runs a grid, block after block in a shuffled order. With `cluster_blocks` above 0 it runs so
/// many at a time, and those clusters in order. A fault of the kernel's is reported on stderr, and
/// aborts.
void launch(const char* name, const unsigned grid[3], const unsigned block[3],
            unsigned shared_bytes, unsigned cluster_blocks, KernelBody body, void** parameters);

/// Waits for the block's live threads, and returns whether any of them gave a true predicate.
bool synchronize_block(bool predicate, const char* file, int line);

/// Waits for the warp's live lanes that `mask` names.
void synchronize_warp(unsigned mask, const char* file, int line);

/// Waits for the cluster's live threads.
void synchronize_cluster(const char* file, int line);

/// Waits until another thread has given the byte another value than `old`.
void await_change(const unsigned char* byte, unsigned char old, const char* file, int line);

/// The same place in the shared memory of one of the cluster's blocks.
void* in_block(int block, void* own);

}  // namespace sonotile::core::emulator

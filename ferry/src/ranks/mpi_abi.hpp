#pragma once

// The constants of the two stable MPI interfaces, so that one binary serves both and building
// needs neither. tests/abi holds them against each library's mpi.h.

#include <cstdint>

namespace ferry::mpi {

constexpr int success = 0;
constexpr int thread_serialized = 2;
constexpr int longest_text = 8192;

/// libmpi.so.40: Open MPI 3 to 5. A handle is the address of an object in the library.
struct OpenMpiAbi {
  using Handle = void*;
  static constexpr int any_source = -1;
  static constexpr int type_shared = 0;
  static constexpr int tag_ub = 0;
  static constexpr std::intptr_t status_ignore = 0;
};

/// libmpi.so.12: MPICH 3.1 and later, Intel MPI, MVAPICH and Cray MPICH.
struct MpichAbi {
  using Handle = int;
  static constexpr int any_source = -2;
  static constexpr int type_shared = 1;
  static constexpr int tag_ub = 0x64400001;
  static constexpr std::intptr_t status_ignore = 1;
  static constexpr Handle comm_world = 0x44000000;
  static constexpr Handle comm_null = 0x04000000;
  static constexpr Handle byte = 0x4c00010d;
  static constexpr Handle info_null = 0x1c000000;
  static constexpr Handle errors_return = 0x54000001;
};

}  // namespace ferry::mpi

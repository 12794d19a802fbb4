// ferry's own kernels. After a change here or in kernels.hpp, build the target ferry_update_ptx.

#include "kernels.hpp"

namespace {

struct alignas(16) WideUnit {
  unsigned long long low, high;
};

template <typename Unit>
__device__ void move_unit(char* to, const char* from) {
  *reinterpret_cast<Unit*>(to) = *reinterpret_cast<const Unit*>(from);
}

}  // namespace

/// Copies boxes into their messages, or with `unpack` out of them.
extern "C" __global__ void ferry_pack(const ferry::kernels::Tile* tiles, int unpack) {
  const ferry::kernels::Tile tile = tiles[blockIdx.x];
  if (threadIdx.x >= tile.units) return;
  const unsigned long long unit = tile.first_unit + threadIdx.x;
  const unsigned long long run = unit / tile.run_units;
  const unsigned long long plane = run / tile.rows;
  char* packed = tile.packed + unit * tile.unit_bytes;
  char* place = tile.box + plane * tile.plane_pitch + (run - plane * tile.rows) * tile.row_pitch +
                (unit - run * tile.run_units) * tile.unit_bytes;
  char* to = unpack != 0 ? place : packed;
  const char* from = unpack != 0 ? packed : place;
  if (tile.unit_bytes == 1) move_unit<unsigned char>(to, from);
  if (tile.unit_bytes == 2) move_unit<unsigned short>(to, from);
  if (tile.unit_bytes == 4) move_unit<unsigned>(to, from);
  if (tile.unit_bytes == 8) move_unit<unsigned long long>(to, from);
  if (tile.unit_bytes == 16) move_unit<WideUnit>(to, from);
}

extern "C" __global__ void ferry_fold(int type, int operation, void* output, const void* input,
                                      unsigned long long count, int parts) {
  const unsigned long long index = 1ULL * blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) ferry::kernels::fold(type, operation, output, input, count, parts, index);
}

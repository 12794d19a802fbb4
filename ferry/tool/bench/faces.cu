// The kernel that a programmer would write to pack a halo, which `ferry bench halo` compares ferry
// with. After a change here, build the target ferry_update_ptx.

/// The six faces of a cube of `edge` points, in an array with a halo of one point, go to `packed`
/// in turn. With `unpack` they come from it, and go into the halo on the opposite side.
extern "C" __global__ void ferry_bench_faces(float* field, float* packed, int edge, int unpack) {
  const int a = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int b = static_cast<int>(blockIdx.y);
  const int face = static_cast<int>(blockIdx.z);
  if (a >= edge) return;
  const int layer = unpack != 0 ? (face % 2 == 0 ? edge + 1 : 0) : (face % 2 == 0 ? 1 : edge);
  const int x = face < 2 ? layer : a + 1;
  const int y = face < 2 ? a + 1 : face < 4 ? layer : b + 1;
  const int z = face < 4 ? b + 1 : layer;
  float& point = field[(1LL * z * (edge + 2) + y) * (edge + 2) + x];
  float& slot = packed[(face * edge + b) * edge + a];
  if (unpack != 0) {
    point = slot;
  } else {
    slot = point;
  }
}

// One explicit step of the heat equation on a run of rows, which are periodic along their length.
// The C++ and the Fortran example both load it.
extern "C" __global__ void heat_step(double* next, const double* now, int width, int first_row) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int row = (first_row + static_cast<int>(blockIdx.y)) * width;
  if (x >= width) return;
  const double around = now[row + (x + 1) % width] + now[row + (x + width - 1) % width] +
                        now[row + width + x] + now[row - width + x];
  next[row + x] = 0.2 * (now[row + x] + around);
}

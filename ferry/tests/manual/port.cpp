// An MPI code of four ranks around the listings of the manual's port. It checks that ferry's grid
// has the neighbours of MPI_Cart_create.

#include <mpi.h>

#include <cassert>
#include <ferry/grid.hpp>
#include <ferry/memory.hpp>
#include <ferry/reduction.hpp>
#include <iostream>

namespace {

constexpr std::size_t nx = 4;
constexpr std::size_t ny = 2;
constexpr std::size_t nz = 4;
constexpr int dims[3] = {2, 1, 2};
constexpr int side = 4;  // Of a rank's array, with its halos.
constexpr int steps = 3;

/// Each rank's points hold its number, so a halo holds the neighbour's, or its own at a wall.
void check_halos(const std::vector<double>& array, MPI_Comm cube, int me) {
  constexpr int strides[3] = {side * side, side, 1};
  constexpr int first_point = side * side + side + 1;
  for (int axis = 0; axis < 3; ++axis) {
    int low = 0;
    int high = 0;
    MPI_Cart_shift(cube, axis, 1, &low, &high);
    assert(array[first_point - strides[axis]] == (low == MPI_PROC_NULL ? me : low));
    assert(array[first_point + 2 * strides[axis]] == (high == MPI_PROC_NULL ? me : high));
  }
}

void solve(MPI_Comm cube, int me) {
  // These stand for what the code gets from the CUDA runtime.
  const int device = me % 2;
  const ferry::Stream own(ferry::Context(ferry::Driver::load(), device));
  void* cuda_stream = own.native();
  const std::vector<double> mine(side * side * side, me);
  const std::size_t bytes = mine.size() * sizeof(double);
  const ferry::DeviceBuffer arrays(own.context(), 2 * bytes);
  double* u = arrays.as<double>();
  double* next = u + mine.size();
  own.copy(u, mine.data(), bytes);

  const auto sweep = [&](double* to, const double* from) {
    std::vector<double> seen(mine.size());
    own.copy(seen.data(), from, bytes);
    own.synchronize();
    check_halos(seen, cube, me);
    own.copy(to, mine.data(), bytes);
  };
  const auto residual = [&](const double* /*array*/) { return me + 1.0; };
#include "README/a-ten-minute-port.cpp"

#include "README/a-ten-minute-port-2.cpp"

#include "README/a-ten-minute-port-3.cpp"
  assert(total == 10);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int periodic[3] = {};
  MPI_Comm cube;
  int me = 0;
  MPI_Init(&argc, &argv);
  MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periodic, 0, &cube);
  MPI_Comm_rank(cube, &me);
  solve(cube, me);
  MPI_Finalize();
  std::cout << "passed\n";
}

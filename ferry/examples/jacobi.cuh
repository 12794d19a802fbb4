#pragma once

// What jacobi.cu and jacobi_mpi.cu share: the arithmetic of Jacobi's iteration for Laplace's
// equation on a cube with zero on its walls. The start is the lowest eigenmode, so the norm after
// any number of sweeps is known exactly.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <utility>

constexpr double pi = 3.14159265358979323846;
constexpr int sweeps_per_norm = 10;

inline void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

/// A rank's points, x first. Its arrays have a halo of one point on every side.
struct Box {
  __host__ __device__ size_t at(int x, int y, int z) const {
    return (static_cast<size_t>(z) * (size[1] + 2) + y) * (size[0] + 2) + x;
  }

  int first[3];
  int size[3];
};

__global__ void fill_kernel(double* u, Box box, int edge) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y + 1, z = blockIdx.z + 1;
  const double k = pi / (edge + 1);
  if (x > box.size[0]) return;
  u[box.at(x, y, z)] =
      sin(k * (box.first[0] + x)) * sin(k * (box.first[1] + y)) * sin(k * (box.first[2] + z));
}

__global__ void sweep_kernel(double* next, const double* u, Box box) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y + 1, z = blockIdx.z + 1;
  if (x > box.size[0]) return;
  next[box.at(x, y, z)] =
      (u[box.at(x - 1, y, z)] + u[box.at(x + 1, y, z)] + u[box.at(x, y - 1, z)] +
       u[box.at(x, y + 1, z)] + u[box.at(x, y, z - 1)] + u[box.at(x, y, z + 1)]) *
      (1.0 / 6);
}

__global__ void squares_kernel(double* total, const double* u, Box box) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y + 1;
  double sum = 0;
  for (int z = 1; x <= box.size[0] && z <= box.size[2]; ++z)
    sum += u[box.at(x, y, z)] * u[box.at(x, y, z)];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

/// One rank's part of the problem, on the current device.
struct Jacobi {
  Jacobi(const Box& part, int cube_edge) : box(part), edge(cube_edge) {
    const size_t bytes = box.at(0, 0, box.size[2] + 2) * sizeof(double);
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMalloc(&total, sizeof(double)));
    for (double** array : {&u, &next}) {
      check(cudaMalloc(array, bytes));
      check(cudaMemsetAsync(*array, 0, bytes, stream));
    }
    fill_kernel<<<blocks(box.size[2]), 128, 0, stream>>>(u, box, edge);
  }

  dim3 blocks(int planes) const { return dim3((box.size[0] + 127) / 128, box.size[1], planes); }

  /// Needs the halos of `u`, and leaves the result in `u`.
  void sweep() {
    sweep_kernel<<<blocks(box.size[2]), 128, 0, stream>>>(next, u, box);
    std::swap(u, next);
  }

  /// This rank's sum of squares.
  double squares() const {
    double sum = 0;
    check(cudaMemsetAsync(total, 0, sizeof sum, stream));
    squares_kernel<<<blocks(1), 128, 0, stream>>>(total, u, box);
    check(cudaMemcpyAsync(&sum, total, sizeof sum, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return sum;
  }

  /// `batch` makes `sweeps_per_norm` sweeps and returns the sum of squares over all ranks. Its
  /// first call is not timed. Returns the program's status.
  template <typename Batch>
  int solve(int batches, int rank, const char* path, const Batch& batch) const {
    double sum = batch();
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; done < batches; ++done) sum = batch();
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    const double decay = std::pow(std::cos(pi / (edge + 1)), 2 * sweeps_per_norm * (batches + 1));
    const double error = std::abs(sum / (decay * std::pow((edge + 1) / 2.0, 3)) - 1);
    if (rank == 0) {
      std::printf("%s: %.1f us a sweep, error %.0e\n", path,
                  taken.count() / (batches * sweeps_per_norm), error);
    }
    return error < 1e-9 ? 0 : 1;
  }

  Box box;
  int edge;
  cudaStream_t stream = nullptr;
  double *u = nullptr, *next = nullptr, *total = nullptr;
};

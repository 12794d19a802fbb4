// The twin of jacobi.cu without ferry. It needs a CUDA-aware MPI.
//
//   nvcc -arch=native jacobi_mpi.cu $(pkg-config --cflags --libs ompi) -o jacobi_mpi
//   mpirun -n 4 ./jacobi_mpi [EDGE [BATCHES]]

#include <mpi.h>

#include <algorithm>

#include "jacobi.cuh"

/// Face 2 * axis is the low one of that axis, and the next is the high one.
struct Faces {
  int peer[6];
  int points[6];
  double* out[6];
  double* in[6];
};

/// Packs all faces in one launch, or unpacks them into the halos.
__global__ void faces_kernel(double* u, Box box, Faces faces, bool unpack) {
  const int face = blockIdx.y, axis = face / 2, i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= faces.points[face]) return;
  const int width = box.size[axis == 0 ? 1 : 0], a = i % width + 1, b = i / width + 1;
  const int layer = face % 2 == 0 ? 1 - unpack : box.size[axis] + unpack;
  double& point = u[axis == 0   ? box.at(layer, a, b)
                    : axis == 1 ? box.at(a, layer, b)
                                : box.at(a, b, layer)];
  if (unpack) {
    point = faces.in[face][i];
  } else {
    faces.out[face][i] = point;
  }
}

void exchange_halo(const Jacobi& jacobi, const Faces& faces, MPI_Comm cube) {
  const dim3 blocks((*std::max_element(faces.points, faces.points + 6) + 255) / 256, 6);
  if (blocks.x == 0) return;
  faces_kernel<<<blocks, 256, 0, jacobi.stream>>>(jacobi.u, jacobi.box, faces, false);
  check(cudaStreamSynchronize(jacobi.stream));
  MPI_Request requests[12];
  for (int f = 0; f < 6; ++f) {
    MPI_Irecv(faces.in[f], faces.points[f], MPI_DOUBLE, faces.peer[f], f ^ 1, cube, &requests[f]);
  }
  for (int f = 0; f < 6; ++f) {
    MPI_Isend(faces.out[f], faces.points[f], MPI_DOUBLE, faces.peer[f], f, cube, &requests[6 + f]);
  }
  MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
  faces_kernel<<<blocks, 256, 0, jacobi.stream>>>(jacobi.u, jacobi.box, faces, true);
}

int main(int argc, char** argv) {
  const int edge = argc > 1 ? std::atoi(argv[1]) : 256;
  const int batches = argc > 2 ? std::atoi(argv[2]) : 50;
  // Open MPI wants the device chosen before it starts.
  const char* local_rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  int devices = 0;
  check(cudaGetDeviceCount(&devices));
  check(cudaSetDevice((local_rank != nullptr ? std::atoi(local_rank) : 0) % devices));
  MPI_Init(&argc, &argv);

  int me = 0, size = 0, ranks[3] = {}, periodic[3] = {}, position[3] = {};
  MPI_Comm cube;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 3, ranks);
  MPI_Cart_create(MPI_COMM_WORLD, 3, ranks, periodic, 0, &cube);
  MPI_Comm_rank(cube, &me);
  MPI_Cart_coords(cube, me, 3, position);
  Box box{};
  Faces faces{};
  for (int axis = 0; axis < 3; ++axis) {
    const int parts = ranks[2 - axis], here = position[2 - axis];
    box.first[axis] = here * (edge / parts) + std::min(here, edge % parts);
    box.size[axis] = edge / parts + (here < edge % parts ? 1 : 0);
    MPI_Cart_shift(cube, 2 - axis, 1, &faces.peer[2 * axis], &faces.peer[2 * axis + 1]);
  }
  for (int f = 0; f < 6; ++f) {
    if (faces.peer[f] == MPI_PROC_NULL) continue;
    faces.points[f] = box.size[(f / 2 + 1) % 3] * box.size[(f / 2 + 2) % 3];
    check(cudaMalloc(&faces.out[f], faces.points[f] * sizeof(double)));
    check(cudaMalloc(&faces.in[f], faces.points[f] * sizeof(double)));
  }
  Jacobi jacobi(box, edge);

  const int status = jacobi.solve(batches, me, "plain MPI", [&] {
    for (int sweep = 0; sweep < sweeps_per_norm; ++sweep) {
      exchange_halo(jacobi, faces, cube);
      jacobi.sweep();
    }
    double sum = jacobi.squares();
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, cube);
    return sum;
  });
  MPI_Finalize();
  return status;
}

// Jacobi's iteration on any number of GPUs, with ferry. jacobi_mpi.cu is its twin on plain MPI.
//
//   mpirun -n 4 ferry_jacobi [EDGE [BATCHES]]

#include <algorithm>
#include <ferry/grid.hpp>
#include <ferry/placement.hpp>
#include <ferry/reduction.hpp>

#include "jacobi.cuh"

int main(int argc, char** argv) {
  const int edge = argc > 1 ? std::atoi(argv[1]) : 256;
  const int batches = argc > 2 ? std::atoi(argv[2]) : 50;
  const auto ranks = ferry::Communicator::world();
  const int me = ranks.rank();
  try {
    const auto driver = ferry::Driver::load();
    const ferry::Context context(driver,
                                 *ferry::place(ranks, ferry::inventory(driver)).ranks[me].gpu);
    context.make_current();

    const ferry::Axis axis{static_cast<size_t>(edge)};
    const ferry::Grid grid({axis, axis, axis}, ranks.size());
    const ferry::Subdomain part = grid.subdomain(me);
    Box box{};
    std::copy(part.first.begin(), part.first.end(), box.first);
    std::copy(part.size.begin(), part.size.end(), box.size);
    Jacobi jacobi(box, edge);

    const auto stream = ferry::Stream::borrow(context, jacobi.stream);
    const ferry::Fabric fabric(ranks, {context});
    ferry::Exchange halo(fabric, {grid.halo(me, &stream, sizeof(double), {jacobi.u, jacobi.next})});
    const auto path = halo.paths().empty() ? "alone" : to_string(halo.paths()[0].transport);

    return jacobi.solve(batches, me, path.data(), [&] {
      for (int sweep = 0; sweep < sweeps_per_norm; ++sweep) {
        halo.run(jacobi.u);
        jacobi.sweep();
      }
      return ferry::all_reduce(ranks, jacobi.squares(), ferry::Operation::sum);
    });
  } catch (const std::exception& error) {
    ranks.abort(std::string("ferry_jacobi: ") + error.what());
  }
}

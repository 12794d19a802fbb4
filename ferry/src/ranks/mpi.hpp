#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ferry/communicator.hpp"
#include "ferry/context.hpp"
#include "ferry/launcher.hpp"

namespace ferry::mpi {

/// A communicator or a request, of either interface.
using Handle = std::intptr_t;

constexpr int any_process = -1;

/// The running MPI library. Its calls take turns, so any thread may make them.
class Library {
 public:
  /// Uses the MPI that is in the process, or loads the launcher's, and starts it if need be.
  static std::shared_ptr<Library> start(const Launcher& launcher,
                                        const std::optional<std::vector<int>>& gpus);
  /// Uses the MPI that the program has started.
  static std::shared_ptr<Library> attach();

  virtual ~Library() = default;

  [[nodiscard]] virtual const MpiInfo& info() const = 0;
  [[nodiscard]] virtual bool allows_threads() const = 0;
  [[nodiscard]] virtual int largest_tag() = 0;

  [[nodiscard]] virtual Handle world() const = 0;
  [[nodiscard]] virtual Handle from_fortran(int handle) = 0;
  /// Errors on the copy are returned, and so thrown, where MPI's default is to end the job.
  [[nodiscard]] virtual Handle duplicate(Handle comm) = 0;
  virtual void release(Handle comm) noexcept = 0;
  [[nodiscard]] virtual int rank(Handle comm) = 0;
  [[nodiscard]] virtual int size(Handle comm) = 0;
  /// Collective. For each rank, the lowest rank that can share memory with it.
  [[nodiscard]] virtual std::vector<int> node_leaders(Handle comm) = 0;

  [[nodiscard]] virtual Handle send(Handle comm, int to, int tag, const void* data, int bytes) = 0;
  [[nodiscard]] virtual Handle receive(Handle comm, int from, int tag, void* data, int bytes) = 0;
  /// True once, after which the request is gone.
  [[nodiscard]] virtual bool test(Handle request) = 0;
  /// A receive is cancelled too.
  virtual void forget(Handle request, bool is_receive) noexcept = 0;

  /// MPI_Finalize waits for the other ranks, so it is left out after a failure.
  virtual void skip_finalize() noexcept = 0;
  virtual void abort(int status) noexcept = 0;
};

/// Makes the context current for a CUDA-aware MPI, which keeps objects in it until it ends.
void lend_context(const Context& context);

/// Files that may hold the launcher's MPI, best first. `prefix` is where the launcher is installed.
std::vector<std::string> library_candidates(const Launcher& launcher,
                                            const Environment& environment,
                                            const std::string& prefix);

/// The installation that holds the launcher above this process, or nothing.
std::string launcher_prefix();

/// Whether device pointers are safe to pass. `query` is the answer of MPIX_Query_cuda_support.
/// `ucx_lacks_cuda` says that UCX is loaded, and its CUDA module is not.
MpiInfo describe(const std::string& version, std::optional<bool> query,
                 const Environment& environment, bool ucx_lacks_cuda = false);

}  // namespace ferry::mpi

#pragma once

#include <functional>
#include <optional>
#include <string>

namespace ferry {

/// Gives the value of an environment variable, if it is set.
using Environment = std::function<std::optional<std::string>(const std::string& name)>;

[[nodiscard]] Environment process_environment();

/// The two binary interfaces of MPI. Intel MPI, MVAPICH and Cray MPICH have MPICH's.
enum class MpiFamily { open_mpi, mpich };

/// How this process was started, as far as its environment tells. MPI need not be running.
struct Launcher {
  std::string name;       ///< Such as "Open MPI" or "srun". Empty for a plain start.
  std::string scheduler;  ///< "Flux", "Slurm", "PBS", "PJM" or empty.
  std::optional<int> rank;
  std::optional<int> size;
  std::optional<int> local_rank;
  std::optional<int> local_size;
  /// The MPI that this launcher can start. None for a plain start, or `srun --mpi=none`.
  std::optional<MpiFamily> mpi;
  /// The launcher belongs to no MPI, so `mpi` is only the likelier of the two families.
  bool starts_either_mpi = false;
};

[[nodiscard]] Launcher detect_launcher(const Environment& environment = process_environment());

}  // namespace ferry

#include "ferry/launcher.hpp"

#include <array>
#include <charconv>
#include <cstdlib>

#include "core/text.hpp"

namespace ferry {
namespace {

std::optional<int> leading_number(std::string_view digits) {
  int value = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value >= 0 ? std::optional(value) : std::nullopt;
}

struct Convention {
  const char* name;
  MpiFamily mpi;
  const char* local_rank;
  const char* local_size;
  const char* rank;
  const char* size;
};

// Slurm is not here: it is tried last, because the ranks of an mpirun inside a Slurm job all
// inherit the SLURM_LOCALID of the daemon that started them.
constexpr std::array<Convention, 7> conventions{{
    {"Open MPI", MpiFamily::open_mpi, "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE",
     "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"Hydra", MpiFamily::mpich, "MPI_LOCALRANKID", "MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE"},
    {"MVAPICH", MpiFamily::mpich, "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE",
     "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"MVAPICH", MpiFamily::mpich, "MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE",
     "MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE"},
    {"PALS", MpiFamily::mpich, "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_RANKID", "PMI_SIZE"},
    {"Fujitsu MPI", MpiFamily::open_mpi, "PLE_RANK_ON_NODE", "PJM_PROC_BY_NODE", "PMIX_RANK",
     "PJM_MPI_PROC"},
    {"Fujitsu MPI", MpiFamily::open_mpi, "OMPI_PLE_RANK_ON_NODE", "PJM_PROC_BY_NODE", "PMIX_RANK",
     "PJM_MPI_PROC"},
}};

/// The entry for a node in a list such as "2(x3),1".
std::optional<int> tasks_on_node(const std::string& list, int node) {
  for (const std::string& entry : split(list, ',')) {
    const std::size_t times = entry.find("(x");
    node -= times == std::string::npos ? 1 : leading_number(entry.substr(times + 2)).value_or(1);
    if (node < 0) return leading_number(entry);
  }
  return std::nullopt;
}

std::string_view scheduler_of(const Environment& environment) {
  if (environment("FLUX_JOB_ID")) return "Flux";
  if (environment("SLURM_JOB_ID")) return "Slurm";
  if (environment("PBS_JOBID")) return "PBS";
  return environment("PJM_JOBID") ? "PJM" : "";
}

}  // namespace

Environment process_environment() {
  return [](const std::string& name) -> std::optional<std::string> {
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) return std::nullopt;
    return value;
  };
}

Launcher detect_launcher(const Environment& environment) {
  const auto number = [&](const char* name) {
    return leading_number(environment(name).value_or(""));
  };
  Launcher launcher;
  launcher.scheduler = scheduler_of(environment);
  for (const Convention& convention : conventions) {
    launcher.local_rank = number(convention.local_rank);
    if (!launcher.local_rank) continue;
    launcher.name = convention.name;
    if (launcher.name == "Hydra") {
      const bool intel = environment("I_MPI_HYDRA_TOPOLIB") || environment("I_MPI_MPIRUN") ||
                         environment("I_MPI_INFO_NP");
      launcher.name = intel ? "Intel MPI" : "MPICH";
    }
    launcher.mpi = convention.mpi;
    launcher.local_size = number(convention.local_size);
    launcher.rank = number(convention.rank);
    launcher.size = number(convention.size);
    if (!launcher.size) launcher.size = number("PMI_SIZE");
    return launcher;
  }
  // Flux comes before Slurm, because its tasks inherit the variables of the srun that started it.
  // A batch script has SLURM_LOCALID too, but only a step has a task count.
  if (number("FLUX_TASK_LOCAL_ID")) {
    launcher.name = "Flux";
    launcher.rank = number("FLUX_TASK_RANK");
    launcher.size = number("FLUX_JOB_SIZE");
    launcher.local_rank = number("FLUX_TASK_LOCAL_ID");
  } else if (number("SLURM_STEP_NUM_TASKS") && number("SLURM_LOCALID")) {
    launcher.name = "srun";
    launcher.rank = number("SLURM_PROCID");
    launcher.size = number("SLURM_STEP_NUM_TASKS");
    launcher.local_rank = number("SLURM_LOCALID");
    launcher.local_size = tasks_on_node(environment("SLURM_STEP_TASKS_PER_NODE").value_or(""),
                                        number("SLURM_NODEID").value_or(0));
  } else if (number("PMI_SIZE")) {
    launcher.name = "PMI";
    launcher.rank = number("PMI_RANK");
    launcher.size = number("PMI_SIZE");
  } else {
    return launcher;
  }
  launcher.starts_either_mpi = true;
  if (environment("PMI_RANK") || environment("I_MPI_PMI_LIBRARY")) {
    launcher.mpi = MpiFamily::mpich;
  } else if (environment("PMIX_RANK")) {
    launcher.mpi = MpiFamily::open_mpi;
  }
  return launcher;
}

}  // namespace ferry

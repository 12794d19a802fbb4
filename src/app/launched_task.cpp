#include "app/launched_task.hpp"

#include <ferry/launcher.hpp>

#include "app/rank_process.hpp"
#include "base/text.hpp"

namespace sonotile::core {
namespace {

std::string launch_name(const ferry::Launcher& launcher) {
  const auto variable = [](const char* name, const char* otherwise) {
    return ferry::process_environment()(name).value_or(otherwise);
  };
  // A job that is queued again keeps its number, and counts its steps from 0 again.
  if (launcher.name == "srun") {
    return formatted("srun {}.{}.{}", variable("SLURM_JOB_ID", "0"),
                     variable("SLURM_RESTART_COUNT", "0"), variable("SLURM_STEP_ID", "0"));
  }
  if (launcher.name == "Flux") return "Flux " + variable("FLUX_JOB_ID", "0");
  const std::optional<Ancestors> ancestors = find_ancestors();
  if (!ancestors) return "";
  return formatted("{} {}.{}", launcher.name, unique_name(ancestors->launcher),
                   variable("PMIX_NAMESPACE", "0"));
}

}  // namespace

std::optional<LaunchedTask> LaunchedTask::detect() {
  const ferry::Launcher launcher = ferry::detect_launcher();
  if (!launcher.rank || launcher.size == 1) return std::nullopt;
  const std::string launch = launch_name(launcher);
  if (launch.empty()) return std::nullopt;
  return LaunchedTask{launch, *launcher.rank, launcher.mpi.has_value()};
}

std::string LaunchedTask::name() const { return formatted("{}, task {}", launch, rank); }

bool LaunchedTask::is_fellow_of(const std::string& other_name) const {
  return other_name.starts_with(launch + ",") && other_name != name();
}

std::string LaunchedTask::remedy() const {
  return formatted(
      "the tasks are separate runs, so give each its own -o, or to make them one "
      "run {}",
      launcher_starts_mpi ? "give it a launch of its own, since a rank can start MPI only once"
                          : "let the launcher start MPI, as with srun --mpi=pmix or --mpi=pmi2");
}

}  // namespace sonotile::core

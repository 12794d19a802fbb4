#include "app/ranks.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <ferry/launcher.hpp>
#include <filesystem>
#include <set>

#include "app/rank_process.hpp"
#include "app/rendezvous.hpp"
#include "base/error.hpp"
#include "cli/console.hpp"
#include "hardware/threads.hpp"

namespace sonotile::core {
namespace {

/// The same words mean different files in different folders.
std::string resolved(const std::string& path) {
  std::error_code error;
  const auto full =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : full.string();
}

std::vector<RankFiles> gather_files(const ferry::Communicator& world, const Options& options) {
  const std::vector<std::string> inputs = world.all_gather(resolved(options.input));
  const std::vector<std::string> outputs = world.all_gather(resolved(options.output));
  std::vector<RankFiles> files;
  files.reserve(inputs.size());
  for (std::size_t rank = 0; rank < inputs.size(); ++rank) {
    files.push_back({inputs[rank], outputs[rank]});
  }
  return files;
}

/// MPICH reaches its launcher through an inherited socket, which Python's subprocess closes.
bool lost_launchers_socket() {
  const char* number = std::getenv("PMI_FD");
  struct stat status{};
  return number != nullptr &&
         (fstat(static_cast<int>(std::strtol(number, nullptr, 10)), &status) != 0 ||
          !S_ISSOCK(status.st_mode));
}

bool script_has_started_mpi(const Ancestors& ancestors) {
  // A preloaded profiler may bring MPI's library into every process, and starts it in none.
  return !has_loaded_mpi(getpid()) && std::ranges::any_of(ancestors.scripts, has_loaded_mpi);
}

/// A rank can start MPI only once, whichever of its processes does so, and then waits for all the
/// others. So a run leaves MPI alone if that start is spent, or the ranks are seen not to need it.
bool should_start_mpi(const Options& options) {
  const bool demanded = options.mpi == "on";
  const ferry::Launcher launcher = ferry::detect_launcher();
  if (!launcher.mpi || launcher.size == 1) return demanded;
  if (lost_launchers_socket()) {
    if (!demanded) return false;
    throw Error(
        "--mpi on: a script has closed the launcher's socket, PMI_FD; keep it open, as with "
        "close_fds=False in Python");
  }
  const std::optional<Ancestors> ancestors = find_ancestors();
  if (!ancestors || !launcher.rank) return true;
  if (!demanded && script_has_started_mpi(*ancestors)) return false;
  const std::optional<Rendezvous> notes = Rendezvous::open(
      ancestors->launcher, ferry::process_environment()("PMIX_NAMESPACE").value_or(""));
  if (!notes) return true;
  const bool on_one_node = launcher.size && launcher.local_size == launcher.size;
  if (!demanded && on_one_node && !notes->ranks_need_mpi(resolved(options.output))) return false;
  if (notes->take_mpi_start(*launcher.rank)) return true;
  if (!demanded) return false;
  throw Error(
      "--mpi on: this rank has started MPI before, and can only once; give each run a launch of "
      "its own");
}

/// Nothing stands for all.
std::optional<std::vector<int>> allowed_gpus(const Options& options) {
  if (options.backend == BackendChoice::cpu) return std::vector<int>();
  if (options.gpu) return std::vector{*options.gpu};
  return options.gpus.empty() ? std::nullopt : std::optional(options.gpus);
}

}  // namespace

Launch classify_launch(const std::vector<RankFiles>& files) {
  const auto like_first = [&](const RankFiles& rank) {
    return rank.input == files.front().input && rank.output == files.front().output;
  };
  if (std::ranges::all_of(files, like_first)) return Launch::one_run;
  std::set<std::string> outputs;
  for (const RankFiles& rank : files) {
    if (!outputs.insert(rank.output).second) {
      throw Error(
          "-o: several ranks would write '{}', but the ranks are not one run; give them all "
          "the same -i and -o, or each its own -o",
          rank.output);
    }
  }
  return Launch::independent_runs;
}

ferry::Communicator join_ranks(const Options& options) {
  if (options.mpi == "off" || !should_start_mpi(options)) return ferry::Communicator::self();
  ferry::Communicator world =
      ferry::Communicator::world(ferry::MpiUse::always, allowed_gpus(options));
  if (options.mpi == "on" || world.size() == 1) return world;

  try {
    const Launch launch = classify_launch(gather_files(world, options));
    // Letting go of the world ends MPI now, so that no run waits for another.
    return launch == Launch::one_run ? world : ferry::Communicator::self();
  } catch (const std::runtime_error& error) {
    // A rank that is still gathering hears of the failure from one that is not.
    world.report_failure(error.what());
    world.abort(error_line(error.what()));
  }
}

std::optional<std::string> binding_warning(const Options& options) {
  const ferry::Launcher launcher = ferry::detect_launcher();
  if (launcher.name != "Open MPI") return std::nullopt;
  const int own = processors_allowed_to(0);
  // The launcher itself is confined only by the scheduler, so it has the job's processors.
  const int of_job = processors_allowed_to(find_ancestors().value_or(Ancestors{}).launcher);
  if (options.threads.value_or(INT_MAX) <= own ||
      2 * own * launcher.local_size.value_or(1) > of_job)
    return std::nullopt;
  return formatted(
      "mpirun has bound this rank to {} of the job's {} processors on its node, and leaves others "
      "idle; give mpirun --bind-to none",
      own, of_job);
}

}  // namespace sonotile::core

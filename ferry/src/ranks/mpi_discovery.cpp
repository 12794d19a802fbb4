#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "core/text.hpp"
#include "core/topology.hpp"
#include "ranks/mpi.hpp"

namespace ferry::mpi {
namespace {

bool contains(const std::string& whole, std::string_view part) {
  return whole.find(part) != std::string::npos;
}

/// The first line, with single spaces, up to the details after a comma.
std::string short_version(const std::string& version) {
  std::istringstream line(version.substr(0, version.find_first_of(",\n")));
  std::vector<std::string> words;
  for (std::string word; line >> word;) {
    if (word != "Version:") words.push_back(word);
  }
  return join(words, " ");
}

int parent_of(int process) {
  // The state and the parent follow the program's name, which may hold anything.
  const std::string status = first_line(text("/proc/", process, "/stat"));
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  char state = 0;
  int parent = 0;
  fields >> state >> parent;
  return parent;
}

}  // namespace

std::string launcher_prefix() {
  constexpr std::array<std::string_view, 6> launchers{"orterun", "orted", "prterun",
                                                      "prted",   "prte",  "hydra_pmi_proxy"};
  for (int process = getppid(); process > 1; process = parent_of(process)) {
    std::error_code unreadable;
    const auto program = std::filesystem::read_symlink(text("/proc/", process, "/exe"), unreadable);
    if (std::ranges::find(launchers, program.filename().string()) != launchers.end()) {
      return program.parent_path().parent_path();
    }
  }
  return "";
}

std::vector<std::string> library_candidates(const Launcher& launcher,
                                            const Environment& environment,
                                            const std::string& prefix) {
  if (const auto chosen = environment("FERRY_MPI_LIBRARY")) return {*chosen};
  const std::vector<std::string> open_mpi{"libmpi.so.40"};
  const std::vector<std::string> mpich{"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12",
                                       "libmpi_gnu.so.12"};
  const bool mpich_first = launcher.mpi == MpiFamily::mpich;
  std::vector<std::string> names = mpich_first ? mpich : open_mpi;
  // An MPI's own launcher starts only that family, but srun and Flux may start either.
  if (!launcher.mpi || launcher.starts_either_mpi) {
    const auto& others = mpich_first ? open_mpi : mpich;
    names.insert(names.end(), others.begin(), others.end());
  }
  std::vector<std::string> candidates;
  if (!prefix.empty() && prefix != "/usr") {
    for (const char* folder : {"/lib/", "/lib/release/", "/lib64/"}) {
      candidates.push_back(prefix + folder + names.front());
    }
  }
  candidates.insert(candidates.end(), names.begin(), names.end());
  return candidates;
}

MpiInfo describe(const std::string& version, std::optional<bool> query,
                 const Environment& environment, bool ucx_lacks_cuda) {
  const std::string name = short_version(version);
  const auto by_switch = [&](const std::string& variable) -> MpiInfo {
    const bool on = environment(variable).value_or("0") != "0";
    return {name, on ? Support::yes : Support::no, variable + (on ? " is on" : " is off")};
  };
  if (environment("FERRY_MPI_CUDA")) return by_switch("FERRY_MPI_CUDA");
  if (contains(version, "CRAY MPICH")) return by_switch("MPICH_GPU_SUPPORT_ENABLED");
  if (contains(version, "MVAPICH2")) return by_switch("MV2_USE_CUDA");
  if (contains(version, "Intel(R) MPI")) {
    MpiInfo info = by_switch("I_MPI_OFFLOAD");
    if (info.cuda == Support::yes && environment("I_MPI_OFFLOAD_MODE") != "cuda") {
      info = {name, Support::unknown, "I_MPI_OFFLOAD is on, but I_MPI_OFFLOAD_MODE is not cuda"};
    }
    return info;
  }
  if (!query) return {name, Support::no, name + " has no query for CUDA support"};
  if (!*query) return {name, Support::no, name + " reports no CUDA support"};
  if (name.starts_with("Open MPI v3.") || name.starts_with("Open MPI v4.")) {
    return {name, Support::unknown, name + " was built for CUDA, but cannot tell if its UCX was"};
  }
  if (name.starts_with("Open MPI") && ucx_lacks_cuda) {
    return {name, Support::unknown,
            name + " was built for CUDA, but its UCX has loaded no CUDA module"};
  }
  return {name, Support::yes, name + " reports CUDA support"};
}

}  // namespace ferry::mpi

#include "app/rank_process.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/text.hpp"

namespace sonotile::core {
namespace {

std::string proc_file(pid_t process, std::string_view name) {
  std::ostringstream text;
  text << std::ifstream(formatted("/proc/{}/{}", process, name)).rdbuf();
  return text.str();
}

/// A field of /proc/PID/stat, by its number in proc(5). 0 if the process has gone.
long long stat_field(pid_t process, int number) {
  // Field 2 is the program's name in parentheses, and may hold anything.
  const std::string stat = proc_file(process, "stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < number; ++field) fields >> skipped;
  long long value = 0;
  fields >> value;
  return value;
}

bool is_launcher(pid_t process) {
  constexpr std::array<std::string_view, 7> programs{
      "orterun", "orted", "prterun", "prted", "prte", "hydra_pmi_proxy", "flux-shell"};
  std::error_code unreadable;
  const auto program =
      std::filesystem::read_symlink(formatted("/proc/{}/exe", process), unreadable);
  // Slurm's belongs to root, so only its name can be read.
  return std::ranges::count(programs, program.filename().string()) > 0 ||
         proc_file(process, "comm") == "slurmstepd\n";
}

}  // namespace

std::optional<Ancestors> find_ancestors() {
  constexpr int parent_field = 4;
  std::vector<pid_t> scripts;
  for (pid_t process = getppid(); process > 0;
       process = static_cast<pid_t>(stat_field(process, parent_field))) {
    if (is_launcher(process)) return Ancestors{process, scripts};
    scripts.push_back(process);
  }
  return std::nullopt;
}

std::string unique_name(pid_t process) {
  constexpr int start_time_field = 22;
  return formatted("{}.{}", process, stat_field(process, start_time_field));
}

int count_children(pid_t process) {
  int count = 0;
  std::error_code gone;
  for (const auto& thread :
       std::filesystem::directory_iterator(formatted("/proc/{}/task", process), gone)) {
    std::ifstream children(thread.path() / "children");
    for (pid_t child = 0; children >> child;) ++count;
  }
  return count;
}

bool has_loaded_mpi(pid_t process) {
  const std::string maps = proc_file(process, "maps");
  return std::ranges::any_of(
      std::array{"/libmpi.", "/libmpi_", "/libmpich"},
      [&](const char* name) { return maps.find(name) != std::string::npos; });
}

}  // namespace sonotile::core

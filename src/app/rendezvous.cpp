#include "app/rendezvous.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "app/rank_process.hpp"
#include "base/text.hpp"

namespace sonotile::core {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// By then a launcher has started all the ranks of a node.
constexpr auto launch_time = 3s;
/// After that, the wait is left to MPI, since the others may be in containers that hide the notes.
constexpr auto longest_wait = 30s;

std::string digest(const std::string& text) {
  return formatted("{:x}", std::hash<std::string>()(text));
}

void remove_folders_of_ended_launches(const fs::path& home) {
  std::error_code ignored;
  for (const fs::path& folder : fs::directory_iterator(home, ignored)) {
    const std::string name = folder.filename();
    const auto launcher = static_cast<pid_t>(std::strtol(name.c_str(), nullptr, 10));
    if (!name.starts_with(unique_name(launcher))) fs::remove_all(folder, ignored);
  }
}

bool is_own_folder(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

}  // namespace

std::optional<Rendezvous> Rendezvous::open(pid_t launcher, const std::string& job) {
  const fs::path home = formatted("/dev/shm/sonotile-{}", geteuid());
  mkdir(home.c_str(), S_IRWXU);
  if (!is_own_folder(home)) return std::nullopt;
  const fs::path folder = home / formatted("{}-{}", unique_name(launcher), digest(job));
  if (mkdir(folder.c_str(), S_IRWXU) == 0) remove_folders_of_ended_launches(home);
  if (!is_own_folder(folder)) return std::nullopt;
  return Rendezvous(launcher, folder);
}

// A note is a symbolic link, which appears at once with its text and never replaces another.
bool Rendezvous::post(const std::string& name, const std::string& text) const {
  return symlink(text.c_str(), (folder_ / name).c_str()) == 0 || errno != EEXIST;
}

std::string Rendezvous::read(const std::string& name) const {
  std::error_code absent;
  return fs::read_symlink(folder_ / name, absent);
}

bool Rendezvous::take_mpi_start(int rank) const {
  return post(formatted("rank-{}", rank), "started MPI");
}

bool Rendezvous::ranks_need_mpi(const std::string& output) const {
  if (!post("output", digest(output))) post("mpi", read("output") == digest(output) ? "yes" : "no");
  const auto start = std::chrono::steady_clock::now();
  while (read("mpi").empty()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > launch_time && count_children(launcher_) == 1) post("mpi", "no");
    if (waited > longest_wait && post("mpi", "yes")) break;
    std::this_thread::sleep_for(2ms);
  }
  return read("mpi") != "no";
}

}  // namespace sonotile::core

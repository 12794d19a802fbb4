#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

namespace sonotile::core {

/// Where the ranks of one launch on one node leave notes for each other, and for their own later
/// runs, without MPI. It is a private folder in /dev/shm, which a later launch removes.
class Rendezvous {
 public:
  /// `job` tells apart the launches of one `launcher` process. Empty if there is no such place.
  [[nodiscard]] static std::optional<Rendezvous> open(pid_t launcher, const std::string& job);

  /// True for only the first process of each rank that asks.
  [[nodiscard]] bool take_mpi_start(int rank) const;

  /// Whether the ranks need MPI, which all of them are told alike. They do not if the first two to
  /// ask have different outputs, or if the others end without asking.
  [[nodiscard]] bool ranks_need_mpi(const std::string& output) const;

 private:
  Rendezvous(pid_t launcher, std::filesystem::path folder)
      : launcher_(launcher), folder_(std::move(folder)) {}

  /// Only the first note of a name stays. Returns whether this is it.
  bool post(const std::string& name, const std::string& text) const;
  /// Empty if there is no such note.
  [[nodiscard]] std::string read(const std::string& name) const;

  pid_t launcher_;
  std::filesystem::path folder_;
};

}  // namespace sonotile::core

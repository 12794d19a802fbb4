#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace ferry::tool {

/// A mistake on the command line.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// main.cpp describes each option. A 0 or an empty string stands for one that was not given.

struct DoctorOptions {
  bool json = false;
  bool send = false;
  std::string directory = ".";
  std::string mpirun = "mpirun";
};

struct BenchOptions {
  bool json = false;
  std::vector<std::string> groups;
  std::size_t min_bytes = 0, max_bytes = 0;
  int edge = 256, samples = 7, peer = 0;
  std::string directory = ".";
};

struct Job {
  [[nodiscard]] long ranks() const { return long{nodes} * ranks_per_node; }
  /// False if the script runs the command itself, once.
  [[nodiscard]] bool launched() const { return launcher == "mpi"; }
  [[nodiscard]] std::size_t memory_mib() const { return memory_bytes >> 20; }

  int nodes = 0, gpus_per_node = 0, ranks_per_node = 0, cpus_per_rank = 4;
  std::size_t memory_bytes = 0;  ///< For each node.
  bool partial = false;
  int warning = 0;  ///< Seconds before the time limit.
  std::string scheduler, queue, account;
  std::string name = "ferry", time = "01:00:00", mpi = "openmpi", launcher = "mpi";
  std::vector<std::string> modules, exports, directives, setup;
};

struct RunOptions {
  bool keep_peers = false, no_bind = false, require_gpu = false;
};

void list_devices(bool json);
void run_doctor(const DoctorOptions& options);
void run_bench(const BenchOptions& options);
/// Why a job, queue or account cannot have this name, or nothing if it can. Schedulers differ on
/// quotes in directives, so a name that would need them is refused.
std::string fault_in_job_name(const std::string& name);
void print_job(Job job, const std::vector<std::string>& command);
/// Becomes the command, or returns the status that says why it could not.
int run_placed(const RunOptions& options, std::vector<std::string> command);

}  // namespace ferry::tool

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "arguments.hpp"
#include "core/text.hpp"

namespace ferry::tool {
namespace {

constexpr int longest_slurm_warning = 65535;

struct Job {
  [[nodiscard]] long ranks() const { return long{nodes} * ranks_per_node; }

  int nodes = 0;
  int gpus_per_node = 0;
  int ranks_per_node = 0;
  int cpus_per_rank = 0;
  bool partial = false;
  int warning = 0;  ///< Seconds before the time limit, or 0 for none.
  std::string name;
  std::string time;
  std::string queue;
  std::string account;
  std::string mpi;
};

/// What a scheduler needs said, and how ranks are started under it.
struct Dialect {
  const char* prefix;
  std::vector<std::string> directives;
  std::vector<std::string> preamble;
  std::string launcher;
  bool warns_ranks = false;  ///< Whether the scheduler itself can.
};

bool only(const std::string& word, std::string_view punctuation) {
  return !word.empty() && std::ranges::all_of(word, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           punctuation.find(c) != std::string::npos;
  });
}

std::string quoted(const std::string& word) {
  if (only(word, "_-+=.,/:@%")) return word;
  std::string result = "'";
  for (const char c : word) result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

std::string command_line(std::vector<std::string> words) {
  if (words[0].starts_with('-') || words[0].empty()) {
    throw UsageError(text("the launcher would not take '", words[0], "' for a program"));
  }
  const bool has_colon = std::ranges::count(words, ":") > 0;
  std::ranges::transform(words, words.begin(), quoted);
  // To every launcher a lone colon starts a second program, so it is hidden inside a shell.
  return has_colon ? "sh -c " + quoted("exec " + join(words, " ")) : join(words, " ");
}

/// Schedulers differ on quotes in directives, so a name that would need them is refused.
std::string plain_name(const Arguments& arguments, const std::string& option) {
  const std::optional<std::string> name = arguments.value(option);
  if (name && (!only(*name, "_-+.@:/") || name->starts_with('-'))) {
    throw UsageError(text("--", option, " may hold only letters, digits and _-+.@:/"));
  }
  return name.value_or("");
}

std::string wall_time(const Arguments& arguments) {
  std::string time = arguments.value("time").value_or("01:00:00");
  const std::vector<std::string> parts = split(time, ':');
  const auto sexagesimal = [](const std::string& part) {
    return part.size() == 2 && part[0] < '6';
  };
  if (time.find_first_not_of("0123456789:") != std::string::npos || join(parts, ":") != time ||
      parts.size() != 3 || parts[0].size() > 6 || !sexagesimal(parts[1]) ||
      !sexagesimal(parts[2])) {
    throw UsageError(text("--time needs HOURS:MM:SS, not '", time, "'"));
  }
  return time;
}

long seconds_in(const std::string& time) {
  long seconds = 0;
  for (const std::string& part : split(time, ':')) seconds = 60 * seconds + std::stol(part);
  return seconds;
}

Job read_job(const Arguments& arguments) {
  for (const char* option : {"scheduler", "nodes", "gpus-per-node"}) {
    if (!arguments.has(option)) throw UsageError(text("job needs --", option));
  }
  Job job;
  job.nodes = arguments.number("nodes", 1).value_or(0);
  job.gpus_per_node = arguments.number("gpus-per-node", 0).value_or(0);
  job.ranks_per_node =
      arguments.number("ranks-per-node", 1).value_or(std::max(1, job.gpus_per_node));
  job.cpus_per_rank = arguments.number("cpus-per-rank", 1).value_or(4);
  job.partial = arguments.has("partial");
  job.name = arguments.has("name") ? plain_name(arguments, "name") : "ferry";
  job.time = wall_time(arguments);
  job.warning = arguments.number("signal-before", 1).value_or(0);
  if (job.warning > 0 && job.warning >= seconds_in(job.time)) {
    throw UsageError(text("--signal-before must be less than the time limit of ", job.time));
  }
  job.queue = plain_name(arguments, "queue");
  job.account = plain_name(arguments, "account");
  job.mpi = arguments.value("mpi").value_or("openmpi");
  if (job.mpi != "openmpi" && job.mpi != "mpich" && job.mpi != "intel") {
    throw UsageError(text("--mpi is openmpi, mpich or intel, not '", job.mpi, "'"));
  }
  return job;
}

void add_if(bool wanted, Dialect& dialect, const std::string& directive) {
  if (wanted) dialect.directives.push_back(directive);
}

/// Open MPI would bind a rank to one core; unbound, it can move next to its GPU.
std::string mpirun(const Job& job, const char* host_file) {
  if (job.mpi == "openmpi") {
    return fmt::format(
        "mpirun -np {} --hostfile \"${}\" --map-by ppr:{}:node --bind-to none -x PATH -x "
        "LD_LIBRARY_PATH -x OMP_NUM_THREADS",
        job.ranks(), host_file, job.ranks_per_node);
  }
  return fmt::format("mpiexec -n {} -f \"${}\" -ppn {}", job.ranks(), host_file,
                     job.ranks_per_node);
}

Dialect slurm(const Job& job) {
  Dialect dialect{
      "#SBATCH",
      {"--job-name=" + job.name, "--time=" + job.time, text("--nodes=", job.nodes),
       text("--ntasks-per-node=", job.ranks_per_node), text("--cpus-per-task=", job.cpus_per_rank)},
      {},
      {}};
  add_if(job.gpus_per_node > 0, dialect, text("--gpus-per-node=", job.gpus_per_node));
  add_if(!job.partial, dialect, "--exclusive");
  add_if(!job.queue.empty(), dialect, "--partition=" + job.queue);
  add_if(!job.account.empty(), dialect, "--account=" + job.account);
  // GPUs are asked for by node, so that every task sees all of the job's and CUDA IPC works.
  // --gpu-bind=none would do harm: Slurm 22.05 then shows a task other jobs' GPUs too.
  dialect.launcher = job.mpi == "intel"
                         ? fmt::format("mpiexec -n {} -ppn {}", job.ranks(), job.ranks_per_node)
                         : fmt::format("srun --mpi={} --kill-on-bad-exit --cpus-per-task={}",
                                       job.mpi == "openmpi" ? "pmix" : "pmi2", job.cpus_per_rank);
  // Slurm signals the tasks of a step, which under mpiexec are its proxies and not the ranks.
  dialect.warns_ranks = job.mpi != "intel" && job.warning <= longest_slurm_warning;
  add_if(job.warning > 0 && dialect.warns_ranks, dialect, text("--signal=USR1@", job.warning));
  return dialect;
}

Dialect pbs(const Job& job) {
  const std::string gpus = job.gpus_per_node > 0 ? text(":ngpus=", job.gpus_per_node) : "";
  Dialect dialect{"#PBS",
                  {"-N " + job.name, "-l walltime=" + job.time,
                   fmt::format("-l select={}:ncpus={}:mpiprocs={}:ompthreads={}{}", job.nodes,
                               long{job.ranks_per_node} * job.cpus_per_rank, job.ranks_per_node,
                               job.cpus_per_rank, gpus),
                   text("-l place=scatter:", job.partial ? "shared" : "excl"), "-j oe"},
                  {"cd \"$PBS_O_WORKDIR\""},
                  mpirun(job, "PBS_NODEFILE")};
  add_if(!job.queue.empty(), dialect, "-q " + job.queue);
  add_if(!job.account.empty(), dialect, "-A " + job.account);
  return dialect;
}

Dialect pjm(const Job& job) {
  if (job.partial && (job.nodes > 1 || job.gpus_per_node == 0)) {
    throw UsageError("PJM gives part of a node only as some GPUs of one node");
  }
  Dialect dialect{"#PJM",
                  {"-N " + job.name, "-L elapse=" + job.time,
                   job.partial ? text("-L gpu=", job.gpus_per_node) : text("-L node=", job.nodes),
                   text("--mpi proc=", job.ranks()), "-j"},
                  {},
                  mpirun(job, "PJM_O_NODEINF")};
  add_if(!job.queue.empty(), dialect, "-L rscgrp=" + job.queue);
  add_if(!job.account.empty(), dialect, "-g " + job.account);
  return dialect;
}

Dialect dialect_of(const std::string& scheduler, const Job& job) {
  if (scheduler == "slurm") return slurm(job);
  if (scheduler == "pbs") return pbs(job);
  if (scheduler == "pjm") return pjm(job);
  throw UsageError(text("--scheduler is slurm, pbs or pjm, not '", scheduler, "'"));
}

int print_job(const Arguments& arguments) {
  const Job job = read_job(arguments);
  Dialect dialect = dialect_of(arguments.value("scheduler").value_or(""), job);
  for (const std::string& directive : arguments.all("directive")) {
    if (directive.find_first_of("\r\n") != std::string::npos) {
      throw UsageError("a --directive is one line; give the option once for each");
    }
    dialect.directives.push_back(directive);
  }
  // A login shell, since that is where sites define `module`.
  std::vector<std::string> lines{arguments.has("module") ? "#!/bin/bash -l" : "#!/bin/bash"};
  for (const std::string& line : dialect.directives)
    lines.push_back(text(dialect.prefix, ' ', line));
  lines.insert(lines.end(), {"", "set -e"});
  lines.insert(lines.end(), dialect.preamble.begin(), dialect.preamble.end());
  for (const std::string& name : arguments.all("module"))
    lines.push_back("module load " + quoted(name));
  lines.push_back(text("export OMP_NUM_THREADS=", job.cpus_per_rank));
  for (const std::string& line : arguments.all("setup")) lines.push_back(line);
  if (job.warning > 0 && !dialect.warns_ranks) {
    // Each rank has its own timer, since launchers differ in which signals they pass on.
    lines.push_back(text("until_warning=$((", seconds_in(job.time) - job.warning, " - SECONDS))"));
    dialect.launcher += " timeout --foreground --preserve-status --signal=USR1";
    dialect.launcher += " $((until_warning > 0 ? until_warning : 1))";
  }
  lines.push_back(text(dialect.launcher, ' ', command_line(arguments.command())));
  fmt::print("{}\n", join(lines, "\n"));
  return 0;
}

}  // namespace

Subcommand job_command() {
  return {"job",
          "Print a batch script that runs a command with one rank for each GPU",
          true,
          {{"scheduler", "NAME", "slurm, pbs or pjm"},
           {"nodes", "N", "the number of nodes"},
           {"gpus-per-node", "G", "0 for a job without GPUs"},
           {"ranks-per-node", "R", "default: one for each GPU"},
           {"cpus-per-rank", "C", "default: 4"},
           {"partial", nullptr, "ask for part of a node, not whole ones"},
           {"time", "H:MM:SS", "default: 01:00:00"},
           {"signal-before", "SECONDS", "send every rank SIGUSR1 this long before the time limit"},
           {"name", "NAME", "the job's name"},
           {"queue", "NAME", "the partition, queue or resource group"},
           {"account", "NAME", "the account or group to charge"},
           {"mpi", "NAME", "openmpi (default), mpich or intel"},
           {"module", "NAME", "a module to load; may be repeated"},
           {"directive", "TEXT", "one more line for the scheduler; may be repeated"},
           {"setup", "LINE", "shell code to run before the launch, as it is; may be repeated"}},
          print_job};
}

}  // namespace ferry::tool

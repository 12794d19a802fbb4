#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "core/text.hpp"
#include "subcommands.hpp"

namespace ferry::tool {
namespace {

constexpr int longest_slurm_warning = 65535;

struct Variable {
  std::string name;
  std::string value;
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

std::string command_line(std::vector<std::string> words, bool launched) {
  if (words[0].starts_with('-') || words[0].empty()) {
    throw UsageError(text("'", words[0], "' cannot be the name of a program"));
  }
  // To every launcher a lone colon starts a second program, so it is hidden inside a shell.
  const bool hides_colon = launched && std::ranges::count(words, ":") > 0;
  std::ranges::transform(words, words.begin(), quoted);
  if (hides_colon) return "sh -c " + quoted("exec " + join(words, " "));
  // At the start of a line, the shell would take a bare word with = for an assignment.
  if (!words[0].starts_with('\'') && words[0].find('=') != std::string::npos) {
    words[0] = "'" + words[0] + "'";
  }
  return join(words, " ");
}

/// Whether a line of shell has the word `module`, or Lmod's short form `ml`.
bool calls_module(std::string line) {
  std::ranges::replace_if(
      line, [](char c) { return std::string_view("\t\n;&|()`\"'").find(c) != std::string::npos; },
      ' ');
  return std::ranges::any_of(
      split(line, ' '), [](const std::string& word) { return word == "module" || word == "ml"; });
}

Variable exported_variable(const std::string& word) {
  const std::size_t equals = word.find('=');
  const std::string name = word.substr(0, equals);
  if (equals == std::string::npos || !only(name, "_") ||
      std::isdigit(static_cast<unsigned char>(name[0])) != 0) {
    throw UsageError(text("--export needs NAME=VALUE, where NAME has only letters, digits and _ ",
                          "and starts with no digit, not '", word, "'"));
  }
  return {name, word.substr(equals + 1)};
}

void check_time(const std::string& time) {
  const std::vector<std::string> parts = split(time, ':');
  const auto sexagesimal = [](const std::string& part) {
    return part.size() == 2 && part[0] < '6';
  };
  if (time.find_first_not_of("0123456789:") != std::string::npos || join(parts, ":") != time ||
      parts.size() != 3 || parts[0].size() > 6 || !sexagesimal(parts[1]) ||
      !sexagesimal(parts[2])) {
    throw UsageError(text("--time needs HOURS:MM:SS, not '", time, "'"));
  }
}

long seconds_in(const std::string& time) {
  long seconds = 0;
  for (const std::string& part : split(time, ':')) seconds = 60 * seconds + std::stol(part);
  return seconds;
}

void check_job(const Job& job) {
  if (job.memory_bytes > 0 && job.memory_mib() == 0) {
    throw UsageError("--memory needs a size with its unit, such as 500M or 64G");
  }
  check_time(job.time);
  if (job.warning > 0 && job.warning >= seconds_in(job.time)) {
    throw UsageError(text("--signal-before must be less than the time limit of ", job.time));
  }
}

void add_if(bool wanted, Dialect& dialect, const std::string& directive) {
  if (wanted) dialect.directives.push_back(directive);
}

/// Open MPI passes a variable to other nodes only if its command line names it. The script looks
/// for those of ferry and its libraries as it runs, since a module or a setup line may set them.
std::string open_mpi_variables(const Job& job) {
  std::string options = "-x PATH -x LD_LIBRARY_PATH -x OMP_NUM_THREADS";
  for (const std::string& word : job.exports) options += " -x " + exported_variable(word).name;
  return options + " $(compgen -e | sed -nE 's/^(FERRY|NCCL|CUFILE|UCX)_.*/-x &/p')";
}

std::string mpirun(const Job& job, const char* host_file) {
  if (job.mpi == "openmpi") {
    // Open MPI would bind a rank to one core; unbound, it can move next to its GPU.
    return fmt::format("mpirun -np {} --hostfile \"${}\" --map-by ppr:{}:node --bind-to none {}",
                       job.ranks(), host_file, job.ranks_per_node, open_mpi_variables(job));
  }
  if (job.mpi == "cray") {
    // Cray's PALS reads the nodes from PBS itself, and would give each rank one core.
    return fmt::format("mpiexec -n {} --ppn {} --depth {} --cpu-bind depth", job.ranks(),
                       job.ranks_per_node, job.cpus_per_rank);
  }
  return fmt::format("mpiexec -n {} -f \"${}\" -ppn {}", job.ranks(), host_file,
                     job.ranks_per_node);
}

const char* slurm_mpi_plugin(const std::string& mpi) {
  if (mpi == "openmpi") return "pmix";
  return mpi == "cray" ? "cray_shasta" : "pmi2";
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
  // --exclusive grants a node's cores, but only the site's default memory. 0 asks for all of it.
  add_if(job.memory_mib() == 0 && !job.partial, dialect, "--mem=0");
  add_if(job.memory_mib() > 0, dialect, text("--mem=", job.memory_mib(), "M"));
  add_if(!job.queue.empty(), dialect, "--partition=" + job.queue);
  add_if(!job.account.empty(), dialect, "--account=" + job.account);
  // GPUs are asked for by node, so that every task sees all of the job's and CUDA IPC works.
  // --gpu-bind=none would do harm: Slurm 22.05 then shows a task other jobs' GPUs too.
  dialect.launcher = job.mpi == "intel"
                         ? fmt::format("mpiexec -n {} -ppn {}", job.ranks(), job.ranks_per_node)
                         : fmt::format("srun --mpi={} --kill-on-bad-exit --cpus-per-task={}",
                                       slurm_mpi_plugin(job.mpi), job.cpus_per_rank);
  // Slurm signals the tasks of a step, which under mpiexec are its proxies and not the ranks.
  dialect.warns_ranks =
      job.launched() && job.mpi != "intel" && job.warning <= longest_slurm_warning;
  add_if(job.warning > 0 && dialect.warns_ranks, dialect, text("--signal=USR1@", job.warning));
  return dialect;
}

Dialect pbs(const Job& job) {
  const std::string gpus = job.gpus_per_node > 0 ? text(":ngpus=", job.gpus_per_node) : "";
  const std::string memory = job.memory_mib() > 0 ? text(":mem=", job.memory_mib(), "mb") : "";
  Dialect dialect{"#PBS",
                  {"-N " + job.name, "-l walltime=" + job.time,
                   fmt::format("-l select={}:ncpus={}:mpiprocs={}:ompthreads={}{}{}", job.nodes,
                               long{job.ranks_per_node} * job.cpus_per_rank, job.ranks_per_node,
                               job.cpus_per_rank, gpus, memory),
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
  if (job.memory_mib() > 0) {
    throw UsageError("under PJM the resource group sets the memory; use --directive, not --memory");
  }
  if (job.mpi == "cray") throw UsageError("--mpi cray needs slurm or pbs");
  Dialect dialect{
      "#PJM",
      {"-N " + job.name, "-L elapse=" + job.time,
       job.partial ? text("-L gpu=", job.gpus_per_node) : text("-L node=", job.nodes), "-j"},
      {},
      mpirun(job, "PJM_O_NODEINF")};
  add_if(job.launched() || job.ranks() > 1, dialect, text("--mpi proc=", job.ranks()));
  add_if(!job.queue.empty(), dialect, "-L rscgrp=" + job.queue);
  add_if(!job.account.empty(), dialect, "-g " + job.account);
  return dialect;
}

Dialect dialect_of(const Job& job) {
  if (job.scheduler == "slurm") return slurm(job);
  if (job.scheduler == "pbs") return pbs(job);
  if (job.scheduler == "pjm") return pjm(job);
  throw UsageError(text("--scheduler is slurm, pbs or pjm, not '", job.scheduler, "'"));
}

}  // namespace

std::string fault_in_job_name(const std::string& name) {
  if (only(name, "_-+.@:/") && !name.starts_with('-')) return {};
  return text("'", name, "' must be a word of letters, digits and _-+.@:/ that starts with no -");
}

void print_job(Job job, const std::vector<std::string>& command) {
  check_job(job);
  if (job.ranks_per_node == 0)
    job.ranks_per_node = job.launched() ? std::max(1, job.gpus_per_node) : 1;
  Dialect dialect = dialect_of(job);
  for (const std::string& directive : job.directives) {
    if (directive.find_first_of("\r\n") != std::string::npos) {
      throw UsageError("a --directive is one line; give the option once for each");
    }
    dialect.directives.push_back(directive);
  }
  // A login shell, since that is where sites define `module`.
  const bool uses_modules = !job.modules.empty() || std::ranges::any_of(job.setup, calls_module);
  std::vector<std::string> lines{uses_modules ? "#!/bin/bash -l" : "#!/bin/bash"};
  for (const std::string& line : dialect.directives)
    lines.push_back(text(dialect.prefix, ' ', line));
  lines.insert(lines.end(), {"", "set -e"});
  lines.insert(lines.end(), dialect.preamble.begin(), dialect.preamble.end());
  for (const std::string& name : job.modules) lines.push_back("module load " + quoted(name));
  lines.push_back(text("export OMP_NUM_THREADS=", job.cpus_per_rank));
  for (const std::string& line : job.setup) lines.push_back(line);
  for (const std::string& word : job.exports) {
    const Variable variable = exported_variable(word);
    lines.push_back(text("export ", variable.name, '=', quoted(variable.value)));
  }
  std::vector<std::string> launch;
  if (job.launched()) launch.push_back(dialect.launcher);
  if (job.warning > 0 && !dialect.warns_ranks) {
    // Each rank has its own timer, since launchers differ in which signals they pass on.
    lines.push_back(text("until_warning=$((", seconds_in(job.time) - job.warning, " - SECONDS))"));
    launch.emplace_back("timeout --foreground --preserve-status --signal=USR1");
    launch.emplace_back("$((until_warning > 0 ? until_warning : 1))");
  }
  launch.push_back(command_line(command, job.launched()));
  lines.push_back(join(launch, " "));
  fmt::print("{}\n", join(lines, "\n"));
}

}  // namespace ferry::tool

// CLI11 is slow to compile, so no other file includes it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <climits>
#include <cstdio>

#include "core/text.hpp"
#include "subcommands.hpp"

namespace ferry::tool {
namespace {

constexpr int usage_status = 2;
constexpr int largest_edge = 1024;

using Words = std::vector<std::string>;

/// CLI11 would read 010 as octal.
std::string without_leading_zeros(std::string word) {
  while (word.starts_with('0') && word.find_first_of("0123456789", 1) == 1) word.erase(0, 1);
  return word;
}

CLI::Option* add_number(CLI::App& app, const char* name, int& value, const char* help,
                        int least = 1, int most = INT_MAX) {
  const auto range = CLI::Range(least, most).description("");
  return app.add_option(name, value, help)->transform(without_leading_zeros)->check(range);
}

void add_size(CLI::App& app, const char* name, std::size_t& size, const char* help) {
  const CLI::AsNumberWithUnit units(
      std::map<std::string, long>{{"K", 1L << 10}, {"M", 1L << 20}, {"G", 1L << 30}});
  CLI::Option* option = app.add_option(name, size, help)->type_name("SIZE");
  option->transform(units.description(""))->transform(without_leading_zeros);
  option->check(CLI::Range(1L, LONG_MAX).description(""));
}

/// Bound to a vector, an option would split a value in brackets, such as the shell's `[ -f x ]`.
void add_repeated(CLI::App& app, const char* name, Words& values, const std::string& help) {
  CLI::Option* option = app.add_option(name)->description(help + "; may be repeated");
  option->type_name("TEXT")->take_all()->each([&](const auto& word) { values.push_back(word); });
}

void declare(CLI::App& app, DoctorOptions& doctor) {
  app.add_flag("--json", doctor.json, "print JSON");
  app.add_option("--directory", doctor.directory, "where storage is tried; default: here");
  app.add_option("--mpirun", doctor.mpirun,
                 "launches the trial of CUDA-aware MPI; default: mpirun");
  app.add_flag("--send", doctor.send, "be a rank of that trial, and do nothing else");
}

void declare(CLI::App& app, BenchOptions& bench) {
  app.add_flag("--json", bench.json, "print JSON");
  app.add_option("--only,groups", bench.groups)
      ->description("any of host, pinned, pageable, device, transport, storage and halo")
      ->take_all();
  add_size(app, "--min-bytes", bench.min_bytes, "default: 4K");
  add_size(app, "--max-bytes", bench.max_bytes, "default: 256M");
  add_number(app, "--edge", bench.edge,
             "the points along each edge of the halo's cube; default: 256", 1, largest_edge);
  add_number(app, "--samples", bench.samples, "default: 7");
  add_number(app, "--peer", bench.peer, "the rank that trades with rank 0; default: the last");
  app.add_option("--directory", bench.directory, "where storage is measured; default: here");
}

void declare(CLI::App& app, Job& job) {
  app.add_option("--scheduler", job.scheduler, "slurm, pbs or pjm")->required();
  add_number(app, "--nodes", job.nodes, "the number of nodes")->required();
  add_number(app, "--gpus-per-node", job.gpus_per_node,
             "0 asks for none; with --ranks-per-node, for a PBS without ngpus", 0)
      ->required();
  add_number(app, "--ranks-per-node", job.ranks_per_node,
             "default: one for each GPU, or 1 with --launcher none");
  add_number(app, "--cpus-per-rank", job.cpus_per_rank, "default: 4");
  add_size(app, "--memory", job.memory_bytes,
           "for each node, such as 64G; default on whole Slurm nodes: all");
  app.add_flag("--partial", job.partial, "ask for part of a node, not whole ones");
  app.add_option("--time", job.time, "HOURS:MM:SS; default: 01:00:00");
  add_number(app, "--signal-before", job.warning,
             "send every rank SIGUSR1 this many seconds before the time limit");
  const CLI::Validator plain(fault_in_job_name, "");
  app.add_option("--name", job.name, "the job's name")->check(plain);
  app.add_option("--queue", job.queue, "the partition, queue or resource group")->check(plain);
  app.add_option("--account", job.account)
      ->description("the account to charge; -A on PBS, so for ABCI use --directive '-P GROUP'")
      ->check(plain);
  app.add_option("--mpi", job.mpi, "default: openmpi")
      ->check(CLI::IsMember(Words{"openmpi", "mpich", "intel", "cray"}));
  app.add_option("--launcher", job.launcher,
                 "default: mpi; none runs the command once and directly")
      ->check(CLI::IsMember(Words{"mpi", "none"}));
  add_repeated(app, "--module", job.modules, "a module to load");
  add_repeated(app, "--export", job.exports, "NAME=VALUE for every rank, taken as text");
  add_repeated(app, "--directive", job.directives, "one more line for the scheduler");
  add_repeated(app, "--setup", job.setup, "shell code to run before the launch, as it is");
}

void declare(CLI::App& app, RunOptions& run) {
  app.add_flag("--keep-peers", run.keep_peers,
               "leave the other GPUs visible, after this rank's own");
  app.add_flag("--no-bind", run.no_bind, "leave the CPU mask alone");
  app.add_flag("--require-gpu", run.require_gpu, "fail if there is no GPU");
}

int dispatch(int argc, char** argv) {
  // CLI11 never sees the command, since it would turn a word [a,b] into two.
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  const Words command(dashes + (dashes != argv + argc), argv + argc);

  CLI::App app("Inspects and measures GPU clusters, and starts jobs on them", "ferry");
  app.set_version_flag("--version", "ferry " FERRY_VERSION);
  app.require_subcommand(0, 1)->option_defaults()->take_last();
  const auto add = [&](const char* name, bool takes_command, const char* summary) -> CLI::App& {
    CLI::App* subcommand = app.add_subcommand(name, summary);
    if (takes_command) subcommand->footer("After the options, give -- and then the command.");
    return *subcommand->parse_complete_callback([&command, name, takes_command] {
      if (takes_command != command.empty()) return;
      throw UsageError(takes_command ? text(name, " needs a command after --")
                                     : text(name, " does not take '", command[0], "'"));
    });
  };
  bool json = false;
  DoctorOptions doctor;
  BenchOptions bench;
  Job job;
  RunOptions run;
  add("devices", false, "List the ranks of a launch and the GPU and cores that each gets")
      .add_flag("--json", json, "print JSON, with every visible GPU in full");
  declare(add("doctor", false,
              "Try each path, and say whether it works, is slow or is missing, and why"),
          doctor);
  declare(
      add("bench", false, "Measure the latency and bandwidth of every path, and verify the data"),
      bench);
  declare(add("job", true, "Print a batch script that runs a command with one rank for each GPU"),
          job);
  declare(add("run", true, "Give this rank its GPU and the CPUs near it, then run any program"),
          run);
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (app.get_subcommands().empty()) throw UsageError("a subcommand is needed");
  if (app.got_subcommand("devices")) list_devices(json);
  if (app.got_subcommand("doctor")) run_doctor(doctor);
  if (app.got_subcommand("bench")) run_bench(bench);
  if (app.got_subcommand("job")) print_job(job, command);
  return app.got_subcommand("run") ? run_placed(run, command) : 0;
}

}  // namespace
}  // namespace ferry::tool

int main(int argc, char** argv) {
  try {
    const int status = ferry::tool::dispatch(argc, argv);
    if (std::fflush(stdout) != 0) ferry::fail(ferry::Failure::io, "cannot write the output");
    return status;
  } catch (const ferry::tool::UsageError& error) {
    std::fprintf(stderr, "ferry: %s; see ferry --help\n", error.what());
    return ferry::tool::usage_status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ferry: %s\n", error.what());
    return 1;
  }
}

#include <cstdlib>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "app/check.hpp"
#include "app/destinations.hpp"
#include "app/heat_run.hpp"
#include "app/python_command.hpp"
#include "app/ranks.hpp"
#include "app/settled_run.hpp"
#include "app/stepped_run.hpp"
#include "base/error.hpp"
#include "cli/console.hpp"
#include "cli/flag_spelling.hpp"
#include "cli/help.hpp"
#include "cli/options.hpp"

namespace sonotile::core {
namespace {

/// Inside a handler.
std::string current_failure() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "out of host memory";
  } catch (const std::exception& error) {
    return in_flags(error.what());
  }
}

/// The first reason not to start. An older result is set aside in any case.
std::optional<std::string> clear_the_way(const CommandLine& line) {
  try {
    if (line.error || !may_be_finished(line.options)) set_old_result_aside(line.options);
  } catch (const Error& error) {
    return line.error.value_or(error.what());
  }
  return line.error;
}

template <typename Found>
void show_findings(Found findings, const CommandLine& line, Console& console) {
  findings.warnings.insert(findings.warnings.begin(), line.warnings.begin(), line.warnings.end());
  if (line.options.json) {
    for (std::string& warning : findings.warnings) warning = in_flags(warning);
    console.print(findings_as_json(findings));
    return;
  }
  for (const std::string& text : describe_findings(findings)) console.log(text);
  for (const std::string& warning : findings.warnings) console.warn(warning);
}

void show_check(CommandLine line, Console& console) {
  try {
    if (line.error) throw Error("{}", *line.error);
    const bool heats = is_heat_input(line.options.input);
    if (const auto reason = misplaced_flag(line.options, heats)) throw Error("{}", *reason);
    if (heats) {
      take_exact_slabs(line, "heat");
      show_findings(check_heat(line.options), line, console);
    } else {
      show_findings(check(line.options), line, console);
    }
  } catch (const std::exception&) {
    if (line.options.json) console.print(refusal_as_json(current_failure()));
    throw;
  }
}

void simulate(const CommandLine& line, Console& console) {
  const std::optional<std::string> refusal = clear_the_way(line);
  std::optional<StopSignals> signals;
  const ferry::Communicator ranks = [&] {
    try {
      signals.emplace(!line.options.checkpoint_file.empty());
      return join_ranks(line.options);
    } catch (const std::exception&) {
      // The run will never learn whether a result that was left in place is its own.
      if (!refusal) set_old_result_aside(line.options);
      throw;
    }
  }();
  if (ranks.rank() != 0) console.silence();
  std::unique_ptr<Run> run;
  if (line.options.heat) {
    run = std::make_unique<HeatRun>(line.options, ranks, console, *signals);
  } else if (line.options.steady) {
    run = std::make_unique<SettledRun>(line.options, ranks, console, *signals);
  } else {
    run = std::make_unique<SteppedRun>(line.options, ranks, console, *signals);
  }
  try {
    if (refusal) throw Error("{}", *refusal);
    for (const std::string& warning : line.warnings) console.warn(warning);
    run->execute();
  } catch (const std::exception&) {
    run->abandon();
    if (ranks.size() == 1) throw;
    ranks.report_failure(current_failure());  // Rank 0 adds the prefix when it repeats this.
    ranks.abort(error_line(current_failure()));
  }
}

}  // namespace
}  // namespace sonotile::core

int main(int argc, char** argv) {
  using namespace sonotile::core;
  protect_standard_streams();
  const std::vector<std::string> arguments(argv + (argc > 0 ? 1 : 0), argv + argc);
  const CommandLine line = parse_command_line(arguments, std::getenv);
  Console console(line.options.verbosity);
  try {
    if (line.options.action == Action::show_help) console.print(help_text());
    if (line.options.action == Action::show_version) console.print(version_text());
    if (line.options.action == Action::python_command) become_python(arguments);
    if (line.options.action == Action::check) show_check(line, console);
    if (line.options.action == Action::run) simulate(line, console);
    return EXIT_SUCCESS;
  } catch (const std::exception&) {
    console.error(current_failure());
    return EXIT_FAILURE;
  }
}

#include <fmt/core.h>

#include <algorithm>

#include "arguments.hpp"
#include "core/text.hpp"

namespace ferry::tool {
namespace {

constexpr int usage_status = 2;

void print_overview(const std::vector<Subcommand>& subcommands) {
  fmt::print("usage: ferry SUBCOMMAND [OPTION...]\n\n");
  for (const Subcommand& entry : subcommands) fmt::print("  {:9}{}\n", entry.name, entry.summary);
  fmt::print("\n'ferry SUBCOMMAND --help' lists the options.\n");
}

void print_help(const Subcommand& subcommand) {
  fmt::print("usage: ferry {} [OPTION...]{}\n\n{}\n\n", subcommand.name,
             subcommand.takes_command ? " -- COMMAND..." : "", subcommand.summary);
  for (const Option& option : subcommand.options) {
    fmt::print("  --{:22}{}\n", text(option.name, ' ', option.value != nullptr ? option.value : ""),
               option.help);
  }
}

int dispatch(std::span<char*> words) {
  const std::vector subcommands{devices_command(), doctor_command(), bench_command(), job_command(),
                                run_command()};
  if (words.empty()) throw UsageError("a subcommand is needed");
  const std::string name = words[0];
  if (name == "--help" || name == "-h") {
    print_overview(subcommands);
    return 0;
  }
  if (name == "--version") {
    fmt::print("ferry {}\n", FERRY_VERSION);
    return 0;
  }
  const auto chosen = std::ranges::find_if(
      subcommands, [&](const Subcommand& entry) { return entry.name == name; });
  if (chosen == subcommands.end()) throw UsageError(text("there is no subcommand '", name, "'"));
  const Arguments arguments(words, chosen->options, chosen->implied_option);
  if (arguments.has("help")) {
    print_help(*chosen);
    return 0;
  }
  if (chosen->takes_command == arguments.command().empty()) {
    throw UsageError(chosen->takes_command
                         ? text(name, " needs a command after --")
                         : text(name, " does not take '", arguments.command()[0], "'"));
  }
  return chosen->run(arguments);
}

}  // namespace
}  // namespace ferry::tool

int main(int argc, char** argv) {
  try {
    const int status = ferry::tool::dispatch({argv + 1, argv + argc});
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

#include "cli/help.hpp"

#include <array>

#include "base/text.hpp"
#include "cli/option_table.hpp"

namespace sonotile::core {
namespace {

constexpr std::size_t flag_width = 26;

/// By OptionGroup.
constexpr std::array headings{"Files",
                              "Results (--p_raw if none is given)",
                              "Steady-state results (over the last four periods, or from -s on)",
                              "The steady-state solver (one tone in a linear medium)",
                              "Steps",
                              "Physics",
                              "Heat (the first three if no result is given)",
                              "Checkpoints (repeat the command until the file is gone)",
                              "Hardware",
                              "Several GPUs or ranks",
                              "Messages"};

constexpr std::string_view introduction = R"(Usage: sonotile -i INPUT.h5 -o OUTPUT.h5 [options]
       sonotile heat -i INPUT.h5 -o OUTPUT.h5 [options]
       sonotile plan PLAN.toml [-o DIR] [--check]
       sonotile check INPUT.h5 [options] [--json]
       sonotile plot FILE [-o PICTURE.png]
       sonotile scaling --counts 1,2,4 'COMMAND'

Runs a k-Wave acoustic simulation, with the files and flags of kspaceFirstOrder.
heat computes temperature and thermal dose, as k-Wave's kWaveDiffusion does.
plan turns a scan of a head into maps and a safety report; see plan --help.
check validates a run and shows what it needs; plot draws an input or an output.
scaling checks and times splits over your GPUs and nodes; see scaling --help.
)";

constexpr std::string_view closing = R"(
The variable shown under a flag sets it too, and the flag wins. 1 sets a switch.
The exit status is 0 if the run is complete or saved, and 1 after an error.

Examples:
  sonotile -i in.h5 -o out.h5                       pressure at the sensors
  sonotile -i in.h5 -o out.h5 --p_max_all -s 500    peak map from step 500 on
  sonotile -i in.h5 -o out.h5 --p_amp_all --frequency 500e3
                                                    amplitude of the settled wave
  sonotile -i in.h5 -o out.h5 --steady --p_amp_all  that amplitude, far sooner
  sonotile check in.h5 --p_max_all                  memory, stability and resolution
  sonotile -i in.h5 -o out.h5 -g 1 --benchmark 100  time 100 steps on GPU 1
  SONOTILE_BACKEND=cpu python3 simulate.py          keep a wrapper on the CPU
)";

std::string help_line(std::string_view flags, std::string_view help) {
  if (flags.size() < flag_width) return formatted("  {:{}}{}\n", flags, flag_width, help);
  return formatted("  {}\n  {:{}}{}\n", flags, "", flag_width, help);
}

std::string help_line(const OptionSpec& spec) {
  std::string flags = spec.flag();
  if (spec.letter != 0 && spec.name != nullptr) flags = formatted("-{}, {}", spec.letter, flags);
  if (!spec.value.empty()) flags += formatted(" {}", spec.value);
  return help_line(flags, spec.help);
}

}  // namespace

std::string help_text() {
  std::string text(introduction);
  for (std::size_t number = 0; number < headings.size(); ++number) {
    const auto group = static_cast<OptionGroup>(number);
    text += formatted("\n{}:\n", headings.at(number));
    for (const OptionSpec& spec : kwave_options()) {
      if (spec.group == group) text += help_line(spec);
    }
    for (const OptionSpec& spec : heat_options()) {
      if (spec.group == group) text += help_line(spec);
    }
    for (const OptionSpec& spec : own_options()) {
      if (spec.group == group) text += help_line(spec) + help_line("", spec.variable());
    }
  }
  return text.append(closing);
}

std::string version_text() {
  // Some callers search the executable for the second name to learn which flags it takes.
  return formatted(
      "sonotile v{}\n{}\n", SONOTILE_VERSION,
      "Takes the files and flags of kspaceFirstOrder-OMP v1.3 and kspaceFirstOrder-CUDA v1.3");
}

}  // namespace sonotile::core

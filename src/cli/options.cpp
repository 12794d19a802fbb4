#include "cli/options.hpp"

#include <fmt/ranges.h>
#include <getopt.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "cli/option_table.hpp"

namespace sonotile::core {
namespace {

/// One of our tables in the two forms that getopt_long takes.
class GetoptTable {
 public:
  explicit GetoptTable(std::span<const OptionSpec> specs) : specs_(specs) {
    for (const OptionSpec& spec : specs) {
      const bool takes_value = !spec.value.empty();
      if (spec.letter != 0) letters_ += formatted("{}{}", spec.letter, takes_value ? ":" : "");
      if (spec.name == nullptr) continue;
      names_.push_back(
          {spec.name, takes_value ? required_argument : no_argument, nullptr, code_of(spec)});
    }
    names_.push_back({});
  }

  int next(std::vector<char*>& argv) const {
    return getopt_long(static_cast<int>(argv.size()) - 1, argv.data(), letters_.c_str(),
                       names_.data(), nullptr);
  }

  [[nodiscard]] const OptionSpec* find(int code) const {
    const auto found =
        std::ranges::find_if(specs_, [&](const OptionSpec& spec) { return code_of(spec) == code; });
    return found == specs_.end() ? nullptr : &*found;
  }

 private:
  [[nodiscard]] int code_of(const OptionSpec& spec) const {
    return spec.letter != 0 ? spec.letter : UCHAR_MAX + 1 + static_cast<int>(&spec - specs_.data());
  }

  std::span<const OptionSpec> specs_;
  /// '-' returns stray arguments in place, as code 1; ':' tells a missing value from a bad flag.
  std::string letters_ = "-:";
  std::vector<option> names_;
};

std::string_view without_value(std::string_view argument) {
  return argument.substr(0, argument.find('='));
}

bool names_one_of(std::span<const OptionSpec> specs, std::string_view argument) {
  return std::ranges::any_of(
      specs, [&](const OptionSpec& spec) { return spec.flag() == without_value(argument); });
}

std::vector<std::string> completions(std::span<const OptionSpec> specs, std::string_view start) {
  std::vector<std::string> flags;
  for (const OptionSpec& spec : specs) {
    if (spec.flag().starts_with(start)) flags.push_back(spec.flag());
  }
  return flags;
}

std::string explain_unknown(std::string_view argument, int letter) {
  if (!argument.starts_with("--")) {
    const std::string flag{'-', static_cast<char>(letter)};
    if (flag == argument) return formatted("unknown flag '{}'; see --help", flag);
    return formatted("unknown flag '{}' in '{}'; see --help", flag, argument);
  }
  const std::string_view flag = without_value(argument);
  if (const auto flags = completions(kwave_options(), flag); !flags.empty()) {
    return formatted("'{}' is ambiguous; it could be {}", flag, fmt::join(flags, ", "));
  }
  for (const auto specs : {own_options(), heat_options()}) {
    if (const auto flags = completions(specs, flag); !flags.empty())
      return formatted("unknown flag '{}'; write {} in full", flag, fmt::join(flags, " or "));
  }
  return formatted("unknown flag '{}'; see --help", flag);
}

/// Some wrappers leave out the space between the value of -s and the next flag, as in "-s 5-t 12".
std::vector<std::string> with_flags_parted(std::span<const std::string> arguments) {
  std::vector<std::string> words;
  for (const std::string& word : arguments) {
    const std::size_t end = word.find_first_not_of("0123456789.");
    const bool joined =
        !words.empty() && words.back() == "-s" && end > 0 && end < word.size() && word[end] == '-';
    words.push_back(joined ? word.substr(0, end) : word);
    if (joined) words.push_back(word.substr(end));
  }
  return words;
}

std::string explain_stray(std::string_view argument, bool first) {
  // U+2010 to U+2015 and U+2212, which word processors put in the place of hyphens.
  if (argument.starts_with("\xe2\x80") || argument.starts_with("\u2212")) {
    return formatted("'{}' is not a flag; type it again with a plain hyphen", argument);
  }
  if (first) {
    return formatted(
        "'{}' is no command and no flag; give -i FILE, heat, plan, check, plot or scaling",
        argument);
  }
  return formatted("'{}' belongs to no flag; drop it, or quote a path that has spaces", argument);
}

/// To getopt, "-o=out.h5" and "-out" name the files "=out.h5" and "ut".
bool hides_a_path(std::string_view argument) {
  const std::string_view flag = without_value(argument);
  return argument.size() > 2 && (std::string_view("-input").starts_with(flag) ||
                                 std::string_view("-output").starts_with(flag));
}

class Parser {
 public:
  CommandLine run(std::span<const std::string> arguments, const Environment& environment,
                  const std::vector<std::string>& names) && {
    Options& options = line_.options;
    const std::string_view command = arguments.empty() ? "" : std::string_view(arguments.front());
    if (command == "plot" || command == "plan" || command == "scaling") {
      options.action = Action::python_command;
      return line_;
    }
    if (command == "check") options.action = Action::check;
    options.heat = command == "heat";
    read_arguments(with_flags_parted(arguments.subspan(checking() || options.heat ? 1 : 0)));
    if (options.action != Action::run && !checking()) return {options, {}, std::nullopt};
    // A wrapper that is given results through variables still expects its own.
    if (!options.pressure.any() && !options.velocity.any()) options.pressure.add(Measure::raw);
    read_environment(environment);
    for (const std::string& name : names) {
      const char* text = environment(name.c_str());
      if (text == nullptr || *text == '\0') continue;
      if (auto error = misspelling_in(name)) refuse(std::move(*error));
    }
    settle();
    return std::move(line_);
  }

 private:
  [[nodiscard]] bool checking() const { return line_.options.action == Action::check; }

  void refuse(std::string reason) {
    if (!line_.error) line_.error = std::move(reason);
  }

  bool apply(const OptionSpec& spec, std::string origin, std::string text) {
    try {
      spec.apply(line_.options, OptionValue(std::move(origin), std::move(text), line_.warnings));
      return true;
    } catch (const Error& error) {
      refuse(error.what());
      return false;
    }
  }

  void note_kind(const OptionSpec& spec) {
    Options& options = line_.options;
    if (spec.group == OptionGroup::heating && options.heat_flag.empty())
      options.heat_flag = spec.flag();
    if (spec.is_for_waves_only() && options.wave_flag.empty()) options.wave_flag = spec.flag();
  }

  void take_stray(std::string_view argument) {
    // Older releases of k-wave-python pass empty arguments in every run.
    if (argument.find_first_not_of(' ') == std::string_view::npos) return;
    if (checking() && line_.options.input.empty()) {
      line_.options.input = argument;
      return;
    }
    refuse(explain_stray(argument, given_.empty() && !checking() && !line_.options.heat));
  }

  /// Acts on one answer of getopt_long. Returns false if `argument` is at fault.
  bool take(const GetoptTable& table, int code, std::string_view argument) {
    if (code == 1) {
      take_stray(argument);
      return true;
    }
    if (const OptionSpec* spec = table.find(code)) {
      given_.insert(spec->flag());
      note_kind(*spec);
      if (hides_a_path(argument)) {
        refuse(
            formatted("'{}' is not a flag; write {} FILE, with a space", argument, spec->flag()));
        return false;
      }
      return apply(*spec, spec->flag(), optarg != nullptr ? optarg : "");
    }
    if (checking() && argument == "--json") {
      line_.options.json = true;
      return true;
    }
    const OptionSpec* spec = table.find(optopt);
    if (spec == nullptr) {
      refuse(explain_unknown(argument, optopt));
    } else if (code == ':') {
      refuse(formatted("{} needs a value, {}", spec->flag(), spec->value));
    } else {
      refuse(formatted("{} takes no value, and is given as '{}'", spec->flag(), argument));
    }
    return false;
  }

  /// Reads on past a fault, to find -o.
  void read_arguments(std::span<const std::string> arguments) {
    std::vector<std::string> words{"sonotile"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    const GetoptTable kwave(kwave_options());
    const GetoptTable own(own_options());
    const GetoptTable of_heat(heat_options());
    const auto position = [] { return static_cast<std::size_t>(std::max(optind, 1)); };
    std::size_t faulty = 0;
    for (optind = 0; position() < words.size();) {
      const std::size_t at = position();
      const GetoptTable& table = names_one_of(own_options(), words[at])    ? own
                                 : names_one_of(heat_options(), words[at]) ? of_heat
                                                                           : kwave;
      const int code = table.next(argv);
      if (code == -1) break;
      // The rest of a mistyped "-foo" must not be read as "-o o".
      if (at == faulty || take(table, code, words[at])) continue;
      faulty = at;
      // In "-s -o out.h5", the flag without a value has swallowed the next one.
      if (position() == at + 2 && (words[at + 1] == "-o" || words[at + 1] == "-i")) --optind;
    }
    for (std::size_t rest = position(); rest < words.size(); ++rest) take_stray(words[rest]);
  }

  void read_environment(const Environment& environment) {
    for (const OptionSpec& spec : own_options()) {
      // A pipeline may set variables for its waves, and heat in the same environment.
      if (line_.options.heat && spec.is_for_waves_only()) continue;
      const char* text = environment(spec.variable().c_str());
      if (text != nullptr && *text != '\0' && !given_.contains(spec.flag())) {
        apply(spec, spec.variable(), text);
      }
    }
    if (const char* text = environment("OMP_NUM_THREADS");
        text != nullptr && !line_.options.threads) {
      const long threads = std::strtol(text, nullptr, 10);
      if (threads > 0 && threads <= INT_MAX) line_.options.threads = static_cast<int>(threads);
    }
  }

  /// The rules that concern more than one option.
  void settle() {
    Options& options = line_.options;
    if (auto reason = misplaced_flag(options, options.heat); reason && !checking())
      refuse(std::move(*reason));
    if (!options.heat_outputs.any())
      options.heat_outputs = {.final = true, .peak = true, .dose = true};
    if (options.input.empty())
      refuse(formatted("no input file: give {}FILE, or see --help", checking() ? "check " : "-i "));
    if (options.output.empty() && !checking())
      refuse("no output file: give -o FILE, or see --help");
    if (!options.frequency && !options.steady &&
        options.pressure.any_of({Measure::amplitude, Measure::amplitude_all})) {
      refuse("--p_amp and --p_amp_all need --frequency (or SONOTILE_FREQUENCY)");
    }
    settle_devices();
    if (options.checkpoint_file.empty()) settle_without_checkpoints();
    if (options.overlap && !options.local_decomposition) {
      if (given_.contains("--overlap") || !given_.contains("--decomposition")) {
        refuse("--overlap (or SONOTILE_OVERLAP) needs --decomposition local");
      }
      options.overlap.reset();
    }
    if (options.blocks && !options.local_decomposition) {
      if (given_.contains("--blocks") || !given_.contains("--decomposition")) {
        refuse("--blocks (or SONOTILE_BLOCKS) needs --decomposition local");
      }
      options.blocks.reset();
    }
    for (const char* flag : {"--nodes", "--rates"}) {
      if (given_.contains(flag) && !checking())
        refuse(formatted("{} is for 'sonotile check'; a run finds that out itself", flag));
    }
    if (given_.contains("--nodes") && options.all_gpus)
      refuse("check cannot count the GPUs of other nodes; list them, as in --gpus 0,1,2,3");
    settle_steady();
    if (options.heat) take_exact_slabs(line_, "heat");
  }

  /// A pipeline's other flags stay as they are when a variable turns the solver on.
  void settle_steady() {
    Options& options = line_.options;
    if (!options.steady) {
      for (const char* flag : {"--tolerance", "--max_periods"}) {
        if (given_.contains(flag)) refuse(formatted("{} needs --steady", flag));
      }
      return;
    }
    if (!std::exchange(options.checkpoint_file, "").empty()) {
      line_.warnings.emplace_back("--steady keeps no checkpoint, and runs to its end");
    }
    take_exact_slabs(line_, "--steady");
  }

  void settle_without_checkpoints() {
    for (const char* flag :
         {"--checkpoint_interval", "--checkpoint_timesteps", "--checkpoint_every"}) {
      if (given_.contains(flag))
        refuse(formatted("{} is given, so --checkpoint_file is needed", flag));
    }
    if (std::exchange(line_.options.checkpoint_every, std::nullopt)) {
      line_.warnings.emplace_back(
          "SONOTILE_CHECKPOINT_EVERY has no effect without --checkpoint_file");
    }
  }

  /// Flags that disagree are an error; a flag beats a variable.
  void settle_devices() {
    Options& options = line_.options;
    const bool listed = given_.contains("--gpus");
    const bool cpu = options.backend == BackendChoice::cpu;
    const bool cpu_by_flag = cpu && given_.contains("--backend");
    if (options.gpu && listed) refuse("-g and --gpus both choose the GPUs; drop one of them");
    if (cpu_by_flag && (options.gpu || listed)) {
      refuse(formatted("{} asks for a GPU and --backend cpu for none; drop one of them",
                       listed ? "--gpus" : "-g"));
    }
    if (options.gpu && (options.all_gpus || !options.gpus.empty()) &&
        options.gpus != std::vector{*options.gpu}) {
      line_.warnings.push_back(formatted(
          "SONOTILE_GPUS has no effect, since -g {} chooses that one GPU; a wrapper leaves -g out "
          "if it is given no device number",
          *options.gpu));
    }
    if (options.gpu || (cpu && !listed)) {
      options.all_gpus = false;
      options.gpus.clear();
    }
    if (options.gpu || options.all_gpus || !options.gpus.empty()) {
      options.backend = BackendChoice::gpu;
    }
  }

  CommandLine line_;
  std::set<std::string> given_;
};

}  // namespace

void take_exact_slabs(CommandLine& line, std::string_view solver) {
  if (std::exchange(line.options.local_decomposition, false)) {
    line.warnings.push_back(
        formatted("{} takes exact slabs, and not the local decomposition", solver));
  }
  line.options.overlap.reset();
  line.options.blocks.reset();
}

std::optional<std::string> misplaced_flag(const Options& options, bool heats) {
  if (heats && !options.wave_flag.empty())
    return formatted("{} is a flag for waves, and this is a heat run; drop it", options.wave_flag);
  if (!heats && !options.heat_flag.empty())
    return formatted("{} is a flag of 'sonotile heat', and this run is of a wave",
                     options.heat_flag);
  return std::nullopt;
}

CommandLine parse_command_line(std::span<const std::string> arguments,
                               const Environment& environment,
                               const std::vector<std::string>& names) {
  return Parser().run(arguments, environment, names);
}

}  // namespace sonotile::core

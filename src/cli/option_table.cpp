#include "cli/option_table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <climits>
#include <cmath>
#include <optional>
#include <ranges>

#include "base/error.hpp"

namespace sonotile::core {
namespace {

using enum OptionGroup;
using Value = const OptionValue&;

constexpr Index max_steps = Index{1} << 40;
constexpr int max_harmonics = 32;
constexpr std::string_view backends = "auto|gpu|cpu";
constexpr std::string_view instruction_sets = "auto|generic|avx2|avx512";
constexpr std::string_view cluster_modes = "auto|on|off";
constexpr std::string_view early_modes = "auto|on|off";
constexpr std::string_view transports = "auto|p2p|ipc|mpi|nccl|staged";
constexpr std::string_view storage_paths = "auto|gds|cufile|staged";
constexpr std::string_view mpi_modes = "auto|on|off";
constexpr std::string_view alpha_modes = "full|no_dispersion|no_absorption";
constexpr std::string_view decompositions = "exact|local";
constexpr std::string_view context_modes = "shared|separate";

/// The finite number that is all of the text, apart from blanks and a plus sign.
std::optional<double> decimal_in(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t+")));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

/// True for "1.500". A script that prints a computed number leaves no zero at its end.
bool may_group_thousands(std::string_view text) {
  const std::size_t point = text.find_first_not_of("0123456789");
  return point <= 3 && text.size() == point + 4 && text[point] == '.' && text.front() > '0' &&
         text.back() == '0' && text.find_first_of("eE") == std::string_view::npos;
}

template <Measure... Kept>
void record_p(Options& options, Value value) {
  if (value.on()) (options.pressure.add(Kept), ...);
}

template <Measure Kept>
void record_u(Options& options, Value value) {
  if (value.on()) options.velocity.add(Kept);
}

void set_kernel_cache(Options& options, Value value) {
  options.cache_kernels = value.path() != "off";
  options.kernel_cache = options.cache_kernels ? value.path() : "";
}

void set_tolerance(Options& options, Value value) {
  const double share = decimal_in(value.text()).value_or(0);
  if (!(share > 0 && share < 1))
    throw Error("{} is '{}'; it must lie between 0 and 1, such as 1e-3", value.origin(),
                value.text());
  options.tolerance = share;
}

void set_gpus(Options& options, Value value) {
  options.all_gpus = value.text() == "all";
  options.gpus = options.all_gpus ? std::vector<int>() : value.devices();
}

// clang-format off
constexpr auto own_table = std::to_array<OptionSpec>({
  {files, 0, "xdmf", "", "also write OUTPUT.xdmf, which ParaView opens",
   [](Options& o, Value v) { o.xdmf = v.on(); }},

  {steady_state, 0, "frequency", "HZ", "the frequency of a steady wave",
   [](Options& o, Value v) { o.frequency = v.positive_number(); }},
  {steady_state, 0, "harmonics", "H", "how many multiples of it to fit (default 1)",
   [](Options& o, Value v) { o.harmonics = v.integer(1, max_harmonics); }},
  {steady_state, 0, "p_amp", "", "amplitude and phase at the sensors",
   record_p<Measure::amplitude, Measure::phase>},
  {steady_state, 0, "p_amp_all", "", "amplitude and phase on the whole grid",
   record_p<Measure::amplitude_all, Measure::phase_all>},
  {steady_state, 0, "I_avg", "", "mean intensity at the sensors", record_u<Measure::intensity>},
  {steady_state, 0, "Q_term", "", "heat deposited at the sensors", record_p<Measure::heating>},

  {steady_solver, 0, "steady", "", "find the settled wave without stepping in time",
   [](Options& o, Value v) { o.steady = v.on(); }},
  {steady_solver, 0, "tolerance", "SHARE", "its largest error, over its peak (default 1e-3)", set_tolerance},
  {steady_solver, 0, "max_periods", "N", "stop after so many, with a warning if unsettled",
   [](Options& o, Value v) { o.max_periods = v.integer(1, 1 << 30); }},

  {physics, 0, "alpha_mode", alpha_modes, "leave out one of absorption's two terms",
   [](Options& o, Value v) { o.alpha_mode = v.choice<AlphaMode>(alpha_modes); }},

  {checkpoints, 0, "checkpoint_every", "SECONDS", "save this often, and carry on",
   [](Options& o, Value v) { o.checkpoint_every = v.duration(0, INT_MAX); }},

  {hardware, 0, "backend", backends, "where to run; auto takes a GPU if one is usable",
   [](Options& o, Value v) { o.backend = v.choice<BackendChoice>(backends); }},
  {hardware, 0, "cpu_isa", instruction_sets, "the CPU solver's instruction set",
   [](Options& o, Value v) { o.cpu_isa = v.choice<CpuIsaChoice>(instruction_sets); }},
  {hardware, 0, "clusters", cluster_modes, "whether planes stay in a GPU's shared memory",
   [](Options& o, Value v) { o.clusters = v.one_of(cluster_modes); }},
  {hardware, 0, "kernel_cache", "DIR|off", "where compiled GPU kernels are kept", set_kernel_cache},

  {splitting, 0, "gpus", "all|LIST", "run on these GPUs, as in 0,2; implies --backend gpu", set_gpus},
  {splitting, 0, "slabs", "N", "slabs in each process (default one for each GPU)",
   [](Options& o, Value v) { o.slabs = v.integer(1, INT_MAX); }},
  {splitting, 0, "max_gpu_memory", "SIZE", "the most to use of each GPU, as in 20G",
   [](Options& o, Value v) { o.max_gpu_memory = v.bytes(); }},
  {splitting, 0, "decomposition", decompositions, "local is faster, and an approximation",
   [](Options& o, Value v) { o.local_decomposition = v.one_of(decompositions) == "local"; }},
  {splitting, 0, "overlap", "N", "planes that local slabs take from each neighbour",
   [](Options& o, Value v) { o.overlap = v.integer(1, INT_MAX); }},
  {splitting, 0, "blocks", "YxZ", "the parts of a local split along y and z, as in 2x4",
   [](Options& o, Value v) { o.blocks = v.shape(); }},
  {splitting, 0, "send_early", early_modes, "whether planes travel while others are computed",
   [](Options& o, Value v) { o.send_early = v.one_of(early_modes); }},
  {splitting, 0, "transport", transports, "how slabs exchange data",
   [](Options& o, Value v) { o.transport = v.one_of(transports); }},
  {splitting, 0, "storage", storage_paths, "how fields move between disk and GPU",
   [](Options& o, Value v) { o.storage = v.one_of(storage_paths); }},
  {splitting, 0, "mpi", mpi_modes, "whether launched processes form one run",
   [](Options& o, Value v) { o.mpi = v.one_of(mpi_modes); }},
  {splitting, 0, "nodes", "N", "for check: nodes, each with the GPUs of --gpus",
   [](Options& o, Value v) { o.nodes = v.integer(1, 1 << 16); }},
  {splitting, 0, "rates", "MEMORY,NEAR,FAR", "for check: GB/s in a GPU, in a node and between nodes",
   [](Options& o, Value v) { o.rates = v.rates(); }},
  {splitting, 0, "contexts", context_modes, "separate makes one GPU act as several, for tests",
   [](Options& o, Value v) { o.separate_contexts = v.one_of(context_modes) == "separate"; }},
});

constexpr auto heat_table = std::to_array<OptionSpec>({
  {heating, 0, "T_final", "", "last temperature on the whole grid",
   [](Options& o, Value) { o.heat_outputs.final = true; }},
  {heating, 0, "T_max", "", "maximum temperature on the whole grid",
   [](Options& o, Value) { o.heat_outputs.peak = true; }},
  {heating, 0, "cem43", "", "thermal dose, in minutes at 43 C",
   [](Options& o, Value) { o.heat_outputs.dose = true; }},
  {heating, 0, "lesion", "", "where the dose is 240 minutes or more, and that volume",
   [](Options& o, Value) { o.heat_outputs.lesion = true; }},
  {heating, 0, "T_raw", "", "temperature at the sensors, at every step",
   [](Options& o, Value) { o.heat_outputs.series = true; }},
  {heating, 0, "jumps", "", "jump over long trains of pulses, to within 0.1%",
   [](Options& o, Value) { o.jumps = true; }},
});

constexpr auto kwave_table = std::to_array<OptionSpec>({
  {files, 'i', nullptr, "FILE", "the k-Wave input file",
   [](Options& o, Value v) { o.input = v.path(); }},
  {files, 'o', nullptr, "FILE", "the output file; an older one is set aside meanwhile",
   [](Options& o, Value v) { o.output = v.path(); }},
  {files, 'c', nullptr, "0..9", "deflate level of the results (default 0)",
   [](Options& o, Value v) { o.deflate_level = v.integer(0, 9); }},
  {files, 0, "copy_sensor_mask", "", "copy the sensor mask to the output",
   [](Options& o, Value) { o.copy_sensor_mask = true; }},

  {outputs, 'p', "p_raw", "", "pressure at the sensors, at every step", record_p<Measure::raw>},
  {outputs, 0, "p_rms", "", "its root mean square", record_p<Measure::rms>},
  {outputs, 0, "p_max", "", "its maximum", record_p<Measure::max>},
  {outputs, 0, "p_min", "", "its minimum", record_p<Measure::min>},
  {outputs, 0, "p_max_all", "", "maximum pressure on the whole grid", record_p<Measure::max_all>},
  {outputs, 0, "p_min_all", "", "minimum pressure on the whole grid", record_p<Measure::min_all>},
  {outputs, 0, "p_final", "", "last pressure on the whole grid", record_p<Measure::final>},
  {outputs, 'u', "u_raw", "", "velocity at the sensors, at every step", record_u<Measure::raw>},
  {outputs, 0, "u_rms", "", "its root mean square", record_u<Measure::rms>},
  {outputs, 0, "u_max", "", "its maximum", record_u<Measure::max>},
  {outputs, 0, "u_min", "", "its minimum", record_u<Measure::min>},
  {outputs, 0, "u_max_all", "", "maximum velocity on the whole grid", record_u<Measure::max_all>},
  {outputs, 0, "u_min_all", "", "minimum velocity on the whole grid", record_u<Measure::min_all>},
  {outputs, 0, "u_final", "", "last velocity on the whole grid", record_u<Measure::final>},
  {outputs, 0, "u_non_staggered_raw", "", "as --u_raw, moved onto the pressure's grid points",
   record_u<Measure::non_staggered_raw>},

  {sampling, 's', nullptr, "STEP", "first step that is sampled, from 1 (default 1)",
   [](Options& o, Value v) { o.first_sampled_step = v.duration<Index>(1, max_steps); }},
  {sampling, 0, "benchmark", "STEPS", "run this many steps in place of the file's Nt",
   [](Options& o, Value v) { o.benchmark_steps = v.duration<Index>(1, max_steps); }},

  {hardware, 'g', nullptr, "DEVICE", "run on this GPU, from 0; implies --backend gpu",
   [](Options& o, Value v) { o.gpu = v.integer(0, INT_MAX); }},
  {hardware, 't', nullptr, "THREADS", "CPU threads (default OMP_NUM_THREADS, or all)",
   [](Options& o, Value v) { o.threads = v.integer(1, INT_MAX); }},

  {messages, 'r', nullptr, "PERCENT", "interval between progress lines (default 5)",
   [](Options& o, Value v) { o.progress_percent = v.integer(1, 100); }},
  {messages, 0, "verbose", "0..2", "amount of logging (default 0)",
   [](Options& o, Value v) { o.verbosity = v.integer(0, 2); }},
  {messages, 'h', "help", "", "print this text",
   [](Options& o, Value) { o.action = Action::show_help; }},
  {messages, 0, "version", "", "print the version",
   [](Options& o, Value) { o.action = Action::show_version; }},

  {checkpoints, 0, "checkpoint_file", "FILE", "resume from it; SIGTERM, SIGUSR1 and SIGINT save to it",
   [](Options& o, Value v) { o.checkpoint_file = v.path(); }},
  {checkpoints, 0, "checkpoint_interval", "SECONDS", "save and stop after this long",
   [](Options& o, Value v) { o.checkpoint_interval = v.duration(1, INT_MAX); }},
  {checkpoints, 0, "checkpoint_timesteps", "STEPS", "save and stop after this many steps",
   [](Options& o, Value v) { o.checkpoint_timesteps = v.duration<Index>(1, max_steps); }},
});
// clang-format on

}  // namespace

Index OptionValue::whole_number(Index lowest, Index highest, bool drops_fraction) const {
  const double number = decimal_in(text_).value_or(-1);
  const double whole = std::floor(number);
  if (whole < static_cast<double>(lowest) || whole > static_cast<double>(highest) ||
      (whole != number && !drops_fraction)) {
    if (highest < INT_MAX || whole > static_cast<double>(highest)) {
      throw Error("{} is '{}'; it must be a whole number from {} to {}", origin_, text_, lowest,
                  highest);
    }
    throw Error("{} is '{}'; it must be a whole number of at least {}", origin_, text_, lowest);
  }
  if (may_group_thousands(text_)) {
    throw Error("{} is '{}', in which the point may separate thousands; write {} or {}", origin_,
                text_, whole, std::round(1000 * number));
  }
  if (whole != number) {
    warnings_->push_back(formatted("{} is '{}', which is read as {}", origin_, text_, whole));
  }
  return static_cast<Index>(whole);
}

double OptionValue::positive_number() const {
  const double number = decimal_in(text_).value_or(0);
  if (!std::isnormal(number) || number < 0) {
    throw Error("{} is '{}'; it must be a positive number, such as 500e3", origin_, text_);
  }
  return number;
}

bool OptionValue::on() const {
  return text_.empty() || position_in("0|1|off|on|no|yes|false|true|False|True") % 2 == 1;
}

const std::string& OptionValue::path() const {
  if (text_.empty()) throw Error("{} is empty; it must be a path", origin_);
  if (text_.starts_with('-')) {
    throw Error("{0} is '{1}'; it must be a path (write './{1}' if that is one)", origin_, text_);
  }
  return text_;
}

int OptionValue::position_in(std::string_view names) const {
  int position = 0;
  for (std::size_t begin = 0; begin <= names.size(); ++position) {
    const std::size_t end = std::min(names.find('|', begin), names.size());
    if (names.substr(begin, end - begin) == text_) return position;
    begin = end + 1;
  }
  throw Error("{} is '{}'; it must be one of {}", origin_, text_, names);
}

const std::string& OptionValue::one_of(std::string_view names) const {
  (void)position_in(names);
  return text_;
}

Index OptionValue::bytes() const {
  constexpr std::string_view prefixes = "KMGT";
  const char* const last = text_.data() + text_.size();
  double number = 0;
  const char* end = std::from_chars(text_.data(), last, number, std::chars_format::fixed).ptr;
  std::string unit(end, last);
  for (char& c : unit) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (unit.empty()) unit.push_back('M');
  const std::size_t prefix = prefixes.find(unit.front());
  const std::string_view rest = std::string_view(unit).substr(1);
  if (prefix != std::string_view::npos && (rest.empty() || rest == "B" || rest == "IB")) {
    const double size = number * static_cast<double>(Index{1024} << (10 * prefix));
    if (size >= 1 && size <= 0x1p60) return static_cast<Index>(size);
  }
  throw Error("{} is '{}'; it must be a size such as 512M or 1.5G", origin_, text_);
}

std::vector<int> OptionValue::devices() const {
  std::vector<int> numbers;
  for (std::size_t begin = 0; begin <= text_.size();) {
    const std::size_t end = std::min(text_.find(',', begin), text_.size());
    int number = -1;
    if (std::from_chars(text_.data() + begin, text_.data() + end, number).ptr !=
            text_.data() + end ||
        number < 0) {
      throw Error("{} is '{}'; it must be all, or GPU numbers such as 0,2", origin_, text_);
    }
    if (std::ranges::count(numbers, number) > 0) {
      throw Error("{} is '{}', which names GPU {} twice; --slabs puts several slabs on a GPU",
                  origin_, text_, number);
    }
    numbers.push_back(number);
    begin = end + 1;
  }
  return numbers;
}

std::array<int, 2> OptionValue::shape() const {
  const std::size_t cross = std::min(text_.find_first_of("xX"), text_.size());
  const auto part = [&](std::string_view digits) {
    const double number = decimal_in(digits).value_or(0);
    if (number < 1 || number > INT_MAX || number != std::floor(number))
      throw Error("{} is '{}'; it must be two whole numbers from 1 up, such as 2x4", origin_,
                  text_);
    return static_cast<int>(number);
  };
  const std::string_view text = text_;
  return {part(text.substr(0, cross)), part(text.substr(std::min(cross + 1, text.size())))};
}

std::array<double, 3> OptionValue::rates() const {
  std::vector<double> numbers;
  for (const auto part : std::views::split(text_, ','))
    numbers.push_back(decimal_in({part.begin(), part.end()}).value_or(0));
  if (numbers.size() != 3 || std::ranges::min(numbers) <= 0)
    throw Error("{} is '{}'; it must be three rates in GB/s, such as 3010,370,45", origin_, text_);
  return {1e9 * numbers[0], 1e9 * numbers[1], 1e9 * numbers[2]};
}

std::string OptionSpec::flag() const {
  return name != nullptr ? formatted("--{}", name) : formatted("-{}", letter);
}

std::string OptionSpec::variable() const {
  std::string text = formatted("sonotile_{}", name);
  for (char& c : text) c = static_cast<char>(std::toupper(c));
  return text;
}

bool OptionSpec::is_for_waves_only() const {
  return (group >= outputs && group <= physics) || flag() == "--copy_sensor_mask";
}

std::span<const OptionSpec> heat_options() { return heat_table; }
std::span<const OptionSpec> kwave_options() { return kwave_table; }
std::span<const OptionSpec> own_options() { return own_table; }

}  // namespace sonotile::core

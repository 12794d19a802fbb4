// A libFuzzer target for the command line and the input's rules. Whatever it is given must be
// refused with an Error, or else be something that the solver can trust. Each line is one of:
//
//   +ARGUMENT
//   $VARIABLE VALUE
//   @ATTRIBUTE TEXT
//   DATASET VALUE...            of shape (1, 1, count)
//   DATASET EXTENT...: VALUE... whose values repeat to fill it

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "cli/console.hpp"
#include "cli/run_request.hpp"
#include "io/input_rules.hpp"
#include "models/acoustic/advice/advice.hpp"
#include "models/acoustic/sample_weights.hpp"

namespace sonotile::core {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

template <typename Number, typename Parse>
std::vector<Number> numbers_in(const std::string& text, Parse parse) {
  std::vector<Number> numbers;
  std::istringstream words(text);
  for (std::string word; words >> word;) numbers.push_back(parse(word.c_str()));
  return numbers;
}

std::vector<Index> integers_in(const std::string& text) {
  return numbers_in<Index>(text, [](const char* word) { return std::strtol(word, nullptr, 10); });
}

class Script final : public InputContents {
 public:
  explicit Script(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      const std::size_t gap = std::min(line.find(' '), line.size());
      if (line.starts_with('+')) {
        arguments_.emplace_back(line.c_str() + 1);
      } else {
        items_[line.substr(0, gap)] = line.substr(std::min(gap + 1, line.size()));
      }
    }
  }

  [[nodiscard]] CommandLine command_line() const {
    return parse_command_line(arguments_, [this](const char* name) {
      const auto item = items_.find(std::string("$") + name);
      return item == items_.end() ? nullptr : item->second.c_str();
    });
  }

  [[nodiscard]] std::optional<std::string> attribute(const std::string& name) const override {
    const auto item = items_.find("@" + name);
    return item == items_.end() ? std::nullopt : std::optional(item->second);
  }

  [[nodiscard]] std::optional<Shape> find(const std::string& name) const override {
    if (!items_.contains(name)) return std::nullopt;
    const std::string& text = items_.at(name);
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos) return Shape{1, 1, std::ssize(integers_in(text))};
    Shape extents = integers_in(text.substr(0, colon));
    for (Index& extent : extents) extent = std::max<Index>(extent, 0);
    return extents;
  }

  [[nodiscard]] std::vector<Index> integers(const std::string& name) const override {
    return filled(name, integers_in(values_of(name)));
  }

  [[nodiscard]] std::vector<float> reals(const std::string& name) const override {
    return filled(name, numbers_in<float>(values_of(name), [](const char* word) {
                    return std::strtof(word, nullptr);
                  }));
  }

 private:
  [[nodiscard]] std::string values_of(const std::string& name) const {
    return items_.at(name).substr(items_.at(name).find(':') + 1);
  }

  template <typename Number>
  [[nodiscard]] std::vector<Number> filled(const std::string& name,
                                           const std::vector<Number>& given) const {
    const Index count = element_count(shape(name));
    if (count > 4096) throw Error("{} is more than this machine's memory holds", name);
    std::vector<Number> values(count);
    for (std::size_t i = 0; i < values.size() && !given.empty(); ++i)
      values[i] = given[i % given.size()];
    return values;
  }

  std::vector<std::string> arguments_;
  std::map<std::string, std::string> items_;
};

void check_message(const std::string& message) {
  const std::string shown = printable(message);
  require(!shown.empty() && std::ranges::none_of(shown, [](unsigned char c) { return c < ' '; }));
}

void check_options(const Options& options) {
  require(!options.input.empty() && (options.action == Action::check || !options.output.empty()));
  require(options.frequency.value_or(1) > 0 && options.harmonics > 0);
  require(options.pressure.any() || options.velocity.any());
  require(options.threads.value_or(1) > 0 && options.slabs.value_or(1) > 0);
  require(options.max_gpu_memory.value_or(1) > 0 && options.checkpoint_timesteps.value_or(1) > 0);
  require(std::ranges::all_of(options.gpus, [](int gpu) { return gpu >= 0; }));
  require(!options.gpu || (options.gpus.empty() && !options.all_gpus));
  require(!options.overlap || options.local_decomposition);
  require(!options.checkpoint_file.empty() ||
          !(options.checkpoint_every || options.checkpoint_interval));
}

void check_input(const ValidInput& input, const Script& script) {
  const Problem& problem = input.problem;
  const auto positive = [](float value) { return std::isfinite(value) && value > 0; };
  const auto inside = [&](const std::vector<Index>& points) {
    return std::ranges::all_of(
        points, [&](Index point) { return Range{0, problem.grid.points()}.contains(point); });
  };
  require(problem.steps > 0 && positive(problem.dt) && positive(problem.medium.reference_speed));
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = problem.grid.axes.at(a);
    require(positive(axis.spacing) && axis.pml_size >= 0 &&
            axis.low_pml_size() + axis.pml_size <= axis.points);
    require(axis.stretch.empty() || std::ssize(axis.stretch) == axis.points);
    for (const Cuboid& cuboid : problem.sensors.cuboids) {
      const Range range = cuboid.extent.at(a);
      require(0 <= range.begin && range.begin < range.end && range.end <= axis.points);
    }
  }
  require(inside(problem.sensors.points.all()));
  for (const Source& source : problem.sources) {
    const std::vector<Index> points = source.points.all();
    require(inside(points) && std::set(points.begin(), points.end()).size() == points.size());
    const Index stored = element_count(script.shape(signal_dataset(source.kind)));
    if (source.kind == SourceKind::transducer) {
      require(input.transducer_offsets.size() == points.size());
      require(std::ranges::min(input.transducer_offsets) >= 0 &&
              std::ranges::max(input.transducer_offsets) <= stored - source.steps);
    } else {
      require(stored == source.steps * source.columns());
    }
  }
}

void check_weights(const Problem& problem, const Recording& recording) {
  std::vector<float> weights(acoustic::SampleWeights::count(recording));
  acoustic::SampleWeights(problem, recording).fill(problem.steps - 1, weights);
  require(std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); }));
}

void try_script(const Script& script) {
  const CommandLine line = script.command_line();
  if (line.error) check_message(*line.error);
  const bool runs =
      !line.error && (line.options.action == Action::run || line.options.action == Action::check);
  if (runs) check_options(line.options);
  try {
    ValidInput input = validate_input(script);
    check_input(input, script);
    if (!runs) return;
    Problem& problem = input.problem;
    const Recording recording = apply_options(line.options, problem);
    require(Range{0, problem.steps}.contains(recording.first_step));
    check_weights(problem, recording);
    const float speed = problem.medium.uniform_value(InputField::sound_speed).value_or(1500);
    const float absorption = problem.medium.uniform_value(InputField::absorption).value_or(1);
    check_message(acoustic::divergence_cause(problem, {{speed, speed}, {absorption, absorption}}));
  } catch (const Error& error) {
    check_message(error.what());
  }
}

}  // namespace
}  // namespace sonotile::core

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  sonotile::core::try_script(sonotile::core::Script({data, size}));
  return 0;
}

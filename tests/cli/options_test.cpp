#include "cli/options.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "cli/option_table.hpp"
#include "cli/run_request.hpp"

namespace sonotile::core {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Arguments = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

CommandLine parse_exactly(const Arguments& arguments, const Variables& variables = {}) {
  Arguments names;
  for (const auto& [name, value] : variables) names.push_back(name);
  return parse_command_line(
      arguments,
      [&](const char* name) {
        const auto found = variables.find(name);
        return found == variables.end() ? nullptr : found->second.c_str();
      },
      names);
}

CommandLine parse(Arguments arguments, const Variables& variables = {}) {
  arguments.insert(arguments.begin(), {"-i", "in.h5", "-o", "out.h5"});
  return parse_exactly(arguments, variables);
}

Options accepted(const Arguments& arguments, const Variables& variables = {}) {
  const CommandLine line = parse(arguments, variables);
  EXPECT_EQ(line.error.value_or(""), "");
  return line.options;
}

std::string refusal(const Arguments& arguments) { return parse(arguments).error.value_or(""); }

TEST(Options, EachOutputFlagRecordsItsOwnMeasureOnly) {
  const std::map<std::string, Measure> measures{
      {"raw", Measure::raw},         {"rms", Measure::rms},
      {"max", Measure::max},         {"min", Measure::min},
      {"max_all", Measure::max_all}, {"min_all", Measure::min_all},
      {"final", Measure::final},     {"non_staggered_raw", Measure::non_staggered_raw}};
  for (const auto& [name, asked] : measures) {
    const bool velocity_only = asked == Measure::non_staggered_raw;
    const Options u = accepted({"--u_" + name});
    const Options p = accepted({(velocity_only ? "--u_" : "--p_") + name});
    for (const auto& [other, measure] : measures) {
      EXPECT_EQ(u.velocity.has(measure), measure == asked) << name << ' ' << other;
      EXPECT_EQ(p.pressure.has(measure), measure == asked && !velocity_only)
          << name << ' ' << other;
    }
    EXPECT_FALSE(u.pressure.any()) << name;
  }
}

TEST(Options, TheLastValueWinsInAnySpelling) {
  const Options options = accepted(
      {"-s", "9", "-s5", "--benchmark=60", "-t 4", "-r", "+20", "--verb", "2", "-puc3", "-ob.h5"});
  EXPECT_EQ(options.first_sampled_step, 5);
  EXPECT_EQ(options.benchmark_steps, 60);
  EXPECT_EQ(options.threads, 4);
  EXPECT_EQ(options.progress_percent, 20);
  EXPECT_EQ(options.verbosity, 2);
  EXPECT_EQ(options.deflate_level, 3);
  EXPECT_EQ(options.output, "b.h5");
  EXPECT_TRUE(options.pressure.has(Measure::raw) && options.velocity.has(Measure::raw));
}

TEST(Options, WhatWrappersSendIsReadAsTheyMeanIt) {
  const CommandLine line = parse({"", "-s", "2.7", " "});
  EXPECT_FALSE(line.error);
  EXPECT_EQ(line.options.first_sampled_step, 2);
  EXPECT_THAT(line.warnings, ElementsAre(HasSubstr("'2.7'")));
  const Options joined = accepted({"-s", "5-t", "12"});
  EXPECT_EQ(joined.first_sampled_step, 5);
  EXPECT_EQ(joined.threads, 12);
}

TEST(Options, ANumberIsReadWholeOrRefused) {
  for (const char* text : {"100", " 100 ", "100.0", "1e2", "1.0E+02", "+100", "0100"}) {
    const CommandLine line = parse({"-s", text, "--slabs", text});
    EXPECT_EQ(line.options.first_sampled_step, 100) << text;
    EXPECT_EQ(line.options.slabs, 100) << text;
    EXPECT_THAT(line.warnings, IsEmpty()) << text;
  }
  for (const char* text : {"1,000", "1.000", "1 000", "1_000", "1k", "0x10", "2h", "1:30", "inf"}) {
    for (const std::string flag : {"-s", "--benchmark", "-t", "--checkpoint_interval"}) {
      EXPECT_THAT(refusal({flag, text}), ::testing::StartsWith(flag + " is ")) << text;
    }
  }
  EXPECT_THAT(refusal({"-g", "0,1"}), HasSubstr("-g is '0,1'"));
  EXPECT_THAT(refusal({"--harmonics", "2.5"}), HasSubstr("whole number"));
}

TEST(Options, AWordThatBelongsToNoFlagIsRefused) {
  EXPECT_THAT(refusal({"-o", "my", "run.h5"}), HasSubstr("'run.h5' belongs to no flag"));
  EXPECT_THAT(refusal({"-o=run.h5"}), HasSubstr("'-o=run.h5' is not a flag"));
  EXPECT_THAT(refusal({"-o", "run.h5", "-out"}), HasSubstr("'-out' is not a flag"));
  EXPECT_THAT(refusal({"--p_max", "0"}), HasSubstr("'0' belongs to no flag"));
  EXPECT_THAT(refusal({"--", "--p_max"}), HasSubstr("'--p_max' belongs to no flag"));
  EXPECT_THAT(refusal({"\u2013s", "100"}), HasSubstr("plain hyphen"));
  EXPECT_THAT(parse_exactly({"chek", "in.h5"}).error.value_or(""),
              HasSubstr("'chek' is no command"));
  EXPECT_TRUE(parse_exactly({"check", "a.h5", "b.h5"}).error);
}

TEST(Options, AVariableThatIsNearlyAnOptionsIsRefused) {
  const std::map<std::string, std::string> remedies{
      {"SONOTILE_ALPHAMODE", "SONOTILE_ALPHA_MODE"},
      {"SONOTILE_ALHPA_MODE", "SONOTILE_ALPHA_MODE"},
      {"SONOTILE_Q_term", "SONOTILE_Q_TERM"},
      {"SONOTLIE_BACKEND", "SONOTILE_BACKEND"},
      {"SONOTILE_GPU", "SONOTILE_GPUS"},
      {"SONOTILE_FREQ", "SONOTILE_FREQUENCY"},
      {"SONOTILE_P_MAX_ALL", "--p_max_all"},
      {"SONOTILE_CHECKPOINT_FILE", "--checkpoint_file"}};
  for (const auto& [name, remedy] : remedies) {
    EXPECT_THAT(parse({}, {{name, "1"}}).error.value_or(""),
                ::testing::AllOf(HasSubstr(name), HasSubstr(remedy)));
    EXPECT_FALSE(parse({}, {{name, ""}}).error) << name;
  }
  for (const char* name : {"SONOTILE_SHARED_DIR", "SONOTILE_HOME", "SONOTILE_ROOT", "SONOTILE_BIN",
                           "SONOTILE_VERSION", "SONOTILE_DIR", "SONOTILE", "PATH"}) {
    EXPECT_FALSE(parse({}, {{name, "1"}}).error) << name;
  }
}

TEST(Options, EveryAbbreviationThatKWaveAcceptsMeansItsFlag) {
  for (const OptionSpec& spec : kwave_options()) {
    if (spec.name == nullptr) continue;
    // A fault that makes the error name the flag which was understood.
    const std::string fault = spec.value.empty() ? "=1" : "";
    for (std::string start = spec.flag(); start != "--"; start.pop_back()) {
      const auto begins = [&](const OptionSpec& other) { return other.flag().starts_with(start); };
      if (start != spec.flag() && std::ranges::count_if(kwave_options(), begins) > 1) break;
      EXPECT_THAT(refusal({start + fault}), ::testing::StartsWith(spec.flag() + " ")) << start;
    }
  }
}

TEST(Options, NoOwnOptionIsAnAbbreviationOfOneOfKWaves) {
  for (const OptionSpec& own : own_options()) {
    for (const OptionSpec& spec : kwave_options()) {
      EXPECT_FALSE(spec.flag().starts_with(own.flag())) << own.flag();
    }
  }
  EXPECT_THAT(refusal({"--back", "cpu"}), HasSubstr("write --backend in full"));
}

TEST(Options, BadValuesAreRefusedByName) {
  for (const Arguments& bad : std::vector<Arguments>{{"-t", "0"},
                                                     {"-t", "99999999999"},
                                                     {"-g", "-1"},
                                                     {"-r", "0"},
                                                     {"-r", "101"},
                                                     {"-c", "10"},
                                                     {"-s", "0"},
                                                     {"-s", ""},
                                                     {"-s", "x5"},
                                                     {"-i", ""},
                                                     {"-i", "-p"},
                                                     {"--benchmark", "99999999999999999999999"},
                                                     {"--verbose", "3"},
                                                     {"--backend", "GPU"},
                                                     {"--cpu_isa", ""},
                                                     {"--kernel_cache", ""},
                                                     {"--gpus", "0,"},
                                                     {"--gpus", "1,1"},
                                                     {"--gpus", "-1"},
                                                     {"--gpus", "99999999999"},
                                                     {"--slabs", "0"},
                                                     {"--max_gpu_memory", "G"},
                                                     {"--max_gpu_memory", "2X"},
                                                     {"--max_gpu_memory", "nan"},
                                                     {"--max_gpu_memory", "-1G"},
                                                     {"--transport", "tcp"},
                                                     {"--checkpoint_interval", "5"},
                                                     {"--checkpoint_timesteps", "5"}}) {
    EXPECT_THAT(refusal(bad), ::testing::StartsWith(bad[0] + " is ")) << bad[1];
  }
  EXPECT_THAT(parse_exactly({}).error.value_or(""), HasSubstr("-i FILE"));
  EXPECT_THAT(parse_exactly({"-i", "in.h5"}).error.value_or(""), HasSubstr("-o FILE"));
}

TEST(Options, ARefusedLineStillGivesItsPathsAndItsFirstFault) {
  const CommandLine line =
      parse_exactly({"-s", "-o", "out.h5", "-foo", "--backend", "-i", "in.h5"});
  EXPECT_THAT(line.error.value_or(""), HasSubstr("-s is '-o'"));
  EXPECT_EQ(line.options.output, "out.h5");
  EXPECT_EQ(line.options.input, "in.h5");
}

TEST(Options, HelpNeedsNothingElseToBeRight) {
  const CommandLine line = parse_exactly({"--nonsense", "-h"}, {{"SONOTILE_BACKEND", "tpu"}});
  EXPECT_EQ(line.options.action, Action::show_help);
  EXPECT_FALSE(line.error);
}

TEST(Options, AFlagBeatsItsVariable) {
  const Variables variables{{"SONOTILE_BACKEND", "cpu"},
                            {"SONOTILE_CPU_ISA", "avx2"},
                            {"SONOTILE_KERNEL_CACHE", "off"},
                            {"OMP_NUM_THREADS", "6,2"}};
  const Options inherited = accepted({}, variables);
  EXPECT_EQ(inherited.backend, BackendChoice::cpu);
  EXPECT_EQ(inherited.cpu_isa, CpuIsaChoice::avx2);
  EXPECT_FALSE(inherited.cache_kernels);
  EXPECT_EQ(inherited.threads, 6);

  const Options given =
      accepted({"--backend=auto", "--cpu_isa", "avx512", "--kernel_cache", "k", "-t3"}, variables);
  EXPECT_EQ(given.backend, BackendChoice::automatic);
  EXPECT_EQ(given.cpu_isa, CpuIsaChoice::avx512);
  EXPECT_TRUE(given.cache_kernels);
  EXPECT_EQ(given.kernel_cache, "k");
  EXPECT_EQ(given.threads, 3);

  EXPECT_FALSE(accepted({}, {{"SONOTILE_BACKEND", ""}, {"OMP_NUM_THREADS", "0"}}).threads);
}

TEST(Options, ADeviceImpliesTheGpuAndConflictsOnlyWithTheFlag) {
  EXPECT_EQ(accepted({"-g", "0"}, {{"SONOTILE_BACKEND", "cpu"}}).backend, BackendChoice::gpu);
  EXPECT_EQ(accepted({"-g", "1", "--backend", "auto"}).backend, BackendChoice::gpu);
  EXPECT_THAT(refusal({"--backend", "cpu", "-g", "0"}), HasSubstr("--backend cpu"));
}

TEST(Options, AListOfGpusYieldsToOtherChoicesOnlyWhenInherited) {
  const Variables all{{"SONOTILE_GPUS", "all"}};
  EXPECT_TRUE(accepted({}, all).all_gpus);
  EXPECT_EQ(accepted({}, all).backend, BackendChoice::gpu);
  EXPECT_THAT(accepted({"--gpus", "2,0"}, all).gpus, ElementsAre(2, 0));
  EXPECT_FALSE(accepted({"-g", "1"}, all).all_gpus);
  EXPECT_THAT(parse({"-g", "1"}, all).warnings, ElementsAre(HasSubstr("SONOTILE_GPUS")));
  EXPECT_THAT(parse({"-g", "1"}, {{"SONOTILE_GPUS", "1"}}).warnings, IsEmpty());
  EXPECT_EQ(accepted({"--backend", "cpu"}, all).backend, BackendChoice::cpu);
  EXPECT_THAT(refusal({"--gpus", "0", "-g", "0"}), HasSubstr("-g and --gpus"));
  EXPECT_THAT(refusal({"--gpus", "0", "--backend", "cpu"}), HasSubstr("--backend cpu"));
}

TEST(Options, SizesAreBinaryAndDefaultToMebibytes) {
  EXPECT_EQ(accepted({"--max_gpu_memory", "3"}).max_gpu_memory, 3 << 20);
  EXPECT_EQ(accepted({"--max_gpu_memory", "1.5G"}).max_gpu_memory, 3 << 29);
  EXPECT_EQ(accepted({"--max_gpu_memory", "2kiB"}).max_gpu_memory, 2048);
  EXPECT_EQ(accepted({"--max_gpu_memory", "1T"}).max_gpu_memory, Index{1} << 40);
}

TEST(Options, AnOverlapNeedsTheLocalDecomposition) {
  EXPECT_EQ(accepted({"--decomposition", "local", "--overlap", "8"}).overlap, 8);
  EXPECT_THAT(refusal({"--overlap", "8"}), HasSubstr("--decomposition local"));
  EXPECT_FALSE(accepted({"--decomposition", "exact"}, {{"SONOTILE_OVERLAP", "8"}}).overlap);
}

TEST(Options, CheckpointsNeedAFileUnlessOnlyAVariableAsksForThem) {
  EXPECT_EQ(accepted({"--checkpoint_file", "c", "--checkpoint_every", "9"}).checkpoint_every, 9);
  EXPECT_THAT(refusal({"--checkpoint_every", "9"}), HasSubstr("--checkpoint_file"));
  const CommandLine line = parse({}, {{"SONOTILE_CHECKPOINT_EVERY", "9"}});
  EXPECT_FALSE(line.error || line.options.checkpoint_every);
  EXPECT_THAT(line.warnings, ElementsAre(HasSubstr("no effect")));
}

TEST(ApplyOptions, SamplingIsCheckedAgainstTheBenchmarksSteps) {
  Problem problem;
  problem.steps = 10;
  problem.sensors.points = std::vector<Index>{0};
  EXPECT_THROW((void)apply_options(accepted({"-s", "11"}), problem), Error);
  EXPECT_EQ(apply_options(accepted({"-s", "30", "--benchmark", "30"}), problem).first_step, 29);
  EXPECT_EQ(problem.steps, 30);
}

}  // namespace
}  // namespace sonotile::core

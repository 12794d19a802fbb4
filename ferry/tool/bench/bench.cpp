#include "bench/bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "ferry/placement.hpp"
#include "output.hpp"
#include "subcommands.hpp"
#include "survey.hpp"

namespace ferry::tool {
namespace {

constexpr std::size_t batch_bytes = std::size_t{256} << 20;
constexpr std::size_t batch_limit = 16;
constexpr std::size_t size_step = 16;
constexpr const char* counting_rule = "A GB is 1e9 bytes, and each byte moved is counted once.";

struct Group {
  const char* name;
  bool needs_gpu;
  void (*run)(Bench&);  ///< On rank 0. Null if all ranks take part.
  void (*run_together)(Bench&, const Communicator&, int peer) = nullptr;
};

// The last group runs only when it is named.
constexpr std::array<Group, 7> groups{{{"host", false, bench_host},
                                       {"pinned", true, bench_pinned},
                                       {"pageable", true, bench_pageable},
                                       {"device", true, bench_device},
                                       {"transport", false, nullptr, bench_transports},
                                       {"storage", false, bench_storage},
                                       {"halo", false, nullptr, bench_halo}}};

Spread spread_of(std::vector<double> values) {
  std::ranges::sort(values);
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return {values.front(), median, values.back()};
}

/// The seconds that each transfer takes when the job is repeated back to back.
double time_each(const Bench::Job& job, std::size_t repeats) {
  if (job.prepare) job.prepare();
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < repeats; ++i) job.transfer();
  job.settle();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return taken.count() / static_cast<double>(repeats * job.legs);
}

std::vector<Group> chosen_groups(const std::vector<std::string>& names) {
  if (names.empty()) return {groups.begin(), groups.end() - 1};
  std::vector<Group> chosen;
  for (const std::string& name : split(join(names, ","), ',')) {
    const auto* group =
        std::ranges::find_if(groups, [&](const Group& g) { return g.name == name; });
    if (group == groups.end()) throw UsageError(text("bench has no group '", name, "'"));
    chosen.push_back(*group);
  }
  if (chosen.empty()) throw UsageError("--only needs a group");
  return chosen;
}

std::vector<std::size_t> chosen_sizes(const BenchOptions& options) {
  const std::size_t most =
      options.max_bytes > 0 ? options.max_bytes : std::max(batch_bytes, options.min_bytes);
  const std::size_t least =
      options.min_bytes > 0 ? options.min_bytes : std::min<std::size_t>(4096, most);
  if (least > most) throw UsageError("--min-bytes is above --max-bytes");
  std::vector<std::size_t> sizes{least};
  while (sizes.back() < most)
    sizes.push_back(sizes.back() > most / size_step ? most : sizes.back() * size_step);
  return sizes;
}

std::string spell(std::size_t bytes) {
  for (const auto& [shift, unit] : {std::pair{30, " GiB"}, {20, " MiB"}, {10, " KiB"}}) {
    if (bytes % (std::size_t{1} << shift) == 0) return text(bytes >> shift, unit);
  }
  return text(bytes, " B");
}

void print_text(const Bench& bench) {
  fmt::print("{}; median of {} samples; data verified. {}\n\n",
             bench.context ? bench.context->device().name : "No GPU", bench.samples, counting_rule);
  std::vector<Row> table{{"group", "path", "size", "one, us", "GB/s", "least", "most"}};
  const auto rate = [](double bytes_a_second) {
    return fmt::format("{:.4g}", bytes_a_second / 1e9);
  };
  for (const Measurement& m : bench.results) {
    table.push_back({m.group, m.layout.empty() ? m.path : text(m.path, ", ", m.layout),
                     spell(m.bytes), fmt::format("{:.1f}", m.seconds.median * 1e6),
                     rate(m.rate.median), rate(m.rate.least), rate(m.rate.most)});
  }
  print_table(table);
  fmt::print("\n");
  for (const std::string& note : bench.notes) fmt::print("{}\n", note);
  for (const auto& [path, reason] : bench.skipped) fmt::print("Skipped {}: {}\n", path, reason);
}

Json to_document(const Bench& bench) {
  const auto spread = [](const Spread& s, double scale) {
    return Json{{"least", s.least * scale}, {"median", s.median * scale}, {"most", s.most * scale}};
  };
  Json results = Json::array();
  for (const Measurement& m : bench.results) {
    results.push_back({{"group", m.group},
                       {"path", m.path},
                       {"bytes", m.bytes},
                       {"microseconds", spread(m.seconds, 1e6)},
                       {"gigabytes_per_second", spread(m.rate, 1e-9)}});
    if (!m.layout.empty()) results.back()["layout"] = m.layout;
  }
  Json skipped = Json::array();
  for (const auto& [path, reason] : bench.skipped)
    skipped.push_back({{"path", path}, {"reason", reason}});
  return {{"gpu", bench.context ? Json(bench.context->device().name) : Json()},
          {"samples", bench.samples},
          {"counting_rule", counting_rule},
          {"results", results},
          {"notes", bench.notes},
          {"skipped", skipped}};
}

void run_groups(Bench& bench, const Communicator& ranks, const std::vector<Group>& chosen,
                int peer) {
  const Survey survey;
  const Placement placement = place(ranks, survey.devices, GpuNeed::optional);
  ranks.together([&] {
    const std::optional<int> gpu = placement.ranks[ranks.rank()].gpu;
    if (!gpu || (ranks.rank() != 0 && ranks.rank() != peer)) return;
    bind_near(survey.devices[*gpu]);
    bench.context.emplace(survey.driver.value(), *gpu);
  });
  for (const Group& group : chosen) {
    if (group.run == nullptr) {
      group.run_together(bench, ranks, peer);
    } else if (group.needs_gpu && !placement.ranks[0].gpu) {
      bench.skipped.push_back({group.name, survey.obstacle});
    } else {
      ranks.together([&] {
        if (ranks.rank() == 0) group.run(bench);
      });
    }
  }
}

}  // namespace

void run_bench(const BenchOptions& options) {
  Bench bench;
  bench.sizes = chosen_sizes(options);
  bench.samples = options.samples;
  bench.edge = options.edge;
  bench.directory = options.directory;
  const std::vector<Group> chosen = chosen_groups(options.groups);
  const Communicator ranks = Communicator::world();
  const int peer = options.peer > 0 ? options.peer : ranks.size() - 1;
  try {
    if (peer >= ranks.size()) fail(Failure::invalid_argument, "there is no rank ", peer);
    run_groups(bench, ranks, chosen, peer);
  } catch (const std::exception& error) {
    ranks.abort(text("ferry: ", error.what()));
  }
  if (ranks.rank() == 0) options.json ? print_json(to_document(bench)) : print_text(bench);
}

void Bench::measure(const std::string& group, const std::string& path, std::size_t bytes,
                    const Job& job) {
  compare(group, path, bytes, {job});
}

void Bench::compare(const std::string& group, const std::string& path, std::size_t bytes,
                    const std::vector<Job>& jobs) {
  for (const Job& job : jobs) time_each(job, 1);
  std::vector<std::vector<double>> seconds(jobs.size());
  std::vector<std::vector<double>> rates(jobs.size());
  for (int sample = 0; sample < samples; ++sample) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const Job& job = jobs[i];
      double alone = 0;
      for (int round = 0; round < job.rounds; ++round) alone += time_each(job, 1) / job.rounds;
      // A transfer that needs preparing cannot run back to back.
      const std::size_t batch =
          job.prepare ? 1 : std::clamp<std::size_t>(batch_bytes / bytes, 1, batch_limit);
      seconds[i].push_back(alone);
      rates[i].push_back(static_cast<double>(bytes) / (batch > 1 ? time_each(job, batch) : alone));
    }
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    results.push_back(
        {group, path, bytes, spread_of(seconds[i]), spread_of(rates[i]), jobs[i].layout});
  }
}

}  // namespace ferry::tool

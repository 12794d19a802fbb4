#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "core/topology.hpp"
#include "ferry/launcher.hpp"
#include "ferry/placement.hpp"
#include "output.hpp"
#include "subcommands.hpp"
#include "survey.hpp"

namespace ferry::tool {
namespace {

Json describe(const DeviceInfo& d) {
  return {{"ordinal", d.ordinal},
          {"uuid", d.uuid},
          {"name", d.name},
          {"capability", text(d.capability_major, '.', d.capability_minor)},
          {"memory_bytes", d.memory_bytes},
          {"l2_bytes", d.l2_bytes},
          {"multiprocessors", d.multiprocessors},
          {"clock_khz", d.clock_khz},
          {"memory_clock_khz", d.memory_clock_khz},
          {"memory_bus_bits", d.memory_bus_bits},
          {"max_threads_per_block", d.max_threads_per_block},
          {"max_threads_per_multiprocessor", d.max_threads_per_multiprocessor},
          {"warp_size", d.warp_size},
          {"registers_per_block", d.registers_per_block},
          {"registers_per_multiprocessor", d.registers_per_multiprocessor},
          {"max_block", d.max_block},
          {"max_grid", d.max_grid},
          {"shared_bytes_per_block", d.shared_bytes_per_block},
          {"shared_bytes_per_block_opt_in", d.shared_bytes_per_block_opt_in},
          {"shared_bytes_per_multiprocessor", d.shared_bytes_per_multiprocessor},
          {"constant_bytes", d.constant_bytes},
          {"max_pitch_bytes", d.max_pitch_bytes},
          {"texture_alignment", d.texture_alignment},
          {"overlaps_copies", d.overlaps_copies},
          {"kernel_time_limit", d.kernel_time_limit},
          {"pci_address", d.pci_address},
          {"numa_node", d.numa_node},
          {"network_adapter", d.network_adapter},
          {"peers", d.peers}};
}

/// The threads that OpenMP's outermost regions are told to use, or null.
Json openmp_threads() {
  const std::string setting = process_environment()("OMP_NUM_THREADS").value_or("");
  int threads = 0;
  std::from_chars(setting.data(), setting.data() + setting.size(), threads);
  return threads > 0 ? Json(threads) : Json();
}

/// The kernel's notation for a set of CPUs: "0-3,8".
std::string cpu_list(const std::vector<int>& cpus) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    runs.push_back(first == last ? text(cpus[first]) : text(cpus[first], '-', cpus[last]));
  }
  return join(runs, ",");
}

std::string counted(long count, const char* thing) {
  return text(count, ' ', thing, count == 1 ? "" : "s");
}

/// Warns where the ranks that may use the same cores have more threads than those cores. Ranks of
/// one thread that float over several cores are left to the system's scheduler.
void warn_of_crowded_cores(const Json& rows, std::vector<std::string>& warnings) {
  std::map<std::pair<int, std::vector<int>>, std::vector<int>> ranks_at;
  for (const Json& row : rows) ranks_at[{row["node"], row["cores"]}].push_back(row["rank"]);
  for (const auto& [place, ranks] : ranks_at) {
    const std::vector<int>& cores = place.second;
    long threads = 0;
    std::vector<std::string> names;
    for (const int rank : ranks) {
      const Json& asked = rows[rank]["openmp_threads"];
      threads += asked.is_null() ? 1 : asked.get<int>();
      names.push_back(text(rank));
    }
    const bool floating = threads == std::ssize(ranks) && cores.size() > 1;
    if (threads <= std::ssize(cores) || floating) continue;
    warnings.push_back(text(rows[ranks[0]]["host"].get<std::string>(),
                            ranks.size() > 1 ? ": ranks " : ": rank ", join(names, ", "),
                            " would run ", threads, " threads on ",
                            counted(std::ssize(cores), "core"), " (", cpu_list(cores),
                            "); lower OMP_NUM_THREADS, or give each rank more cores with ",
                            "mpirun --bind-to none or srun --cpus-per-task"));
  }
}

Json describe(const Survey& survey) {
  Json visible = Json::array();
  for (const DeviceInfo& device : survey.devices) visible.push_back(describe(device));
  return {{"visible", visible},
          {"obstacle", survey.obstacle},
          {"cores", allowed_cpus()},
          {"openmp_threads", openmp_threads()}};
}

Json report(const Communicator& ranks, const Launcher& launcher, Placement placement,
            const std::vector<std::string>& surveys) {
  Json rows = Json::array();
  std::vector<std::string>& warnings = placement.warnings;
  for (const RankPlace& place : placement.ranks) {
    const Json survey = Json::parse(surveys.at(rows.size()));
    const std::string obstacle = survey["obstacle"];
    const std::string warning = text(place.view.host, ": ", obstacle);
    if (!obstacle.empty() && std::ranges::count(warnings, warning) == 0) {
      warnings.push_back(warning);
    }
    rows.push_back({{"rank", rows.size()},
                    {"host", place.view.host},
                    {"node", place.view.node},
                    {"local_rank", place.local_rank},
                    {"chosen", place.gpu ? Json(*place.gpu) : Json()},
                    {"sharers", place.sharers},
                    {"cores", survey["cores"]},
                    {"openmp_threads", survey["openmp_threads"]},
                    {"visible", survey["visible"]}});
  }
  warn_of_crowded_cores(rows, warnings);
  if (launcher.size > 1 && !launcher.mpi) {
    warnings.push_back(text("this is task ", launcher.rank.value_or(0), " of ", *launcher.size,
                            ", which cannot reach the others; give srun --mpi=pmix or --mpi=pmi2"));
  }
  return {{"node_count", placement.nodes}, {"rank_count", ranks.size()},
          {"launcher", launcher.name},     {"scheduler", launcher.scheduler},
          {"mpi", ranks.mpi().version},    {"ranks", rows},
          {"warnings", warnings}};
}

void print(const Json& document) {
  std::vector<std::string> facts{counted(document["node_count"], "node"),
                                 counted(document["rank_count"], "rank")};
  for (const char* key : {"scheduler", "launcher", "mpi"}) {
    const std::string value = document[key];
    if (!value.empty()) facts.push_back(text(key, ": ", value));
  }
  fmt::print("{}\n\n", join(facts, ", "));
  std::vector<Row> table{
      {"host", "rank", "local", "visible", "chosen", "name", "pci", "numa", "adapter", "uuid"}};
  for (const Json& rank : document["ranks"]) {
    Row& row = table.emplace_back(Row{rank["host"], rank["rank"].dump(), rank["local_rank"].dump(),
                                      text(rank["visible"].size()), "-"});
    if (rank["chosen"].is_null()) continue;
    const Json& gpu = rank["visible"][rank["chosen"].get<int>()];
    const std::string adapter = gpu["network_adapter"];
    row.back() = rank["chosen"].dump();
    row.insert(row.end(), {gpu["name"], gpu["pci_address"],
                           gpu["numa_node"] < 0 ? "-" : gpu["numa_node"].dump(),
                           adapter.empty() ? "-" : adapter, gpu["uuid"]});
  }
  print_table(table);
  std::vector<Row> cores{{"rank", "cores", "OMP_NUM_THREADS"}};
  for (const Json& rank : document["ranks"]) {
    const Json& threads = rank["openmp_threads"];
    cores.push_back(
        {rank["rank"].dump(), cpu_list(rank["cores"]), threads.is_null() ? "-" : threads.dump()});
  }
  fmt::print("\n");
  print_table(cores);
  if (!document["warnings"].empty()) fmt::print("\n");
  for (const Json& warning : document["warnings"]) {
    fmt::print("warning: {}\n", warning.get<std::string>());
  }
}

}  // namespace

void list_devices(bool json) {
  const Survey survey;
  const Communicator ranks = Communicator::world();
  const Placement placement = place(ranks, survey.devices, GpuNeed::optional);
  const auto surveys =
      ranks.gather(describe(survey).dump(-1, ' ', false, Json::error_handler_t::replace));
  if (ranks.rank() == 0) {
    const Json document = report(ranks, detect_launcher(), placement, surveys);
    json ? print_json(document) : print(document);
  }
}

}  // namespace ferry::tool

#include "io/output_header.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>

#include "base/text.hpp"

namespace sonotile::core {
namespace {

std::string cpu_name(const utsname& system) {
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line);) {
    const auto colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return std::data(system.machine);
}

std::string host_names(const std::string& gpu_name) {
  utsname system{};
  uname(&system);
  return formatted("{} ({}{}{})", std::data(system.nodename), cpu_name(system),
                   gpu_name.empty() ? "" : ", ", gpu_name);
}

std::string local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  return formatted("{:02}/{:02}/{:02}, {:02}:{:02}:{:02}", parts.tm_mday, parts.tm_mon + 1,
                   parts.tm_year % 100, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

long peak_resident_mib() {
  // getrusage counts the caller too, whose memory this process shared before it began.
  constexpr std::string_view key = "VmHWM:";
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stol(line.substr(key.size())) / 1024;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

std::string seconds(double value) { return formatted("{:8.2f}s", value); }

}  // namespace

std::vector<Attribute> output_header(const std::string& description, const RunRecord& record) {
  const long memory = peak_resident_mib();
  std::vector<Attribute> header{
      {"file_type", "output"},
      {"major_version", "1"},
      {"minor_version", "2"},
      {"created_by", "sonotile v" SONOTILE_VERSION},
      {"creation_date", local_time()},
      {"file_description", description},
      {"host_names", host_names(record.gpu_name)},
      {"number_of_cpu_cores", std::to_string(record.threads)},
      {"total_memory_in_use", formatted("{} MB", memory)},
      {"peak_core_memory_in_use", formatted("{} MB", memory / std::max(record.threads, 1))},
      {"total_execution_time", seconds(record.times.total)},
      {"data_loading_phase_execution_time", seconds(record.times.data_loading)},
      {"pre-processing_phase_execution_time", seconds(record.times.pre_processing)},
      {"simulation_phase_execution_time", seconds(record.times.simulation)},
      {"post-processing_phase_execution_time", seconds(record.times.post_processing)},
  };
  header.insert(header.end(), record.extra_attributes.begin(), record.extra_attributes.end());
  return header;
}

}  // namespace sonotile::core

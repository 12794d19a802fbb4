#include "storage/cufile.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "core/text.hpp"
#include "cuda/api.hpp"
#include "ferry/launcher.hpp"

namespace ferry::cufile {
namespace {

std::string explain(int code) {
  const auto with_code = [&](const char* meaning) {
    return text(meaning, " (cuFile error ", code, ')');
  };
  switch (code) {
    case 5001:
      return with_code("the nvidia-fs driver is not loaded");
    case 5007:
    case 5009:
      return with_code("this platform or GPU has no GPUDirect Storage");
    case 5008:
    case 5018:
      return with_code("this kind of file or file system is not supported");
    case 5025:
      return with_code("permission was denied");
    case 5027:
    case 5030:
      return with_code("the file's device was not recognised, as happens without /run/udev");
    default:
      return with_code("it failed");
  }
}

SharedLibrary load(bool allow_compat) {
  // Left alone, cuFile writes cufile.log into the working directory.
  setenv("CUFILE_LOGFILE_PATH", "/dev/null", 0);
  const auto chosen = process_environment()("FERRY_CUFILE_LIBRARY");
  try {
    SharedLibrary library(
        chosen ? std::vector{*chosen}
               : std::vector<std::string>{"libcufile.so.0", "/usr/local/cuda/lib64/libcufile.so.0"},
        {.resident = true});
    // Older libraries take this setting only from the environment.
    if (!allow_compat && library.find("cuFileSetParameterBool") == nullptr) {
      setenv("CUFILE_ALLOW_COMPAT_MODE", "false", 1);
    }
    return library;
  } catch (const Error& error) {
    fail(Failure::unavailable, "no cuFile: ", error.what());
  }
}

}  // namespace

StoragePath judge(const Evidence& evidence) {
  if (evidence.tally && evidence.tally->posix > 0) return StoragePath::compat;
  if (evidence.tally && evidence.tally->direct > 0) return StoragePath::direct;
  if (!evidence.compat_allowed) return StoragePath::direct;
  return evidence.kernel_support ? StoragePath::unknown : StoragePath::compat;
}

bool kernel_supports_direct() {
  if (access("/proc/driver/nvidia-fs", F_OK) == 0) return true;
  const Environment environment = process_environment();
  if (environment("CUFILE_USE_PCIP2PDMA") == "true") return true;
  // The file has comments, so it is not JSON to a parser; one setting stands on each line.
  std::ifstream settings(environment("CUFILE_ENV_PATH_JSON").value_or("/etc/cufile.json"));
  for (std::string line; std::getline(settings, line);) {
    line = line.substr(0, line.find("//"));
    const std::size_t key = line.find("\"use_pci_p2pdma\"");
    if (key != std::string::npos && line.find("true", key) != std::string::npos) return true;
  }
  return false;
}

Session::Session(Context context, bool allow_compat)
    : context_(std::move(context)), library_(load(allow_compat)) {
  const cuda::Current current(context_);
  if (set_flag_ != nullptr) set_flag_(parameter_allow_compat, allow_compat);
  if (const Status status = open_(); status.error != 0) {
    fail(Failure::unavailable, "cuFile did not start: ", explain(status.error));
  }
  // The wish above is ignored if the driver was open already, so ask what holds.
  Properties properties{};
  settings_.compat_allowed =
      properties_(&properties).error != 0 || (properties.control_flags & control_allow_compat) != 0;
  settings_.kernel_support = kernel_supports_direct();
  int version = 0;
  if (version_ != nullptr) version_(&version);
  counting_ = version >= Statistics::first_version && version <= Statistics::last_version &&
              set_statistics_level_(3).error == 0 && start_statistics_().error == 0;
}

Session::~Session() {
  const cuda::Current current(context_);
  close_();
}

std::shared_ptr<void> Session::add(const PosixFile& file) const {
  const cuda::Current current(context_);
  Description description{.descriptor = file.descriptor()};
  Handle handle = nullptr;
  if (const Status status = add_file_(&handle, &description); status.error != 0) {
    fail(Failure::unavailable, "cuFile refused ", file.name(), ": ", explain(status.error));
  }
  return {handle, remove_file_};
}

void Session::transfer(Handle handle, const std::string& name, bool writing, std::byte* device,
                       FileRange range) const {
  const cuda::Current current(context_);
  for (std::size_t done = 0; done < range.bytes;) {
    const auto offset = static_cast<off_t>(range.offset + done);
    const ssize_t moved = writing ? write_(handle, device + done, range.bytes - done, offset, 0)
                                  : read_(handle, device + done, range.bytes - done, offset, 0);
    if (moved <= 0) {
      const std::string reason = moved == 0    ? "it ended early"
                                 : moved == -1 ? system_message(errno)
                                               : explain(static_cast<int>(-moved));
      fail(Failure::io, "cuFile cannot ", writing ? "write " : "read ", name, ": ", reason);
    }
    done += moved;
  }
}

Evidence Session::evidence() const {
  Evidence evidence = settings_;
  Statistics statistics{};
  if (!counting_ || statistics_(&statistics).error != 0) return evidence;
  Tally& tally = evidence.tally.emplace();
  for (const GpuStatistics& gpu : statistics.gpus) {
    for (const Counters& counters : {gpu.reads, gpu.writes}) {
      tally.direct += counters.p2p + counters.nvfs;
      tally.posix += counters.posix;
    }
  }
  return evidence;
}

}  // namespace ferry::cufile

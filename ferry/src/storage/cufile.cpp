#include "storage/cufile.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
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
    case 5023:
      return with_code("the memory is registered already");
    case 5025:
      return with_code("permission was denied");
    case 5027:
    case 5030:
      return with_code("the file's device was not recognised, as happens without /run/udev");
    case 5036:
      return with_code("the GPU cannot pin that much memory");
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

/// The start of a stretch of device memory, in the form that cuFile's calls take.
struct Target {
  std::byte* base;
  off_t offset;
  std::size_t bytes;
};

/// The registered buffers, which like cuFile's own record belong to the process. cuFile recognises
/// one only if a call gives its first address, and stays within it.
class Registry {
 public:
  static Registry& get() {
    // Never destroyed, since a program may keep a registration in a static object.
    static auto* const registry = new Registry;
    return *registry;
  }

  void add(std::byte* base, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    sizes_[base] = bytes;
  }

  void remove(std::byte* base) {
    const std::scoped_lock lock(mutex_);
    sizes_.erase(base);
  }

  /// The result may cover fewer than `bytes`, if they run past the end of a registered buffer.
  Target locate(std::byte* address, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (const auto after = sizes_.upper_bound(address); after != sizes_.begin()) {
      const auto [base, size] = *std::prev(after);
      const auto offset = static_cast<std::size_t>(address - base);
      if (offset < size) return {base, static_cast<off_t>(offset), std::min(bytes, size - offset)};
    }
    return {address, 0, bytes};
  }

 private:
  std::mutex mutex_;
  std::map<std::byte*, std::size_t> sizes_;
};

[[noreturn]] void fail_transfer(const std::string& name, bool writing, const std::string& reason) {
  fail(Failure::io, "cuFile cannot ", writing ? "write " : "read ", name, ": ", reason);
}

}  // namespace

void QueuedCall::check(const std::string& name, bool writing) const {
  if (moved < 0) fail_transfer(name, writing, explain(static_cast<int>(-moved)));
  if (std::cmp_not_equal(moved, bytes)) fail_transfer(name, writing, "it ended early");
}

StoragePath judge(const Evidence& evidence) {
  if (evidence.tally && evidence.tally->posix > 0) return StoragePath::compat;
  if (evidence.tally && evidence.tally->direct > 0) return StoragePath::direct;
  // By default cuFile writes to these two through POSIX, even with compatibility mode forbidden.
  const bool writes_by_posix =
      evidence.writing && (evidence.file_system == gpfs || evidence.file_system == weka);
  if (!evidence.compat_allowed) return writes_by_posix ? StoragePath::unknown : StoragePath::direct;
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

void Session::add_buffer(std::byte* device, std::size_t bytes) const {
  const cuda::Current current(context_);
  if (const Status status = add_buffer_(device, bytes, 0); status.error != 0) {
    fail(Failure::unavailable, "cuFile refused to register ", bytes,
         " bytes: ", explain(status.error));
  }
  Registry::get().add(device, bytes);
}

void Session::remove_buffer(std::byte* device) const {
  const cuda::Current current(context_);
  Registry::get().remove(device);
  remove_buffer_(device);
}

void Session::transfer(Handle handle, const std::string& name, bool writing, std::byte* device,
                       FileRange range) const {
  const cuda::Current current(context_);
  for (std::size_t done = 0; done < range.bytes;) {
    const auto offset = static_cast<off_t>(range.offset + done);
    const Target target = Registry::get().locate(device + done, range.bytes - done);
    const ssize_t moved = writing ? write_(handle, target.base, target.bytes, offset, target.offset)
                                  : read_(handle, target.base, target.bytes, offset, target.offset);
    if (moved == 0) fail_transfer(name, writing, "it ended early");
    if (moved == -1) fail_transfer(name, writing, system_message(errno));
    if (moved < 0) fail_transfer(name, writing, explain(static_cast<int>(-moved)));
    done += moved;
  }
}

void Session::queue(Handle handle, const Stream& stream, bool writing, std::byte* device,
                    FileRange range, std::deque<QueuedCall>& calls) const {
  const auto function = writing ? queue_write_ : queue_read_;
  if (function == nullptr) fail(Failure::unavailable, "cuFile has no streams before CUDA 12.2");
  const cuda::Current current(context_);
  for (std::size_t done = 0; done < range.bytes; done += calls.back().bytes) {
    const Target target = Registry::get().locate(device + done, range.bytes - done);
    calls.push_back({target.bytes, static_cast<off_t>(range.offset + done), target.offset});
    QueuedCall& call = calls.back();
    const Status status = function(handle, target.base, &call.bytes, &call.file_offset,
                                   &call.buffer_offset, &call.moved, stream.native());
    if (status.error != 0) {
      fail(Failure::unavailable, "cuFile refused a transfer in a stream: ", explain(status.error));
    }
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

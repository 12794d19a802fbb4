#include "ferry/storage.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <mutex>
#include <vector>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "ferry/launcher.hpp"
#include "ferry/trace.hpp"
#include "storage/cufile.hpp"

namespace ferry {
namespace {

constexpr std::array<std::string_view, 4> mode_names{"auto", "gds", "cufile", "staged"};
constexpr std::array<std::string_view, 4> path_names{"direct", "unknown", "compat", "staged"};

/// cuFile's calls block, so a disk's queue is kept full by several at once.
constexpr int cufile_threads = 4;
constexpr std::size_t cufile_task_bytes = std::size_t{16} << 20;

/// Below this, the page cache's reading ahead gains more than its copy costs.
constexpr std::size_t least_unbuffered_bytes = std::size_t{256} << 10;

void require_valid(const FileRange& range) {
  constexpr std::uint64_t limit = std::numeric_limits<off_t>::max();
  if (range.offset > limit || range.bytes > limit - range.offset) {
    fail(Failure::invalid_argument, "no file has ", range.bytes, " bytes at ", range.offset);
  }
}

/// Ranges of a file that lie one after another in memory.
class Layout {
 public:
  explicit Layout(std::span<const FileRange> ranges) : ranges_(ranges) {
    for (const FileRange& range : ranges) {
      require_valid(range);
      ends_.push_back(bytes() + range.bytes);
      if (range.bytes > 0) file_end_ = std::max(file_end_, range.offset + range.bytes);
    }
  }

  [[nodiscard]] std::size_t bytes() const { return ends_.empty() ? 0 : ends_.back(); }
  [[nodiscard]] std::uint64_t file_end() const { return file_end_; }

  /// Calls `visit(distance from start, range of the file)` for each part of a stretch of memory.
  template <typename Visit>
  void for_each(std::size_t start, std::size_t length, const Visit& visit) const {
    auto index = std::ranges::upper_bound(ends_, start) - ends_.begin();
    for (std::size_t done = 0; done < length; ++index) {
      const std::size_t left = ends_[index] - (start + done);
      const std::size_t part = std::min(left, length - done);
      visit(done, FileRange{ranges_[index].offset + ranges_[index].bytes - left, part});
      done += part;
    }
  }

 private:
  std::span<const FileRange> ranges_;
  std::vector<std::size_t> ends_;
  std::uint64_t file_end_ = 0;
};

int flags_for(Access access) { return access == Access::read ? O_RDONLY : O_RDWR | O_CREAT; }

/// FERRY_STORAGE chooses for a program that has left the choice open.
StorageMode steered(StorageMode mode) {
  const std::string name = process_environment()("FERRY_STORAGE").value_or("");
  if (mode != StorageMode::automatic || name.empty()) return mode;
  try {
    return parse_storage_mode(name);
  } catch (const Error& error) {
    fail(Failure::invalid_argument, "FERRY_STORAGE: ", error.what());
  }
}

}  // namespace

std::string_view to_string(StorageMode mode) { return mode_names.at(static_cast<int>(mode)); }
std::string_view to_string(StoragePath path) { return path_names.at(static_cast<int>(path)); }

StorageMode parse_storage_mode(std::string_view name) {
  const auto* found = std::ranges::find(mode_names, name);
  if (found == mode_names.end()) {
    fail(Failure::invalid_argument, "'", name,
         "' is no storage mode; choose auto, gds, cufile or staged");
  }
  return static_cast<StorageMode>(found - mode_names.begin());
}

struct Storage::State {
  State(const Context& context, const StorageOptions& options)
      : mode(steered(options.mode)), pipeline(context, options.pipeline) {
    if (mode == StorageMode::staged) {
      reason = "staging was asked for";
    } else if (mode == StorageMode::automatic && !cufile::kernel_supports_direct()) {
      reason = "the nvidia-fs driver is not loaded";
    } else {
      unless_strict(reason, [&] { session.emplace(context, mode == StorageMode::cufile); });
    }
  }

  /// Runs a step towards cuFile. If it fails, keeps the reason, or in strict mode throws it.
  void unless_strict(std::string& why_not, const std::function<void()>& step) const {
    try {
      step();
    } catch (const Error& error) {
      if (mode == StorageMode::gds) {
        fail(Failure::unavailable, "GPUDirect Storage was demanded, but ", error.what());
      }
      why_not = error.what();
    }
  }

  StorageMode mode;
  std::mutex mutex;
  Pipeline pipeline;
  std::optional<cufile::Session> session;
  std::string reason;
};

Storage::Storage(const Context& context, StorageOptions options)
    : state_(std::make_shared<State>(context, options)) {}

struct File::State {
  State(const std::string& name, Access wanted) : file(name, flags_for(wanted)), access(wanted) {}

  void attach(std::shared_ptr<Storage::State> owner) {
    storage = std::move(owner);
    reason = storage->reason;
    std::string refusal;
    storage->unless_strict(refusal,
                           [&] { unbuffered.emplace(file.name(), flags_for(access) | O_DIRECT); });
    if (!storage->session) return;
    storage->unless_strict(reason, [&] {
      if (!unbuffered) fail(Failure::unavailable, "the file system has no O_DIRECT: ", refusal);
      handle = storage->session->add(*unbuffered);
      cufile::Evidence expected = storage->session->evidence();
      expected.tally.reset();
      note(cufile::judge(expected));
    });
  }

  void note(StoragePath taken) {
    path = used ? std::max(path, taken) : taken;
    if (path == StoragePath::direct) reason.clear();
    if (path == StoragePath::compat) reason = "cuFile works in its compatibility mode";
    if (path == StoragePath::unknown) reason = "this cuFile does not show which path it takes";
  }

  void transfer(const Stream& after, std::byte* device, const Layout& layout, bool writing) {
    const TraceRange range(writing ? "ferry file write" : "ferry file read");
    if (!storage) fail(Failure::invalid_argument, file.name(), " was opened for host memory only");
    if (writing && access == Access::read)
      fail(Failure::io, file.name(), " was opened for reading");
    if (!writing && layout.file_end() > file.size()) {
      fail(Failure::io, "cannot read ", file.name(), " up to byte ", layout.file_end(), ": it has ",
           file.size());
    }
    if (layout.bytes() == 0) return;
    const std::scoped_lock lock(storage->mutex);
    if (handle) {
      after.synchronize();
      if (through_cufile(device, layout, writing)) return;
    }
    staged(after, device, layout, writing);
  }

  /// False if cuFile failed, after which this file does without it.
  bool through_cufile(std::byte* device, const Layout& layout, bool writing) {
    const cufile::Session& session = *storage->session;
    bool complete = false;
    storage->unless_strict(reason, [&] {
      const std::optional<cufile::Tally> before = session.evidence().tally;
      std::atomic<std::size_t> next = 0;
      const std::size_t tasks = (layout.bytes() + cufile_task_bytes - 1) / cufile_task_bytes;
      run_in_parallel(static_cast<int>(std::min<std::size_t>(tasks, cufile_threads)), [&](int) {
        for (std::size_t start = 0; (start = next.fetch_add(cufile_task_bytes)) < layout.bytes();) {
          layout.for_each(start, std::min(cufile_task_bytes, layout.bytes() - start),
                          [&](std::size_t at, FileRange part) {
                            session.transfer(handle.get(), file.name(), writing,
                                             device + start + at, part);
                          });
        }
      });
      cufile::Evidence evidence = session.evidence();
      if (evidence.tally && before) {
        evidence.tally->direct -= before->direct;
        evidence.tally->posix -= before->posix;
      }
      note(cufile::judge(evidence));
      used = complete = true;
      if (storage->mode == StorageMode::gds && path != StoragePath::direct) {
        fail(Failure::unavailable, reason, " for ", file.name());
      }
    });
    if (!complete) handle.reset();
    return complete;
  }

  void staged(const Stream& after, std::byte* device, const Layout& layout, bool writing) {
    path = StoragePath::staged;
    const auto move_chunk = [&](std::size_t start, std::span<std::byte> chunk) {
      layout.for_each(start, chunk.size(), [&](std::size_t at, FileRange part) {
        const std::span<std::byte> bytes = chunk.subspan(at, part.bytes);
        writing ? file.write(bytes, part.offset) : read_fastest(bytes, part.offset);
      });
    };
    if (writing) {
      storage->pipeline.consume(after, device, layout.bytes(), move_chunk);
    } else {
      storage->pipeline.produce(after, device, layout.bytes(), move_chunk);
    }
  }

  /// What the page cache lacks comes straight from the disk, which is faster than through it.
  void read_fastest(std::span<std::byte> into, std::uint64_t offset) const {
    const bool cold =
        unbuffered && into.size() >= least_unbuffered_bytes && !file.cached(offset, into.size());
    if (!cold || !unbuffered->read_unbuffered(into, offset)) file.read(into, offset);
  }

  PosixFile file;
  Access access;
  std::shared_ptr<Storage::State> storage;
  std::optional<PosixFile> unbuffered;
  std::shared_ptr<void> handle;
  StoragePath path = StoragePath::staged;
  std::string reason = "the file was opened for host memory only";
  bool used = false;
};

File::File(const std::string& name, Access access) : state_(std::make_unique<State>(name, access)) {
  if (access == Access::create) state_->file.clear();
}

File::File(const Storage& storage, const std::string& name, Access access)
    : state_(std::make_unique<State>(name, access)) {
  // Emptied last, so that a refusal in strict mode leaves the old contents.
  state_->attach(storage.state_);
  if (access == Access::create) state_->file.clear();
}

File::File(File&&) noexcept = default;
File& File::operator=(File&&) noexcept = default;
File::~File() = default;

void File::read(const Stream& after, void* device, std::span<const FileRange> ranges) {
  state_->transfer(after, static_cast<std::byte*>(device), Layout(ranges), false);
}

void File::write(const Stream& after, const void* device, std::span<const FileRange> ranges) {
  state_->transfer(after, static_cast<std::byte*>(const_cast<void*>(device)), Layout(ranges), true);
}

void File::read(void* host, FileRange range) const {
  require_valid(range);
  state_->file.read({static_cast<std::byte*>(host), range.bytes}, range.offset);
}

void File::write(const void* host, FileRange range) const {
  require_valid(range);
  state_->file.write({static_cast<const std::byte*>(host), range.bytes}, range.offset);
}

std::uint64_t File::size() const { return state_->file.size(); }
void File::flush() const { state_->file.flush(); }
StoragePath File::path() const { return state_->path; }
const std::string& File::reason() const { return state_->reason; }

}  // namespace ferry

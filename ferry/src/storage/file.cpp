#include <fcntl.h>

#include "exchange/link.hpp"
#include "ferry/storage.hpp"
#include "storage/requests.hpp"

namespace ferry {

struct File::State {
  State(const std::string& name, Access wanted)
      : file(name, wanted == Access::read ? O_RDONLY : O_RDWR | O_CREAT), access(wanted) {}

  void require_writable() const {
    if (access == Access::read) fail(Failure::io, file.name(), " was opened for reading");
  }

  [[nodiscard]] FileTransfer describe(const void* memory, Span<const FileRange> ranges,
                                      bool writing) const {
    if (!device) fail(Failure::invalid_argument, file.name(), " was opened for host memory only");
    if (writing) require_writable();
    return {static_cast<std::byte*>(const_cast<void*>(memory)), FileLayout(ranges), writing};
  }

  void refuse_capture(const Stream& stream) const {
    if (!is_capturing(stream)) return;
    fail(Failure::unavailable, "a CUDA graph cannot capture a transfer of the file ", file.name());
  }

  void transfer(const Stream& after, const FileTransfer& transfer) {
    refuse_capture(after);
    requests->wait();
    device->transfer(after, transfer);
  }

  FileRequest start(const Stream& stream, FileTransfer transfer, FileOrder order) {
    refuse_capture(stream);
    return order == FileOrder::in_stream
               ? requests->start_in_stream(stream, std::move(transfer))
               : requests->start_in_background(stream, std::move(transfer));
  }

  PosixFile file;
  Access access;
  std::optional<DeviceFile> device;  ///< None for a file that serves host memory only.
  std::optional<Requests> requests;  ///< Present whenever `device` is.
};

File::File(const std::string& name, Access access) : state_(std::make_unique<State>(name, access)) {
  if (access == Access::create) state_->file.clear();
}

File::File(const Storage& storage, const std::string& name, Access access)
    : state_(std::make_unique<State>(name, access)) {
  state_->requests.emplace(state_->device.emplace(storage.state_, state_->file, access));
  // Emptied last, so that a refusal in strict mode leaves the old contents.
  if (access == Access::create) state_->file.clear();
}

File::File(File&&) noexcept = default;
File& File::operator=(File&&) noexcept = default;
File::~File() = default;

void File::read(const Stream& after, void* device, Span<const FileRange> ranges) {
  state_->transfer(after, state_->describe(device, ranges, false));
}

void File::write(const Stream& after, const void* device, Span<const FileRange> ranges) {
  state_->transfer(after, state_->describe(device, ranges, true));
}

FileRequest File::start_read(const Stream& stream, void* device, Span<const FileRange> ranges,
                             FileOrder order) {
  return state_->start(stream, state_->describe(device, ranges, false), order);
}

FileRequest File::start_write(const Stream& stream, const void* device,
                              Span<const FileRange> ranges, FileOrder order) {
  return state_->start(stream, state_->describe(device, ranges, true), order);
}

void File::read(void* host, FileRange range) const {
  require_valid(range);
  state_->file.read({static_cast<std::byte*>(host), range.bytes}, range.offset);
}

void File::write(const void* host, FileRange range) const {
  require_valid(range);
  state_->require_writable();
  state_->file.write({static_cast<const std::byte*>(host), range.bytes}, range.offset);
}

std::uint64_t File::size() const { return state_->file.size(); }

void File::flush() const {
  if (state_->requests) {
    state_->requests->wait();
    state_->requests->report_failure();
  }
  state_->file.flush();
}

StoragePath File::path() const {
  if (!state_->device) return StoragePath::staged;
  state_->requests->wait();
  return state_->device->path();
}

const std::string& File::reason() const {
  static const std::string host_only = "the file was opened for host memory only";
  if (!state_->device) return host_only;
  state_->requests->wait();
  return state_->device->reason();
}

}  // namespace ferry

#include "storage/stream_order.hpp"

#include <deque>
#include <exception>
#include <utility>

#include "core/parallel.hpp"
#include "cuda/api.hpp"

namespace ferry {
namespace {

/// cuFile cannot go on from a short transfer in a stream, and Linux cuts those of 2 GiB short.
constexpr std::size_t longest_queued_call = std::size_t{1} << 30;
constexpr int default_stream_threads = 8;

/// One transfer's work in a stream, with all that the driver and cuFile read when they reach it.
///
/// Staged data is read and written by host functions, between the stream's own copies. A stream
/// that waited for a thread which makes CUDA calls could deadlock, and these functions make none.
class QueuedTransfer {
 public:
  QueuedTransfer(DeviceFile& file, FileTransfer transfer, PinnedBuffer& staging)
      : file_(file), transfer_(std::move(transfer)), staging_(staging) {}

  void queue(const Stream& stream) {
    through_cufile_ = file_.try_cufile([&](const cufile::Session& session, cufile::Handle handle) {
      blocks_ = transfer_.layout.blocks(longest_queued_call);
      before_ = session.evidence().tally;
      for (const FilePiece& piece : blocks_.whole) {
        session.queue(handle, stream, transfer_.writing, transfer_.device + piece.start,
                      piece.range, calls_);
      }
    });
    if (!through_cufile_) {
      stage(stream, transfer_.device, transfer_.layout);
      return;
    }
    for (const FilePiece& end : blocks_.ends) {
      stage(stream, transfer_.device + end.start, end_layouts_.emplace_back(end));
    }
  }

  void conclude() {
    if (failure_) std::rethrow_exception(failure_);
    if (!through_cufile_) return;
    for (const cufile::QueuedCall& call : calls_) call.check(file_.name(), transfer_.writing);
    const std::scoped_lock lock(file_.storage().mutex);
    file_.note_cufile(blocks_, transfer_.writing, before_);
  }

 private:
  void stage(const Stream& stream, std::byte* device, const FileLayout& layout) {
    const Storage::State& storage = file_.storage();
    if (staging_.size() == 0) {
      const int threads =
          storage.chunks.threads > 0 ? storage.chunks.threads : default_stream_threads;
      staging_ = PinnedBuffer(storage.context, threads * storage.chunks.chunk_bytes);
    }
    for (std::size_t start = 0; start < layout.bytes(); start += staging_.size()) {
      const std::size_t bytes = std::min(staging_.size(), layout.bytes() - start);
      if (transfer_.writing) stream.copy(staging_.data(), device + start, bytes);
      queue_on_host(stream, [this, &layout, start, bytes] { move_staged(layout, start, bytes); });
      if (!transfer_.writing) stream.copy(device + start, staging_.data(), bytes);
    }
  }

  /// Fills or drains the staging buffer, with a thread for each chunk.
  void move_staged(const FileLayout& layout, std::size_t start, std::size_t bytes) const {
    const std::size_t chunk = file_.storage().chunks.chunk_bytes;
    run_in_parallel(static_cast<int>((bytes + chunk - 1) / chunk), [&](int index) {
      const std::size_t at = index * chunk;
      file_.move_on_host(layout, start + at, {staging_.data() + at, std::min(chunk, bytes - at)},
                         transfer_.writing);
    });
  }

  void queue_on_host(const Stream& stream, std::function<void()> work) {
    auto& step = steps_.emplace_back([this, work = std::move(work)] {
      try {
        if (!failure_) work();
      } catch (...) {
        failure_ = std::current_exception();
      }
    });
    const auto run = [](void* function) { (*static_cast<std::function<void()>*>(function))(); };
    cuda::Current(stream.context())->launch_host_function(stream.native(), run, &step);
  }

  DeviceFile& file_;
  FileTransfer transfer_;
  PinnedBuffer& staging_;
  bool through_cufile_ = false;
  FileBlocks blocks_;
  std::optional<cufile::Tally> before_;
  // A deque keeps its elements in place as it grows.
  std::deque<cufile::QueuedCall> calls_;
  std::deque<FileLayout> end_layouts_;
  std::deque<std::function<void()>> steps_;
  std::exception_ptr failure_;
};

}  // namespace

std::function<void()> queue_in_stream(DeviceFile& file, const Stream& stream, FileTransfer transfer,
                                      PinnedBuffer& staging) {
  const auto queued = std::make_shared<QueuedTransfer>(file, std::move(transfer), staging);
  try {
    queued->queue(stream);
  } catch (...) {
    stream.synchronize();  // What is in the stream already points into `queued`.
    throw;
  }
  return [queued] { queued->conclude(); };
}

}  // namespace ferry

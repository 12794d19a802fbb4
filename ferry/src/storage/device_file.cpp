#include "storage/device_file.hpp"

#include <fcntl.h>

#include <array>
#include <atomic>
#include <utility>

#include "core/parallel.hpp"
#include "ferry/trace.hpp"

namespace ferry {
namespace {

/// cuFile's calls block, so a disk's queue is kept full by several at once.
constexpr std::size_t cufile_threads = 4;
constexpr std::size_t cufile_task_bytes = std::size_t{16} << 20;

/// Below this, the page cache's reading ahead and merging of writes gain more than they cost.
constexpr std::size_t least_bulk_bytes = std::size_t{256} << 10;

std::size_t total_bytes(const std::vector<FilePiece>& pieces) {
  std::size_t total = 0;
  for (const FilePiece& piece : pieces) total += piece.range.bytes;
  return total;
}

const std::string& why_not_direct(StoragePath path) {
  static const std::array<std::string, 4> reasons{
      "", "this cuFile does not show which path it takes", "cuFile works in its compatibility mode",
      "most of the data was in parts of 4 KiB blocks, which go through the host"};
  return reasons.at(static_cast<int>(path));
}

}  // namespace

DeviceFile::DeviceFile(std::shared_ptr<Storage::State> storage, const PosixFile& file,
                       Access access)
    : storage_(std::move(storage)), file_(file), refusal_(storage_->reason) {
  const bool writable = access != Access::read;
  std::string no_direct;
  storage_->unless_strict(
      no_direct, [&] { unbuffered_.emplace(name(), (writable ? O_RDWR : O_RDONLY) | O_DIRECT); });
  if (!storage_->session) return;
  storage_->unless_strict(refusal_, [&] {
    if (!unbuffered_) fail(Failure::unavailable, "the file system has no O_DIRECT: ", no_direct);
    handle_ = storage_->session->add(*unbuffered_);
    cufile::Evidence expected = storage_->session->evidence();
    expected.tally.reset();
    cufile_path_ = judge(expected, writable);
    staged_ = false;
  });
}

StoragePath DeviceFile::judge(cufile::Evidence evidence, bool writing) const {
  evidence.writing = writing;
  evidence.file_system = file_.file_system();
  return cufile::judge(evidence);
}

StoragePath DeviceFile::path() const {
  return staged_ || end_bytes_ > whole_bytes_ ? StoragePath::staged : cufile_path_;
}

const std::string& DeviceFile::reason() const {
  return staged_ ? refusal_ : why_not_direct(path());
}

void DeviceFile::transfer(const Stream& after, const FileTransfer& transfer) {
  const auto& [device, layout, writing] = transfer;
  const TraceRange range(writing ? "ferry file write" : "ferry file read");
  if (!writing && layout.file_end() > file_.size()) {
    fail(Failure::io, "cannot read ", name(), " up to byte ", layout.file_end(), ": it has ",
         file_.size());
  }
  if (layout.bytes() == 0) return;
  const std::scoped_lock lock(storage_->mutex);
  if (handle_ && through_cufile(after, transfer)) return;
  note_staged();
  stage(after, device, layout, writing);
}

bool DeviceFile::try_cufile(
    const std::function<void(const cufile::Session&, cufile::Handle)>& work) {
  if (!handle_ || staged_) return false;
  bool complete = false;
  storage_->unless_strict(refusal_, [&] {
    work(*storage_->session, handle_.get());
    complete = true;
  });
  if (!complete) note_staged();
  return complete;
}

/// cuFile gets whole blocks only: it is slower for parts of blocks, and may write them by POSIX.
bool DeviceFile::through_cufile(const Stream& after, const FileTransfer& transfer) {
  after.synchronize();
  const FileBlocks blocks = transfer.layout.blocks(cufile_task_bytes);
  std::optional<cufile::Tally> before;
  const bool complete = try_cufile([&](const cufile::Session& session, cufile::Handle handle) {
    before = session.evidence().tally;
    const std::size_t tasks = (transfer.layout.bytes() + cufile_task_bytes - 1) / cufile_task_bytes;
    std::atomic<std::size_t> next = 0;
    run_in_parallel(static_cast<int>(std::min(tasks, cufile_threads)), [&](int) {
      for (std::size_t index = 0; (index = next++) < blocks.whole.size();) {
        const FilePiece& piece = blocks.whole[index];
        session.transfer(handle, name(), transfer.writing, transfer.device + piece.start,
                         piece.range);
      }
    });
  });
  if (!complete) return false;
  for (const FilePiece& end : blocks.ends) {
    stage(after, transfer.device + end.start, FileLayout(end), transfer.writing);
  }
  note_cufile(blocks, transfer.writing, before);
  return true;
}

void DeviceFile::note_cufile(const FileBlocks& blocks, bool writing,
                             const std::optional<cufile::Tally>& before) {
  end_bytes_ += total_bytes(blocks.ends);
  if (blocks.whole.empty()) return;
  cufile::Evidence evidence = storage_->session->evidence();
  if (evidence.tally && before) {
    evidence.tally->direct -= before->direct;
    evidence.tally->posix -= before->posix;
  }
  const StoragePath taken = judge(evidence, writing);
  cufile_path_ = whole_bytes_ > 0 ? std::max(cufile_path_, taken) : taken;
  whole_bytes_ += total_bytes(blocks.whole);
  if (storage_->mode == StorageMode::gds && taken != StoragePath::direct) {
    fail(Failure::unavailable, "GPUDirect Storage was demanded, but ", why_not_direct(taken),
         " for ", name());
  }
}

void DeviceFile::stage(const Stream& after, std::byte* device, const FileLayout& layout,
                       bool writing) const {
  const auto move_chunk = [&](std::size_t start, Span<std::byte> chunk) {
    move_on_host(layout, start, chunk, writing);
  };
  if (writing) {
    storage_->pipeline.consume(after, device, layout.bytes(), move_chunk);
  } else {
    storage_->pipeline.produce(after, device, layout.bytes(), move_chunk);
  }
}

void DeviceFile::move_on_host(const FileLayout& layout, std::size_t start, Span<std::byte> host,
                              bool writing) const {
  layout.for_each(start, host.size(), [&](std::size_t at, FileRange part) {
    const std::span<std::byte> bytes(host.data() + at, part.bytes);
    const bool bulk = part.bytes >= least_bulk_bytes;
    if (writing) {
      file_.write(bytes, part.offset);
      if (bulk) write_back_.start(part);
    } else {
      // What the page cache lacks comes straight from the disk, which is faster than through it.
      const bool cold = bulk && unbuffered_ && !file_.cached(part.offset, part.bytes);
      if (!cold || !unbuffered_->read_unbuffered(bytes, part.offset))
        file_.read(bytes, part.offset);
    }
  });
}

}  // namespace ferry

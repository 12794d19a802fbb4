#pragma once

#include <memory>
#include <optional>
#include <string>

#include "storage/layout.hpp"
#include "storage/storage_state.hpp"
#include "storage/write_back.hpp"

namespace ferry {

/// What one call asks to have moved between a file and device memory.
struct FileTransfer {
  std::byte* device = nullptr;
  FileLayout layout;
  bool writing = false;
};

/// A file's way to device memory, and the record of which path its data has taken.
class DeviceFile {
 public:
  DeviceFile(std::shared_ptr<Storage::State> storage, const PosixFile& file, Access access);

  /// Starts after the work in `after`, and returns when the data has arrived.
  void transfer(const Stream& after, const FileTransfer& transfer);

  /// Moves the part of `layout` from `start` on between the file and `host`. It makes no CUDA
  /// call, and any number of threads may call it.
  void move_on_host(const FileLayout& layout, std::size_t start, Span<std::byte> host,
                    bool writing) const;

  /// Runs `work` with cuFile's handle of the file. False if there is none, or if `work` fails,
  /// after which this file does without cuFile.
  bool try_cufile(const std::function<void(const cufile::Session&, cufile::Handle)>& work);
  /// Records a transfer by cuFile that has ended, and in strict mode throws unless it was direct.
  /// `before` is cuFile's tally from its start.
  void note_cufile(const FileBlocks& blocks, bool writing,
                   const std::optional<cufile::Tally>& before);
  void note_staged() { staged_ = true; }

  [[nodiscard]] StoragePath path() const;
  [[nodiscard]] const std::string& reason() const;
  [[nodiscard]] Storage::State& storage() const { return *storage_; }
  [[nodiscard]] const std::string& name() const { return file_.name(); }

 private:
  [[nodiscard]] StoragePath judge(cufile::Evidence evidence, bool writing) const;
  bool through_cufile(const Stream& after, const FileTransfer& transfer);
  void stage(const Stream& after, std::byte* device, const FileLayout& layout, bool writing) const;

  std::shared_ptr<Storage::State> storage_;
  const PosixFile& file_;
  mutable WriteBack write_back_{file_};
  std::optional<PosixFile> unbuffered_;
  std::shared_ptr<void> handle_;
  std::string refusal_;  ///< Why cuFile is not used.
  bool staged_ = true;
  StoragePath cufile_path_ = StoragePath::direct;  ///< The worst so far, or else the one expected.
  std::size_t whole_bytes_ = 0;                    ///< What cuFile has moved.
  std::size_t end_bytes_ = 0;                      ///< What it was spared, as parts of blocks.
};

}  // namespace ferry

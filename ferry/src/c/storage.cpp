#include "ferry/storage.hpp"

#include "c/handles.hpp"

using namespace ferry;
using namespace ferry::c;

struct ferry_file {
  File file;
};

ferry_status ferry_file_open(const ferry_context* context, const char* name, int access,
                             const char* mode, ferry_file** file) {
  return create(file, [&] {
    if (access < FERRY_READ || access > FERRY_CREATE)
      fail(Failure::invalid_argument, access, " is no kind of access");
    const std::string path = &need(name, "the file's name");
    const StorageMode wanted = parse_storage_mode(mode != nullptr ? mode : "auto");
    if (const std::optional<Context>& device = need(context, "the context").device) {
      return new ferry_file{File(Storage(*device, {wanted}), path, static_cast<Access>(access))};
    }
    if (wanted == StorageMode::gds) fail(Failure::unavailable, "GPUDirect Storage needs a GPU");
    return new ferry_file{File(path, static_cast<Access>(access))};
  });
}

void ferry_file_close(ferry_file* file) { delete file; }

ferry_status ferry_file_read(ferry_file* file, const ferry_stream* stream, void* device,
                             size_t bytes, int64_t offset) {
  return guarded([&] {
    File& source = need(file, "the file").file;
    const FileRange range{static_cast<std::uint64_t>(offset), bytes};
    need(stream, "the stream").device ? source.read(*stream->device, device, range)
                                      : source.read(device, range);
  });
}

ferry_status ferry_file_write(ferry_file* file, const ferry_stream* stream, const void* device,
                              size_t bytes, int64_t offset) {
  return guarded([&] {
    File& target = need(file, "the file").file;
    const FileRange range{static_cast<std::uint64_t>(offset), bytes};
    need(stream, "the stream").device ? target.write(*stream->device, device, range)
                                      : target.write(device, range);
  });
}

ferry_status ferry_file_flush(const ferry_file* file) {
  return guarded([&] { need(file, "the file").file.flush(); });
}

const char* ferry_file_path(const ferry_file* file) {
  return file != nullptr ? to_string(file->file.path()).data() : nullptr;
}

const char* ferry_file_reason(const ferry_file* file) {
  return file != nullptr ? file->file.reason().c_str() : nullptr;
}

#include "ferry/storage.hpp"

#include <vector>

#include "c/handles.hpp"

using namespace ferry;
using namespace ferry::c;

struct ferry_file {
  File file;
  std::optional<Storage> storage;  ///< None for the host.
};

struct ferry_request {
  FileRequest request;
};

struct ferry_registration {
  StorageRegistration registration;
  std::string reason;
};

namespace {

std::vector<FileRange> from_c(const ferry_file_range* ranges, int count) {
  std::vector<FileRange> result;
  for (const ferry_file_range& range : array(ranges, count, "the list of ranges")) {
    result.push_back({static_cast<std::uint64_t>(range.offset), range.bytes});
  }
  return result;
}

void move_now(File& file, const Stream* stream, const void* memory,
              const std::vector<FileRange>& ranges, bool writing) {
  auto* next = static_cast<std::byte*>(const_cast<void*>(memory));
  if (stream != nullptr) {
    writing ? file.write(*stream, next, ranges) : file.read(*stream, next, ranges);
    return;
  }
  for (const FileRange& range : ranges) {
    writing ? file.write(next, range) : file.read(next, range);
    next += range.bytes;
  }
}

ferry_status move_ranges(ferry_file* file, const ferry_stream* stream, const void* memory,
                         const ferry_file_range* ranges, int count, bool writing) {
  return guarded([&] {
    move_now(need(file, "the file").file, need(stream, "the stream").get(), memory,
             from_c(ranges, count), writing);
  });
}

ferry_status start_ranges(ferry_file* handle, const ferry_stream* stream, const void* memory,
                          const ferry_file_range* ranges, int count, int order, bool writing,
                          ferry_request** request) {
  if (request != nullptr) *request = nullptr;
  return guarded([&] {
    if (order != FERRY_BACKGROUND && order != FERRY_IN_STREAM) {
      fail(Failure::invalid_argument, order, " is neither FERRY_BACKGROUND nor FERRY_IN_STREAM");
    }
    File& file = need(handle, "the file").file;
    const Stream* queue = need(stream, "the stream").get();
    const std::vector<FileRange> list = from_c(ranges, count);
    const auto kind = static_cast<FileOrder>(order);
    FileRequest started;
    if (queue == nullptr) {
      move_now(file, nullptr, memory, list, writing);
    } else {
      started = writing ? file.start_write(*queue, memory, list, kind)
                        : file.start_read(*queue, const_cast<void*>(memory), list, kind);
    }
    if (request != nullptr) *request = new ferry_request{started};
  });
}

}  // namespace

ferry_status ferry_file_open(const ferry_context* context, const char* name, int access,
                             const char* mode, ferry_file** file) {
  return create(file, [&] {
    if (access < FERRY_READ || access > FERRY_CREATE)
      fail(Failure::invalid_argument, access, " is no kind of access");
    const std::string path = &need(name, "the file's name");
    const StorageMode wanted = parse_storage_mode(mode != nullptr ? mode : "auto");
    if (const std::optional<Context>& device = need(context, "the context").device) {
      const Storage storage(*device, {wanted});
      return new ferry_file{File(storage, path, static_cast<Access>(access)), storage};
    }
    if (wanted == StorageMode::gds) fail(Failure::unavailable, "GPUDirect Storage needs a GPU");
    return new ferry_file{File(path, static_cast<Access>(access)), {}};
  });
}

void ferry_file_close(ferry_file* file) { delete file; }

ferry_status ferry_file_read(ferry_file* file, const ferry_stream* stream, void* device,
                             size_t bytes, int64_t offset) {
  const ferry_file_range range{offset, bytes};
  return ferry_file_read_ranges(file, stream, device, &range, 1);
}

ferry_status ferry_file_write(ferry_file* file, const ferry_stream* stream, const void* device,
                              size_t bytes, int64_t offset) {
  const ferry_file_range range{offset, bytes};
  return ferry_file_write_ranges(file, stream, device, &range, 1);
}

ferry_status ferry_file_read_ranges(ferry_file* file, const ferry_stream* stream, void* device,
                                    const ferry_file_range* ranges, int count) {
  return move_ranges(file, stream, device, ranges, count, false);
}

ferry_status ferry_file_write_ranges(ferry_file* file, const ferry_stream* stream,
                                     const void* device, const ferry_file_range* ranges,
                                     int count) {
  return move_ranges(file, stream, device, ranges, count, true);
}

ferry_status ferry_file_start_read(ferry_file* file, const ferry_stream* stream, void* device,
                                   const ferry_file_range* ranges, int count, int order,
                                   ferry_request** request) {
  return start_ranges(file, stream, device, ranges, count, order, false, request);
}

ferry_status ferry_file_start_write(ferry_file* file, const ferry_stream* stream,
                                    const void* device, const ferry_file_range* ranges, int count,
                                    int order, ferry_request** request) {
  return start_ranges(file, stream, device, ranges, count, order, true, request);
}

ferry_status ferry_request_done(const ferry_request* request, int* done) {
  return guarded([&] {
    need(done, "the place for the answer") = need(request, "the request").request.done() ? 1 : 0;
  });
}

ferry_status ferry_request_wait(const ferry_request* request) {
  return guarded([&] { need(request, "the request").request.wait(); });
}

void ferry_request_destroy(ferry_request* request) { delete request; }

ferry_status ferry_file_register(const ferry_file* file, void* device, size_t bytes,
                                 ferry_registration** registration) {
  return create(registration, [&] {
    const std::optional<Storage>& storage = need(file, "the file").storage;
    if (!storage) return new ferry_registration{{}, "the memory is the host's"};
    const StorageRegistration made(*storage, device, bytes);
    return new ferry_registration{made, made.reason()};
  });
}

const char* ferry_registration_reason(const ferry_registration* registration) {
  return registration != nullptr ? registration->reason.c_str() : nullptr;
}

void ferry_registration_destroy(ferry_registration* registration) { delete registration; }

ferry_status ferry_file_size(const ferry_file* file, int64_t* bytes) {
  return guarded([&] {
    need(bytes, "the place for the size") =
        static_cast<int64_t>(need(file, "the file").file.size());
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

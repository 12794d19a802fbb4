#include "ferry/storage.hpp"

#include "bench/bench.hpp"
#include "core/text.hpp"
#include "specimen.hpp"

namespace ferry::tool {
namespace {

using Move = std::function<void(std::byte* memory, FileRange range)>;

struct Way {
  std::function<std::string()> name;  ///< Known for certain only after a transfer.
  Move write;
  Move read;
};

void sweep(Bench& bench, const ScratchFile& scratch, const File& file, Specimen& memory,
           const Way& way) {
  const std::size_t first = bench.results.size();
  for (const std::size_t bytes : bench.sizes) {
    const FileRange range{0, bytes};
    const std::uint64_t seed = bench.results.size() + 1;
    bool cold = true;
    const auto evict = [&] { cold &= scratch.evict(); };
    const auto read = [&] { way.read(memory.data(), range); };
    memory.fill(bytes, seed);
    bench.measure("storage", "write and flush", bytes,
                  {[&] { way.write(memory.data(), range); }, [&] { file.flush(); }, evict});
    memory.fill(bytes, 0);
    cold = true;
    bench.measure("storage", "read", bytes, {read, [] {}, evict});
    bench.results.back().path += cold ? " cold" : " (the cache cannot be emptied)";
    memory.verify(bytes, seed, way.name());
  }
  for (std::size_t i = first; i < bench.results.size(); ++i) {
    bench.results[i].path += ", " + way.name();
  }
}

void through_host(Bench& bench, const ScratchFile& scratch) {
  const File file(scratch.name(), Access::create);
  Specimen memory(std::nullopt, MemoryKind::pageable, bench.sizes.back());
  sweep(bench, scratch, file, memory,
        {[] { return "host"; }, [&](auto* data, FileRange range) { file.write(data, range); },
         [&](auto* data, FileRange range) { file.read(data, range); }});
}

void through_device(Bench& bench, const ScratchFile& scratch, StorageMode mode) {
  const Stream stream(bench.context.value());
  const Storage storage(stream.context(), {mode});
  File file(storage, scratch.name(), Access::update);
  if (mode == StorageMode::cufile && file.path() == StoragePath::staged) {
    bench.skipped.push_back({"storage, cuFile", file.reason()});
    return;
  }
  Specimen memory(bench.context, MemoryKind::device, bench.sizes.back());
  const StorageRegistration registration(storage, memory.data(), bench.sizes.back());
  sweep(bench, scratch, file, memory,
        {[&] { return text("device ", to_string(file.path())); },
         [&](auto* data, FileRange range) { file.write(stream, data, range); },
         [&](auto* data, FileRange range) { file.read(stream, data, range); }});
}

}  // namespace

void bench_storage(Bench& bench) {
  const ScratchFile scratch(bench.directory);
  if (!bench.context) {
    through_host(bench, scratch);
    return;
  }
  through_device(bench, scratch, StorageMode::staged);
  through_device(bench, scratch, StorageMode::cufile);
}

}  // namespace ferry::tool

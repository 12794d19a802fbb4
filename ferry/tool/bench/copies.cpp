#include <cstring>

#include "bench/bench.hpp"
#include "specimen.hpp"

namespace ferry::tool {
namespace {

using Copy = std::function<void(std::byte* to, const std::byte* from, std::size_t bytes)>;

void sweep(Bench& bench, const std::string& group, const std::string& path, Specimen& to,
           Specimen& from, const Copy& copy, const Stream* stream) {
  for (const std::size_t bytes : bench.sizes) {
    from.fill(bytes, 1);
    to.fill(bytes, 2);
    bench.measure(group, path, bytes,
                  {[&] { copy(to.data(), from.data(), bytes); },
                   [&] {
                     if (stream != nullptr) stream->synchronize();
                   }});
    to.verify(bytes, 1, path);
  }
}

Copy in(const Stream& stream) {
  return [&](auto* to, auto* from, std::size_t bytes) { stream.copy(to, from, bytes); };
}

Specimen largest(const Bench& bench, MemoryKind kind) {
  return {bench.context, kind, bench.sizes.back()};
}

}  // namespace

void bench_host(Bench& bench) {
  Specimen from = largest(bench, MemoryKind::pageable);
  Specimen to = largest(bench, MemoryKind::pageable);
  sweep(bench, "host", "memcpy", to, from, std::memcpy, nullptr);
}

void bench_pinned(Bench& bench) {
  const Stream stream(bench.context.value());
  Specimen host = largest(bench, MemoryKind::pinned);
  Specimen device = largest(bench, MemoryKind::device);
  sweep(bench, "pinned", "upload", device, host, in(stream), &stream);
  sweep(bench, "pinned", "download", host, device, in(stream), &stream);
}

void bench_pageable(Bench& bench) {
  const Stream stream(bench.context.value());
  Specimen host = largest(bench, MemoryKind::pageable);
  Specimen device = largest(bench, MemoryKind::device);
  Pipeline pipeline(stream.context());
  sweep(bench, "pageable", "upload, plain", device, host, in(stream), &stream);
  sweep(
      bench, "pageable", "upload, pipelined", device, host,
      [&](auto* to, auto* from, std::size_t bytes) { pipeline.upload(stream, to, from, bytes); },
      nullptr);
  sweep(bench, "pageable", "download, plain", host, device, in(stream), &stream);
  sweep(
      bench, "pageable", "download, pipelined", host, device,
      [&](auto* to, auto* from, std::size_t bytes) { pipeline.download(stream, to, from, bytes); },
      nullptr);
}

void bench_device(Bench& bench) {
  const Stream stream(bench.context.value());
  Specimen from = largest(bench, MemoryKind::device);
  Specimen to = largest(bench, MemoryKind::device);
  sweep(bench, "device", "copy", to, from, in(stream), &stream);
  bench.notes.emplace_back(
      "A device copy reads and writes each byte, so the memory's traffic is twice the rate shown. "
      "Data that fits the L2 cache measures the cache.");
}

}  // namespace ferry::tool

#include "gpu/gpu_backend.hpp"

#include <algorithm>
#include <bit>
#include <ferry/error.hpp>

#include "gpu/programs.hpp"

namespace sonotile::core::gpu {
namespace {

/// Queued work may still use memory that is about to be freed, when an error unwinds the run.
void drain_stream(const ferry::Stream& stream) noexcept {
  try {
    stream.synchronize();
  } catch (const ferry::Error&) {  // NOLINT(bugprone-empty-catch): a dead device uses nothing.
  }
}

}  // namespace

/// Fetches have a stream of their own, so the next steps run meanwhile.
class GpuBackend::DeviceMirror final : public Mirror {
 public:
  DeviceMirror(const GpuBackend& backend, std::size_t bytes)
      : backend_(backend),
        fetch_stream_(backend.device_.context),
        host_(backend.device_.context, bytes),
        device_(backend.device_.context, bytes),
        written_(backend.device_.context) {}
  DeviceMirror(const DeviceMirror&) = delete;
  DeviceMirror& operator=(const DeviceMirror&) = delete;
  ~DeviceMirror() override {
    drain_stream(backend_.stream_);
    drain_stream(fetch_stream_);
    backend_.device_.budget->refund(device_.size());
  }

  std::byte* on_host() override { return host_.data(); }
  std::byte* on_device() override { return device_.data(); }
  void send(std::size_t bytes) override {
    backend_.stream_.copy(device_.data(), host_.data(), bytes);
  }
  void fetch(std::size_t bytes) override {
    written_.record(backend_.stream_);
    fetch_stream_.wait(written_);
    fetch_stream_.copy(host_.data(), device_.data(), bytes);
  }
  void wait() override { backend_.synchronize(fetch_stream_); }

 private:
  const GpuBackend& backend_;
  ferry::Stream fetch_stream_;
  ferry::PinnedBuffer host_;
  ferry::DeviceBuffer device_;
  ferry::Event written_;
};

GpuBackend::GpuBackend(const Device& device, ThreadPool& pool)
    : device_(device),
      pool_(pool),
      stream_(device.context),
      storage_(device.context, {device.storage}) {}

GpuBackend::~GpuBackend() { drain(); }

void GpuBackend::drain() noexcept { drain_stream(stream_); }

void GpuBackend::synchronize(const ferry::Stream& stream) const {
  if (fabric_ != nullptr) {
    fabric_->synchronize(stream);
  } else {
    stream.synchronize();
  }
}

void* GpuBackend::allocate_bytes(std::size_t bytes) {
  device_.budget->spend(bytes);
  const std::size_t words = ceil_div(bytes, sizeof(std::uint32_t));
  void* data = memory_.emplace_back(device_.context, words * sizeof(std::uint32_t)).data();
  stream_.fill32(data, 0, words);
  return data;
}

void GpuBackend::fill(float* values, Index count, float value) {
  stream_.fill32(values, std::bit_cast<std::uint32_t>(value), count);
}

void GpuBackend::upload(void* to, const void* from, std::size_t bytes) {
  stream_.copy(to, from, bytes);
  stream_.synchronize();
}

void GpuBackend::download(void* to, const void* from, std::size_t bytes) {
  upload(to, from, bytes);
}

void GpuBackend::copy(void* to, const void* from, const ferry::Runs& runs) {
  stream_.copy(to, from, runs);
}

std::unique_ptr<Mirror> GpuBackend::mirror(std::size_t bytes) {
  device_.budget->spend(bytes);
  return std::make_unique<DeviceMirror>(*this, bytes);
}

void GpuBackend::read(const FileRegion& region, void* to, std::size_t bytes) {
  ferry::File file(storage_, region.path, ferry::Access::read);
  file.read(stream_, to, {static_cast<std::uint64_t>(region.offset), bytes});
  note_path(file);
}

void GpuBackend::write(const FileRegion& region, const void* from, std::size_t bytes) {
  ferry::File file(storage_, region.path, ferry::Access::update);
  file.write(stream_, from, {static_cast<std::uint64_t>(region.offset), bytes});
  file.flush();
  note_path(file);
}

void GpuBackend::note_path(const ferry::File& file) {
  worst_path_ = std::max(worst_path_.value_or(file.path()), file.path());
}

std::string GpuBackend::storage_path() const {
  return worst_path_ ? std::string(to_string(*worst_path_)) : "";
}

long long GpuBackend::convert(const Conversion& conversion) {
  if (!conversion_) {
    const jit::Binary binary = device_.compiler->compile(conversion_program());
    conversion_ = ferry::Module(device_.context, binary.image.data()).kernel("convert_field");
  }
  long long suspect = conversion_work::no_suspect;
  const ferry::DeviceBuffer least(device_.context, sizeof suspect);
  upload(least.data(), &suspect, sizeof suspect);
  const auto blocks =
      std::min<Index>(1024, ceil_div<Index>(conversion.count, Index{16} * point_threads));
  (*conversion_)(stream_, {.grid = {static_cast<unsigned>(blocks)}, .block = {point_threads}},
                 conversion, least.as<long long>());
  download(&suspect, least.data(), sizeof suspect);
  return suspect;
}

void GpuBackend::anticipate(const SlabTraits& traits, int rows, std::span<const Stage> examples) {
  anticipate_plane_stages({.traits = traits, .rows = rows}, examples, device_.context.device(),
                          *device_.compiler);
}

void GpuBackend::bind(const SlabTraits& traits, const SlabView& slab,
                      std::span<const PencilView> parts, std::span<const Stage> examples) {
  kernels_ = std::make_unique<KernelSet>(stream_, traits, slab, parts);
  kernels_->build(examples, choose_plane_tiling(kernels_->geometry(), kernels_->limits()),
                  *device_.compiler, pool_);
}

}  // namespace sonotile::core::gpu

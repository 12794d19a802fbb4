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

ferry::Launch launch_for(Index items) {
  return {.grid = {static_cast<unsigned>(std::clamp<Index>(items, 1, 2048))},
          .block = {point_threads}};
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
    : GpuBackend(device, pool, ferry::Storage(device.context, {device.storage})) {}

GpuBackend::GpuBackend(const Device& device, ThreadPool& pool, ferry::Storage storage)
    : device_(device),
      planner_(*device.compiler, device.limits),
      pool_(pool),
      stream_(device.context),
      storage_(std::move(storage)) {}

GpuBackend::~GpuBackend() {
  drain();
  for (const ferry::DeviceBuffer& buffer : memory_) device_.budget->refund(buffer.size());
}

void GpuBackend::drain() noexcept { drain_stream(stream_); }

void GpuBackend::synchronize(const ferry::Stream& stream) const {
  if (fabric_ != nullptr) {
    fabric_->synchronize(stream);
  } else {
    stream.synchronize();
  }
}

void* GpuBackend::allocate_bytes(std::size_t bytes) {
  bytes = round_up(bytes, sizeof(std::uint32_t));
  void* data = device_.budget->spend_on(
      bytes, [&] { return memory_.emplace_back(device_.context, bytes).data(); });
  stream_.fill32(data, 0, bytes / sizeof(std::uint32_t));
  return data;
}

void GpuBackend::release(void* memory) noexcept {
  drain();
  const auto buffer = std::ranges::find(memory_, memory, &ferry::DeviceBuffer::data);
  device_.budget->refund(buffer->size());
  memory_.erase(buffer);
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
  return device_.budget->spend_on(bytes,
                                  [&] { return std::make_unique<DeviceMirror>(*this, bytes); });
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
  if (worst_path_ == file.path()) storage_reason_ = file.reason();
}

std::string GpuBackend::storage_path() const {
  return worst_path_ ? std::string(to_string(*worst_path_)) : "";
}

void GpuBackend::apply(const FieldJob& job) {
  constexpr std::array<const char*, std::variant_size_v<FieldJob>> entries{
      "import_array",   "gather_values", "search_rows",  "pad_field",
      "split_segments", "reorder_rows",  "compare_means"};
  const bool imports = std::holds_alternative<Import>(job);
  std::optional<ferry::Module>& module = imports ? import_module_ : field_module_;
  if (!module) {
    const jit::Binary binary =
        device_.compiler->compile(imports ? import_program() : field_program());
    module.emplace(device_.context, binary.image.data());
  }
  const ferry::Kernel kernel = module->kernel(entries.at(job.index()));
  std::visit([&](const auto& kind) { kernel(stream_, launch_for(kind.items()), kind); }, job);
}

void GpuBackend::apply(const Call& items) {
  const Kernel& kernel = items.kernel();
  if (!item_kernels_.contains(&kernel)) {
    const jit::Binary binary = device_.compiler->compile(program_of(kernel, {}, Tiling{}));
    item_kernels_.emplace(
        &kernel, ferry::Module(device_.context, binary.image.data()).kernel(entry_of(kernel)));
  }
  item_kernels_.at(&kernel).launch(stream_, launch_for(kernel.count(nullptr, items.job())),
                                   std::array{const_cast<void*>(items.job())});
}

void GpuBackend::bind(const SlabShape& traits, const SlabView& slab,
                      std::span<const PencilView> parts, std::span<const Stage> examples) {
  kernels_ = std::make_unique<KernelSet>(stream_, device_.limits, traits, slab, parts);
  kernels_->build(examples, *device_.compiler, pool_);
}

}  // namespace sonotile::core::gpu

#include "gpu/gpu_backend.hpp"

#include <bit>
#include <ferry/error.hpp>

#include "gpu/programs.hpp"
#include "model/error.hpp"

namespace sonotile::gpu {
namespace {

/// The kernels need barriers that exited threads do not hold up, and constant parameters.
constexpr int oldest_architecture = 70;

Device open_one(const ferry::Driver& driver, int ordinal, const jit::Settings& settings) {
  const ferry::DeviceInfo info = ferry::describe_device(driver, ordinal);
  const int architecture = 10 * info.capability_major + info.capability_minor;
  if (architecture < oldest_architecture) {
    throw Error("GPU {} ({}) has compute capability {}.{}; 7.0 or later is needed", ordinal,
                info.name, info.capability_major, info.capability_minor);
  }
  auto compiler =
      std::make_shared<const jit::Compiler>(jit::Target{architecture, driver.version()}, settings);
  return {ferry::Context(driver, ordinal), std::move(compiler)};
}

/// Queued work may still use memory that is about to be freed, when an error unwinds the run.
void drain(const ferry::Stream& stream) noexcept {
  try {
    stream.synchronize();
  } catch (const ferry::Error&) {  // NOLINT(bugprone-empty-catch): a dead device uses nothing.
  }
}

class DeviceMirror final : public Mirror {
 public:
  DeviceMirror(const ferry::Stream& stream, const ferry::Stream& fetch_stream, std::size_t bytes)
      : stream_(stream),
        fetch_stream_(fetch_stream),
        host_(stream.context(), bytes),
        device_(stream.context(), bytes),
        written_(stream.context()),
        fetched_(stream.context()) {}
  DeviceMirror(const DeviceMirror&) = delete;
  DeviceMirror& operator=(const DeviceMirror&) = delete;
  ~DeviceMirror() override {
    drain(stream_);
    drain(fetch_stream_);
  }

  std::byte* on_host() override { return host_.data(); }
  std::byte* on_device() override { return device_.data(); }
  void send(std::size_t bytes) override { stream_.copy(device_.data(), host_.data(), bytes); }
  void fetch(std::size_t bytes) override {
    written_.record(stream_);
    fetch_stream_.wait(written_);
    fetch_stream_.copy(host_.data(), device_.data(), bytes);
    fetched_.record(fetch_stream_);
  }
  void wait() override { fetched_.synchronize(); }

 private:
  const ferry::Stream& stream_;
  const ferry::Stream& fetch_stream_;
  ferry::PinnedBuffer host_;
  ferry::DeviceBuffer device_;
  ferry::Event written_;
  ferry::Event fetched_;
};

}  // namespace

Device open_device(std::optional<int> ordinal, const jit::Settings& settings) {
  const ferry::Driver driver = ferry::Driver::load();
  if (ordinal) {
    if (*ordinal >= driver.device_count()) {
      throw Error("there is no GPU {}; this process sees {}, numbered from 0", *ordinal,
                  driver.device_count());
    }
    return open_one(driver, *ordinal, settings);
  }
  for (int candidate = 0;; ++candidate) {
    try {
      return open_one(driver, candidate, settings);
    } catch (const std::runtime_error&) {
      if (candidate + 1 >= driver.device_count()) throw;
    }
  }
}

GpuBackend::GpuBackend(const Device& device, ThreadPool& pool)
    : device_(device), pool_(pool), stream_(device.context), fetch_stream_(device.context) {}

GpuBackend::~GpuBackend() { drain(stream_); }

Preferences GpuBackend::preferences() const {
  // Rows begin on a 32-byte sector.
  return {.bin_alignment = 4, .row_end_alignment = 1, .batch_work = Index{1} << 31};
}

void* GpuBackend::allocate_bytes(std::size_t bytes) {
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

std::unique_ptr<Mirror> GpuBackend::mirror(std::size_t bytes) {
  return std::make_unique<DeviceMirror>(stream_, fetch_stream_, bytes);
}

void GpuBackend::bind(const SlabTraits& traits, const SlabView& slab, const PencilView& pencils,
                      std::span<const Stage> examples) {
  kernels_ = std::make_unique<KernelSet>(stream_, traits, slab, pencils);
  kernels_->build(passes_of(examples), *device_.compiler, pool_);
}

void GpuBackend::run(const Stage& stage, const Frame& frame) { kernels_->run(stage, frame); }

void GpuBackend::finish() { stream_.synchronize(); }

}  // namespace sonotile::gpu

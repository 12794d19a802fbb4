#pragma once

#include <ferry/memory.hpp>
#include <ferry/stream.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/kernel_set.hpp"
#include "jit/compiler.hpp"
#include "solver/backend.hpp"

namespace sonotile::gpu {

/// A GPU that is ready for use: it has a context, and a compiler for its architecture.
struct Device {
  ferry::Context context;
  std::shared_ptr<const jit::Compiler> compiler;
};

/// Opens GPU `ordinal`, or else the first usable one. Throws with the reason if it cannot.
[[nodiscard]] Device open_device(std::optional<int> ordinal, const jit::Settings& settings);

class GpuBackend : public Backend {
 public:
  GpuBackend(const Device& device, ThreadPool& pool);
  GpuBackend(const GpuBackend&) = delete;
  GpuBackend& operator=(const GpuBackend&) = delete;
  ~GpuBackend() override;

  [[nodiscard]] Preferences preferences() const override;
  void* allocate_bytes(std::size_t bytes) override;
  void fill(float* values, Index count, float value) override;
  void upload(void* to, const void* from, std::size_t bytes) override;
  void download(void* to, const void* from, std::size_t bytes) override;
  std::unique_ptr<Mirror> mirror(std::size_t bytes) override;
  void bind(const SlabTraits& traits, const SlabView& slab, const PencilView& pencils,
            std::span<const Stage> examples) override;
  void run(const Stage& stage, const Frame& frame) override;
  void finish() override;

  [[nodiscard]] const ferry::Stream& stream() const { return stream_; }
  /// After bind.
  [[nodiscard]] KernelSet& kernels() { return *kernels_; }

 private:
  Device device_;
  ThreadPool& pool_;
  ferry::Stream stream_;
  ferry::Stream fetch_stream_;
  std::vector<ferry::DeviceBuffer> memory_;
  std::unique_ptr<KernelSet> kernels_;
};

}  // namespace sonotile::gpu

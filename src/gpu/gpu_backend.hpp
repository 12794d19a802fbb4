#pragma once

#include <ferry/memory.hpp>
#include <ferry/storage.hpp>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "engine/backend.hpp"
#include "gpu/device.hpp"
#include "gpu/kernel_set.hpp"
#include "gpu/planner.hpp"
#include "gpu/wait_timer.hpp"

namespace sonotile::core::gpu {

class GpuBackend : public Backend {
 public:
  GpuBackend(const Device& device, ThreadPool& pool);
  GpuBackend(const Device& device, ThreadPool& pool, ferry::Storage storage);
  GpuBackend(const GpuBackend&) = delete;
  GpuBackend& operator=(const GpuBackend&) = delete;
  ~GpuBackend() override;

  [[nodiscard]] Preferences preferences() const override { return gpu::preferences; }
  [[nodiscard]] const Planner& planner() const override { return planner_; }
  void* allocate_bytes(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void fill(float* values, Index count, float value) override;
  void upload(void* to, const void* from, std::size_t bytes) override;
  void download(void* to, const void* from, std::size_t bytes) override;
  void copy(void* to, const void* from, const ferry::Runs& runs) override;
  std::unique_ptr<Mirror> mirror(std::size_t bytes) override;

  void read(const FileRegion& region, void* to, std::size_t bytes) override;
  void write(const FileRegion& region, const void* from, std::size_t bytes) override;
  [[nodiscard]] std::string storage_path() const override;
  [[nodiscard]] std::string storage_reason() const override { return storage_reason_; }
  void apply(const Call& items) override;
  void apply(const FieldJob& job) override;

  void bind(const SlabShape& traits, const SlabView& slab, std::span<const PencilView> parts,
            std::span<const Stage> examples) override;
  void run(const Stage& stage, const Frame& frame) override { kernels_->run(stage, frame); }
  void finish() override { synchronize(stream_); }
  void drain() noexcept final;

  [[nodiscard]] const ferry::Stream* stream() const override { return &stream_; }
  void wait_through(const ferry::Fabric& fabric) override { fabric_ = &fabric; }
  void begin_waiting(double weight) override { wait_timer_.begin(stream_, weight); }
  void end_waiting() override { wait_timer_.end(stream_); }
  double seconds_waited() override { return wait_timer_.seconds(); }

  /// After bind.
  [[nodiscard]] KernelSet& kernels() { return *kernels_; }

 private:
  class DeviceMirror;

  void synchronize(const ferry::Stream& stream) const;
  void note_path(const ferry::File& file);

  Device device_;
  GpuPlanner planner_;
  ThreadPool& pool_;
  ferry::Stream stream_;
  ferry::Storage storage_;
  std::optional<ferry::StoragePath> worst_path_;
  std::string storage_reason_;
  const ferry::Fabric* fabric_ = nullptr;
  std::vector<ferry::DeviceBuffer> memory_;
  std::optional<ferry::Module> field_module_;
  std::optional<ferry::Module> import_module_;
  std::map<const Kernel*, ferry::Kernel> item_kernels_;
  std::unique_ptr<KernelSet> kernels_;
  WaitTimer wait_timer_;
};

}  // namespace sonotile::core::gpu

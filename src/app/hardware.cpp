#include "app/hardware.hpp"

#include <sched.h>

#include <array>
#include <thread>

#include "cpu/cpu_backend.hpp"
#include "model/error.hpp"

namespace sonotile {
namespace {

jit::Settings compiler_settings(const Options& options) {
  jit::Settings settings = jit::Settings::defaults();
  if (!options.kernel_cache.empty()) settings.cache_folder = options.kernel_cache;
  if (!options.cache_kernels) settings.cache_folder.clear();
  return settings;
}

}  // namespace

int thread_count(const Options& options) {
  if (options.threads) return *options.threads;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

Hardware::Hardware(const Options& options) {
  if (options.backend != BackendChoice::cpu) {
    try {
      device_ = gpu::open_device(options.gpu, compiler_settings(options));
      return;
    } catch (const std::runtime_error& error) {
      if (options.gpu) throw Error("-g {}: {}", *options.gpu, error.what());
      if (options.backend == BackendChoice::gpu) throw Error("--backend gpu: {}", error.what());
      why_no_gpu_ = error.what();
    }
  }
  constexpr std::array<const char*, 4> names{"auto", "generic", "avx2", "avx512"};
  instruction_set_ = cpu::choose_instruction_set(names.at(ordinal(options.cpu_isa)));
}

std::unique_ptr<Backend> Hardware::make_backend(ThreadPool& pool) const {
  if (device_) return std::make_unique<gpu::GpuBackend>(*device_, pool);
  return cpu::make_backend(instruction_set_, pool);
}

std::string Hardware::description(int threads) const {
  if (device_) return formatted("GPU {} ({})", device_->context.device().ordinal, gpu_name());
  return formatted("the CPU ({} thread{}, {}){}{}", threads, threads == 1 ? "" : "s",
                   instruction_set_,
                   why_no_gpu_.empty() ? "" : ", since no GPU is usable: ", why_no_gpu_);
}

std::string Hardware::gpu_name() const { return device_ ? device_->context.device().name : ""; }

}  // namespace sonotile

// GPUDirect RDMA works if a network adapter can register GPU memory, so that is what is tried.

#include <unistd.h>

#include <cerrno>

#include "core/text.hpp"
#include "core/topology.hpp"
#include "cuda/api.hpp"
#include "doctor/trials.hpp"
#include "ferry/memory.hpp"
#include "ferry/shared_library.hpp"

namespace ferry::tool {
namespace {

constexpr std::size_t region_bytes = std::size_t{2} << 20;
constexpr int local_and_remote_access = 7;
constexpr int handle_type_dma_buf = 1;

/// Left open: the trial's process ends straight afterwards.
void* protection_domain(const SharedLibrary& verbs, const std::string& adapter) {
  int count = 0;
  void** adapters = verbs.require<void**(int*)>("ibv_get_device_list")(&count);
  for (int i = 0; adapters != nullptr && i < count; ++i) {
    if (verbs.require<const char*(void*)>("ibv_get_device_name")(adapters[i]) != adapter) continue;
    void* opened = verbs.require<void*(void*)>("ibv_open_device")(adapters[i]);
    void* domain =
        opened != nullptr ? verbs.require<void*(void*)>("ibv_alloc_pd")(opened) : nullptr;
    if (domain != nullptr) return domain;
  }
  fail(Failure::unavailable, "libibverbs cannot open ", adapter);
}

bool registers_by_dma_buf(const SharedLibrary& verbs, void* domain, const DeviceBuffer& buffer) {
  auto* share = reinterpret_cast<int (*)(int*, void*, std::size_t, int, unsigned long long)>(
      buffer.context().driver().find("cuMemGetHandleForAddressRange"));
  auto* enrol = reinterpret_cast<void* (*)(void*, std::uint64_t, std::size_t, void*, int, int)>(
      verbs.find("ibv_reg_dmabuf_mr"));
  int descriptor = -1;
  return buffer.context().device().supports_dma_buf && share != nullptr && enrol != nullptr &&
         share(&descriptor, buffer.data(), region_bytes, handle_type_dma_buf, 0) == cuda::success &&
         enrol(domain, 0, region_bytes, buffer.data(), descriptor, local_and_remote_access) !=
             nullptr;
}

}  // namespace

std::string try_rdma() {
  const Context context(Driver::load(), 0);
  const DeviceInfo& device = context.device();
  const bool peermem = access("/sys/module/nvidia_peermem", F_OK) == 0 ||
                       access("/sys/module/nv_peer_mem", F_OK) == 0;
  const auto yes_no = [](bool value) { return value ? "yes" : "no"; };
  const std::string facts =
      text(" (GPU support: ", yes_no(device.supports_rdma), ", nvidia_peermem: ", yes_no(peermem),
           ", dma-buf: ", yes_no(device.supports_dma_buf), ')');
  if (Topology().rdma_adapters().empty())
    fail(Failure::unavailable, "there is no RDMA adapter", facts);

  const SharedLibrary verbs({"libibverbs.so.1"}, {.resident = true});
  void* domain = protection_domain(verbs, device.network_adapter);
  const DeviceBuffer buffer(context, region_bytes);
  const cuda::Current current(context);
  if (registers_by_dma_buf(verbs, domain, buffer)) {
    return text(device.network_adapter, " registered GPU memory through dma-buf", facts);
  }
  if (verbs.require<void*(void*, void*, std::size_t, int)>("ibv_reg_mr")(
          domain, buffer.data(), region_bytes, local_and_remote_access) == nullptr) {
    fail(Failure::unavailable, device.network_adapter,
         " cannot register GPU memory: ", system_message(errno), facts);
  }
  return text(device.network_adapter, " registered GPU memory", facts);
}

}  // namespace ferry::tool

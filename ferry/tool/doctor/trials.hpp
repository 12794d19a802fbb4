#pragma once

#include <chrono>
#include <string>

namespace ferry::tool {

// Each trial uses a path for real, and returns what it saw or throws why it failed. All but the
// last are for a process of their own.

constexpr std::chrono::seconds trial_limit{60};

std::string try_driver();
std::string try_pinned();
std::string try_staged();
std::string try_p2p();
std::string try_ipc();
std::string try_nccl();
std::string try_mpi();
/// Fails unless the library's own word leaves hope that it takes device memory.
std::string ask_mpi_about_cuda();
std::string try_direct_storage(const std::string& directory);
std::string try_fallback_storage(const std::string& directory);
std::string try_rdma();

/// Starts two ranks with the launcher, each of which runs `send_device_memory`.
std::string try_cuda_aware_mpi(const std::string& launcher);
void send_device_memory();

}  // namespace ferry::tool

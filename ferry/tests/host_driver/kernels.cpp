#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

#include "machine.hpp"

namespace host_driver {
namespace {

constexpr int assumed_registers = 32;

/// A linker puts the section table last.
size_t shared_object_size(const void* image) {
  require(image != nullptr && std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) == 0,
          invalid_image);
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  require(header.e_type == ET_DYN, invalid_image);
  return header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
}

/// Makes a kernel fault, as on a GPU, if it touches another device's memory without peer access.
void protect_foreign_memory(Machine& m, int protection) {
  for (const auto& [data, allocation] : m.allocations) {
    if (!reachable(m.current(), allocation)) {
      mprotect(allocation.pages, allocation.page_bytes, protection);
    }
  }
}

void check_shape(const Machine& m, const LaunchConfig& config, const Function& function) {
  size_t threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const auto within = [&](unsigned size, int limit) {
      return size >= 1 && size <= static_cast<unsigned>(m.attribute(limit + axis));
    };
    require(within(config.grid[axis], max_grid_x) && within(config.block[axis], max_block_x),
            invalid_value);
    threads *= config.block[axis];
  }
  require(threads <= static_cast<size_t>(m.attribute(max_threads_per_block)), invalid_value);
  require(config.shared_bytes <= static_cast<unsigned>(function.shared_limit), invalid_value);
}

}  // namespace
}  // namespace host_driver

using namespace host_driver;

Result cuModuleLoadData(Handle* module, const void* image) {
  return call([&](Machine& m) {
    Context& context = m.current();
    if (image != nullptr && std::strncmp(static_cast<const char*>(image), "\n.version", 9) == 0) {
      require(std::getenv("CUDA_DISABLE_PTX_JIT") == nullptr, not_supported);
      *module = m.modules.add({&context, nullptr, -1, {}});
      return;
    }
    const auto size = static_cast<ssize_t>(shared_object_size(image));
    // The file stays open while the module is loaded: the loader tells libraries apart by name.
    const int file = memfd_create("module", MFD_CLOEXEC);
    const std::string path = "/proc/self/fd/" + std::to_string(file);
    void* library = write(file, image, size) == size ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
    if (library == nullptr) close(file);
    require(library != nullptr, invalid_image);
    *module = m.modules.add({&context, library, file, {}});
  });
}

Result cuModuleUnload(Handle handle) {
  return call([&](Machine& m) {
    const Module& module = *m.modules.at(handle);
    for (const auto& [name, function] : module.functions) m.functions.objects.erase(function);
    if (module.library != nullptr) {
      dlclose(module.library);
      // A library with unique symbols cannot be unloaded, and then its name must not be reused.
      const std::string path = "/proc/self/fd/" + std::to_string(module.file);
      if (dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr) close(module.file);
    }
    m.modules.objects.erase(handle);
  });
}

Result cuModuleGetFunction(Handle* function, Handle handle, const char* name) {
  return call([&](Machine& m) {
    Module& module = *m.modules.at(handle);
    require(module.context == &m.current(), invalid_handle);
    Function found{module.context};
    if (module.library != nullptr) {
      found.launch = reinterpret_cast<Function::Launch*>(
          dlsym(module.library, (std::string(name) + "_launch").c_str()));
    } else {
      found.bind = own_kernel(name);
    }
    require(found.launch != nullptr || found.bind, not_found);
    Handle& known = module.functions[name];
    if (known == nullptr) known = m.functions.add(found);
    *function = known;
  });
}

Result cuFuncGetAttribute(int* value, int which, Handle function) {
  return call([&](Machine& m) {
    const std::map<int, int> values{
        {function_max_threads, m.attribute(max_threads_per_block)},
        {function_static_shared, 0},
        {function_local_bytes, 0},
        {function_registers, assumed_registers},
        {function_ptx_version, m.capability},
        {function_max_dynamic_shared, m.functions.at(function)->shared_limit}};
    require(values.contains(which), invalid_value);
    *value = values.at(which);
  });
}

Result cuFuncSetAttribute(Handle function, int which, int value) {
  return call([&](Machine& m) {
    if (which == function_large_clusters && m.capability >= 90) return;
    require(which == function_max_dynamic_shared && value >= 0, invalid_value);
    require(value <= m.attribute(shared_per_block_opt_in), invalid_value);
    m.functions.at(function)->shared_limit = value;
  });
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle function, int threads,
                                                   size_t shared_bytes) {
  return call([&](Machine& m) {
    require(threads > 0, invalid_value);
    const bool fits = threads <= m.attribute(max_threads_per_block) &&
                      shared_bytes <= static_cast<size_t>(m.functions.at(function)->shared_limit);
    const int reserved =
        m.attribute(shared_per_multiprocessor) - m.attribute(shared_per_block_opt_in);
    const int by_memory = m.attribute(shared_per_multiprocessor) /
                          std::max(1, static_cast<int>(shared_bytes) + reserved);
    *blocks =
        fits ? std::min({32, m.attribute(threads_per_multiprocessor) / threads, by_memory}) : 0;
  });
}

/// Few, so that a kernel whose clusters take several tasks each does so on a small grid.
Result cuOccupancyMaxActiveClusters(int* clusters, Handle function, const LaunchConfig* config) {
  return call([&](Machine& m) {
    require(m.capability >= 90, not_supported);
    check_shape(m, *config, *m.functions.at(function));
    *clusters = m.resident_clusters;
  });
}

Result cuLaunchKernelEx(const LaunchConfig* config, Handle handle, void** arguments,
                        void** /*extra*/) {
  return call([&](Machine& m) {
    const Function& function = *m.functions.at(handle);
    require(function.context == &m.current(), invalid_handle);
    check_shape(m, *config, function);
    if (function.bind) {
      m.own_stream(config->stream)->add({function.bind(*config, arguments)});
      return;
    }
    // The sizes of the arguments are unknown, so they cannot be kept and the kernel runs now.
    m.own_stream(config->stream)->drain();
    protect_foreign_memory(m, PROT_NONE);
    function.launch(config->grid.data(), config->block.data(), config->shared_bytes, arguments);
    protect_foreign_memory(m, PROT_READ | PROT_WRITE);
  });
}

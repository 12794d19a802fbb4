// ferry keeps its own kernels as PTX, which this driver cannot run. So it has their sources built
// in, and takes a PTX module for them. Their parameters are known, so they wait in their streams.

#include <tuple>

#include "host_kernel.hpp"
#include "machine.hpp"

#include "../../tool/bench/faces.cu"
#include "exchange/kernels/kernels.cu"

namespace host_driver {
namespace {

template <typename... Parameters>
Function::Bind binder(void (*kernel)(Parameters...)) {
  return [kernel](const LaunchConfig& config, void** arguments) -> std::function<void()> {
    const auto bind = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return [kernel, config,
              kept = std::tuple(*static_cast<Parameters*>(arguments[I])...)]() mutable {
        std::array<void*, sizeof...(I)> addresses{&std::get<I>(kept)...};
        run_grid(kernel, config.grid.data(), config.block.data(), addresses.data());
      };
    };
    return bind(std::index_sequence_for<Parameters...>{});
  };
}

}  // namespace

Function::Bind own_kernel(std::string_view name) {
  if (name == "ferry_pack") return binder(ferry_pack);
  if (name == "ferry_fold") return binder(ferry_fold);
  if (name == "ferry_bench_faces") return binder(ferry_bench_faces);
  return nullptr;
}

}  // namespace host_driver

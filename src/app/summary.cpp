#include "app/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace sonotile::core {

std::string describe_grid(const Problem& problem) {
  return formatted("{} points{}, {} steps of {:.4g} ns", fmt::join(problem.grid.sizes(), " x "),
                   problem.grid.axisymmetric() ? ", axisymmetric" : "", problem.steps,
                   1e9 * problem.dt);
}

std::string describe_physics(const Problem& problem) {
  if (problem.elastic)
    return problem.elasticity.viscous ? "elastic, Kelvin-Voigt absorption" : "elastic, lossless";
  const Medium& medium = problem.medium;
  std::string absorption = "lossless";
  if (medium.absorption == Absorption::stokes) absorption = "Stokes absorption";
  if (medium.absorption == Absorption::power_law) {
    absorption = formatted("power-law absorption (y = {})", medium.alpha_power);
  }
  if (medium.alpha_mode == AlphaMode::no_dispersion) absorption += " with no dispersion";
  if (medium.alpha_mode == AlphaMode::no_absorption) {
    absorption =
        medium.alpha_power == 2
            ? "lossless, with no absorption or dispersion"
            : formatted("power-law dispersion (y = {}) with no absorption", medium.alpha_power);
  }
  if (medium.absorbs_nothing) absorption = "lossless";
  return formatted("{}, {}", medium.nonlinear ? "nonlinear" : "linear", absorption);
}

std::string describe_decomposition(const Decomposition& decomposition) {
  if (!decomposition.local()) {
    return "exact, " + counted(decomposition.slabs, "slab");
  }
  return formatted("local Fourier basis, an approximation, {} slabs{} with an overlap of {}",
                   decomposition.slabs,
                   decomposition.y_parts > 1 ? formatted(" as {}x{} blocks", decomposition.y_parts,
                                                         decomposition.z_parts())
                                             : "",
                   decomposition.overlap);
}

std::vector<Attribute> describe_execution(const std::string& gpus,
                                          const Decomposition& decomposition,
                                          const Traffic& traffic, const PhaseTimes& times) {
  const auto list = [](const auto& names, const char* otherwise) {
    return names.empty() ? otherwise : formatted("{}", fmt::join(names, ", "));
  };
  const auto seconds = [](double time) { return formatted("{:.3f} s", std::max(0.0, time)); };
  std::vector<std::string_view> transports;
  transports.reserve(traffic.transports.size());
  for (const ferry::Transport transport : traffic.transports)
    transports.push_back(to_string(transport));
  // A GPU computes while the host streams.
  const double stalled = traffic.waiting_seconds + (gpus.empty() ? traffic.streaming_seconds : 0);
  return {
      {"gpus", gpus.empty() ? "none" : gpus},
      {"decomposition", describe_decomposition(decomposition)},
      {"transport", list(transports, "none")},
      {"storage", list(traffic.storage_paths, "hdf5")},
      {"computing_time", seconds(times.simulation - stalled)},
      {"waiting_time", seconds(traffic.waiting_seconds)},
      {"io_time", seconds(times.data_loading + traffic.streaming_seconds + times.post_processing)}};
}

std::string summarise_execution(const std::vector<Attribute>& execution) {
  const auto text = [&](std::string_view name) {
    return std::ranges::find(execution, name, &Attribute::name)->text;
  };
  return formatted("Transport: {}; storage: {}; computing {}, waiting for neighbours {}, I/O {}",
                   text("transport"), text("storage"), text("computing_time"), text("waiting_time"),
                   text("io_time"));
}

}  // namespace sonotile::core

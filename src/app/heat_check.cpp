#include <algorithm>

#include "app/check.hpp"
#include "app/heat_request.hpp"
#include "base/fft/plan.hpp"
#include "base/text.hpp"
#include "cpu/cpu_backend.hpp"
#include "hardware/threads.hpp"
#include "io/heat_output.hpp"
#include "models/heat/stability.hpp"
#include "models/heat/units.hpp"

namespace sonotile::core {

namespace {

/// Empty if the grid and its images have fast sizes already.
std::vector<Index> faster_corner(const heat::Domain& domain) {
  const Index walls = domain.is_odd() ? 1 : -1;
  std::vector<Index> sizes = domain.corner().sizes();
  for (Index& size : sizes) {
    if (size + walls > 0) size = fft::fast_size(size + walls) - walls;
  }
  return sizes == domain.corner().sizes() ? std::vector<Index>() : sizes;
}

/// Reads, and so checks, every field.
heat::MapExtremes read_extremes(const HeatInput& input) {
  heat::MapExtremes maps;
  for (const auto& [map, uniform] : input.problem().maps) {
    if (uniform) maps[map] = {*uniform, *uniform};
  }
  input.read_fields(0, 1,
                    [&](const std::string& map, Index /*row*/, std::span<const float> values) {
                      if (!heat::has_units_to_check(map)) return;
                      const auto [lowest, highest] = std::ranges::minmax(values);
                      maps[map].include({lowest, highest});
                    });
  return maps;
}

/// The run's own test, on the CPU.
std::optional<double> tried_on_noise(const HeatRequest& request, ThreadPool& pool) {
  const BackendMaker on_cpu = [](ThreadPool& threads) {
    return cpu::make_backend("auto", threads);
  };
  heat::SlabSet slabs(request.problem(), request.input.fields(), request.domain, {},
                      {.slabs = {on_cpu}}, pool);
  slabs.prepare();
  for (const heat::Slab& slab : slabs.own()) slab.reset();
  return unstable_step(request.problem().protocol, slabs, request.substeps);
}

}  // namespace

HeatFindings check_heat(const Options& options) {
  const HeatRequest request(options);
  const heat::Problem& problem = request.problem();
  HeatFindings found{options.input, problem, request.describe_size(), request.describe_physics(),
                     request.field_names()};
  if (request.method.outputs.series) found.results.emplace_back(heat::series_name);
  found.needs = needs_of(
      options, request.domain.grid(), request.footprint(),
      [&](const ProcessRole& role) { return request.host_need(role); },
      heat_result_bytes(problem, request.method.outputs));
  if (request.domain.is_continued()) found.needs.faster_grid = faster_corner(request.domain);

  found.warnings =
      check_units(read_extremes(request.input), problem.grid, heat::Mistake::unphysical);
  ThreadPool pool(thread_count(options, 1));
  const heat::Scheme scheme(
      problem, request.domain.grid(),
      heat::survey_medium(problem, request.input.fields(), *cpu::make_backend("auto", pool)));
  found.diffusion_reference = scheme.diffusion_reference();
  found.perfusion_reference = scheme.perfusion_reference();
  const auto doubtful = doubtful_steps(problem.protocol, scheme, request.substeps);
  found.surely_stable = doubtful.empty();
  if (found.surely_stable) return found;
  const double longest = doubtful.rbegin()->first;
  if (scheme.bound_is_exact()) refuse_unstable(scheme, longest);
  // That takes a few seconds, and a few hundred megabytes.
  constexpr Index most_tried_updates = Index{1} << 28;
  if (request.domain.grid().points() <= most_tried_updates / heat::trial_steps(doubtful)) {
    if (const std::optional<double> dt = tried_on_noise(request, pool))
      refuse_unstable(scheme, *dt);
    found.surely_stable = true;
    return found;
  }
  found.warnings.push_back(formatted(
      "a step of {:.4g} s may be unstable. The run is too large to test here; it will test itself "
      "before it starts, and may then refuse. Here {}",
      longest, scheme.cause_of_limit(longest)));
  return found;
}

}  // namespace sonotile::core

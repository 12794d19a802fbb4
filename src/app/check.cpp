#include "app/check.hpp"

#include <algorithm>

#include "advice/resolution.hpp"
#include "app/capacity.hpp"
#include "app/destinations.hpp"
#include "cli/run_request.hpp"
#include "gpu/gpu_backend.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "io/output_layout.hpp"
#include "model/bulk.hpp"
#include "physics/steady_state.hpp"

namespace sonotile {
namespace {

int gpus_under_cap(const FootprintBySlabs& footprint, Index cap, std::optional<int> slabs,
                   int most) {
  if (!slabs) return std::max(1, gpus_needed(footprint, cap, most));
  const Index slabs_per_gpu = std::max<Index>(1, cap / footprint(std::min(*slabs, most)).most);
  return static_cast<int>(ceil_div<Index>(*slabs, slabs_per_gpu));
}

/// As many GPUs as the options name, or else as --max_gpu_memory calls for.
void plan_memory(const Options& options, Findings& found) {
  const Grid& grid = found.problem.grid;
  const int overlap = options.overlap_planes();
  const int most = most_slabs(grid, overlap);
  const FootprintBySlabs footprint = [&](int slabs) {
    return footprint_of(found.problem, found.recording, {slabs, overlap}, gpu::preferences);
  };
  found.gpus = std::max(1, static_cast<int>(options.gpus.size()));
  if (options.max_gpu_memory && options.gpus.empty() && !options.gpu) {
    found.gpus = gpus_under_cap(footprint, *options.max_gpu_memory, options.slabs, most);
  }
  found.gpus = std::min(found.gpus, options.slabs.value_or(most));
  const int slabs = options.slabs.value_or(found.gpus);
  check_decomposition({slabs, overlap}, grid);
  const int share = ceil_div(slabs, found.gpus);
  if (options.max_gpu_memory) {
    check_gpu_capacity(footprint, slabs, share, *options.max_gpu_memory, most, "a GPU");
  }
  found.gpu_memory = {footprint(slabs).least * share, footprint(slabs).most * share};
}

std::vector<Index> faster_grid(const Grid& grid) {
  std::vector<Index> sizes = grid.sizes();
  std::ranges::transform(sizes, sizes.begin(), fast_size);
  return sizes == grid.sizes() ? std::vector<Index>() : sizes;
}

}  // namespace

Findings check(const Options& options) {
  InputFile input(options.input);
  Findings found{.input = options.input, .problem = input.problem()};
  const Problem& problem = found.problem;
  found.recording = apply_options(options, found.problem);
  (void)physics::SampleWeights(problem, found.recording);
  plan_memory(options, found);
  found.output_bytes = result_bytes(output_layout(problem, found.recording));
  if (!checked_outputs(options).empty())
    require_room_for_output(options.output, found.output_bytes, options.deflate_level);
  found.faster_grid = faster_grid(problem.grid);

  // The input checks whatever it gives out.
  read_bulk(problem, input, 0, 1, [](const BulkPiece& /*piece*/) {});
  found.medium = {input.extremes(InputField::sound_speed), input.extremes(InputField::absorption)};
  found.stability = stability_of(problem, found.medium);
  found.resolved_frequency = highest_frequency(problem.grid, found.medium.speed.lowest);
  for (const Source& source : problem.sources) {
    found.source_frequencies.push_back(dominant_frequency(source, input, problem.dt));
    found.frequency = std::max(found.frequency, found.source_frequencies.back());
  }
  found.frequency = options.frequency.value_or(found.frequency);
  found.warnings = warnings_about(problem, found.medium, input);
  return found;
}

}  // namespace sonotile

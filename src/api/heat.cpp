#include <algorithm>
#include <cstring>
#include <sonotile/heat.hpp>

#include "api/boundary.hpp"
#include "api/call_options.hpp"
#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "api/heat_scene.hpp"
#include "api/lane.hpp"
#include "api/result_arrays.hpp"
#include "base/stopwatch.hpp"
#include "hardware/hardware.hpp"
#include "models/heat/substeps.hpp"
#include "models/heat/units.hpp"

namespace sonotile {
namespace api {
namespace {

/// One call of heat(). It is collective.
class HeatCall {
 public:
  HeatCall(HeatScene& scene, const core::HardwareRequest& request, const ferry::Communicator& ranks)
      : scene_(scene),
        problem_(scene.problem()),
        ranks_(ranks),
        demand_(core::gpu_demand(request, scene.domain().grid(),
                                 [&scene](const auto&... place) {
                                   return footprint_of(scene.problem(), scene.domain(),
                                                       scene.method(), place...);
                                 })),
        hardware_(request, ranks, scene.domain().grid(), demand_) {
    // Two runs' series are compared, and one is then copied.
    const double series = 3.0 * static_cast<double>(problem_.protocol.steps()) *
                          static_cast<double>(problem_.sensors.size());
    auto need = core::Footprint().plus(core::whole_bytes(sizeof(float) * series));
    if (on_cpu()) {
      need = need.plus(
          demand_.footprint(hardware_.decomposition().slabs).times(hardware_.own_slabs()));
      on_every_rank(ranks_, [&] { scene.move_to_host(); });
    }
    core::check_node_capacity(ranks_, need, core::available_host_memory());
  }

  HeatResult run(const std::vector<Index>& shape, bool on_device, const Progress& progress) {
    core::ThreadPool pool(hardware_.threads());
    core::heat::SlabSet slabs(problem_, scene_.fields(), scene_.domain(), scene_.method(),
                              hardware_.joint_team(), pool);
    slabs.prepare();
    core::heat::Solver solver(problem_, scene_.method(), slabs);
    core::Stopwatch stopwatch;
    const core::heat::Finished finished =
        run_accurately(problem_, scene_.method(), slabs, solver, [&](Index done, Index total) {
          if (std::ranges::min(ranks_.all_gather_value(progress(done, total) ? 1 : 0)) == 0)
            throw Error(ErrorKind::cancelled, "the run was cancelled");
        });
    HeatResult result{{.warnings = hardware_.warnings(), .stepping_seconds = stopwatch.lap()},
                      problem_.protocol.times(
                          {0, scene_.method().outputs.series ? problem_.protocol.steps() : 0}),
                      finished.substeps,
                      in_library_terms(hardware_.description())};
    std::ranges::copy(scene_.warnings(), std::back_inserter(result.warnings));
    if (const auto warning = core::heat::overheating_warning(solver.hottest()))
      result.warnings.push_back(*warning);

    std::optional<ferry::Context> gpu;
    if (on_device && !on_cpu()) gpu = hardware_.devices()[0].context;
    for (const core::heat::Output output : field_outputs(scene_.method().outputs)) {
      Field field;
      on_every_rank(ranks_, [&] {
        if (ranks_.rank() == 0) field = blank_field(shape, ranks_.size() == 1 ? gpu : std::nullopt);
      });
      solver.write(output, ranks_.rank() == 0 ? std::optional(sink_into(field)) : std::nullopt);
      result.values.emplace(name_of(output), field);
    }
    if (scene_.method().outputs.lesion) result.values.emplace("lesion_size", solver.lesion_size());
    if (scene_.method().outputs.series && ranks_.rank() == 0) {
      const Field series = blank_field({std::ssize(problem_.sensors), problem_.protocol.steps()});
      std::ranges::copy(finished.series, values_to_fill(series).begin());
      result.values.emplace(core::heat::series_name, series);
    }
    share_result(result, ranks_, 0);
    for (auto& [name, field] : result.values) {
      if (gpu && !field.shape().empty()) field = on_gpu(field, *gpu);
    }
    return result;
  }

 private:
  [[nodiscard]] bool on_cpu() const { return hardware_.devices().empty(); }

  /// It takes the domain's rows wherever they lie, and keeps those of the grid.
  [[nodiscard]] core::FieldSink sink_into(const Field& field) const {
    const auto write = [this, field](core::Range rows, std::span<const float> values) {
      const Index kept = problem_.grid.axes[0].points;
      const Index length = scene_.domain().grid().axes[0].points;
      std::optional<ferry::Stream> stream;
      if (!on_cpu() && ranks_.size() == 1) stream.emplace(hardware_.devices()[0].context);
      scene_.domain().each_kept_run(rows, [&](Index first, core::Range own) {
        float* to = &values_to_fill(field)[own.begin * kept];
        const float* from = &values[(first - rows.begin) * length];
        const std::size_t bytes = sizeof(float) * kept;
        if (stream) {
          stream->copy(
              to, from,
              {bytes, static_cast<std::size_t>(own.size()), bytes, sizeof(float) * length});
          return;
        }
        for (Index row = 0; row < own.size(); ++row)
          std::memcpy(to + row * kept, from + row * length, bytes);
      });
      if (stream) stream->synchronize();
    };
    return {.write = write, .reads_backend_memory = true, .locate = [] {
              return std::optional<core::FileRegion>();
            }};
  }

  const HeatScene& scene_;
  const core::heat::Problem& problem_;
  const ferry::Communicator& ranks_;
  core::GpuDemand demand_;
  core::Hardware hardware_;
};

/// Ranks that differ in any of this would wait for messages that never come.
std::string terms_of(const HeatScene& scene, const core::HardwareRequest& request) {
  const core::heat::Problem& problem = scene.problem();
  const auto& [outputs, jumps, substeps] = scene.method();
  std::string terms = core::formatted(
      "{} {} {} {} {} {} {} {} {} {} {} {} {}", spelled(scene.domain().grid().sizes()),
      problem.protocol.steps(), problem.protocol.duration(), problem.sensors.size(),
      core::ordinal(problem.boundary), core::ordinal(problem.stencil), outputs.final, outputs.peak,
      outputs.dose, outputs.lesion, jumps, substeps.value_or(0), core::ordinal(request.backend));
  for (const auto& [map, uniform] : problem.maps)
    terms += core::formatted(" {} {}", map, uniform.value_or(NAN));
  return terms;
}

}  // namespace
}  // namespace api

HeatResult heat(const Grid& grid, const Tissue& tissue, const std::vector<Field>& sources,
                const Protocol& protocol, const HeatOptions& options, const Progress& progress) {
  api::GuardedProgress guarded(progress);
  try {
    const ferry::Communicator ranks = api::ranks_of(options.mpi_communicator);
    std::optional<api::HeatScene> scene;
    core::HardwareRequest request;
    api::on_every_rank(ranks, [&] {
      request = api::request_for(options.hardware);
      request.local_decomposition = false;
      request.blocks.reset();
      scene.emplace(grid, tissue, sources, protocol, options);
    });
    const std::string terms = api::terms_of(*scene, request);
    if (std::ranges::count(ranks.all_gather(terms), terms) != ranks.size())
      api::refuse("the ranks were given different grids, tissues, protocols or options");
    return api::HeatCall(*scene, request, ranks)
        .run(grid.shape(), options.on_device, std::ref(guarded));
  } catch (...) {
    guarded.rethrow();
    api::rethrow_for_caller();
  }
}

}  // namespace sonotile

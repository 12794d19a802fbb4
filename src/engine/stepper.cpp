#include "engine/stepper.hpp"

#include <algorithm>
#include <set>

namespace sonotile::core {
namespace {

/// Collective. The transports that any rank takes.
std::vector<ferry::Transport> gather_transports(const ferry::Communicator& ranks,
                                                const std::set<ferry::Transport>& mine) {
  std::string codes;
  for (const ferry::Transport transport : mine) codes.push_back(static_cast<char>(transport));
  std::set<ferry::Transport> all;
  for (const std::string& theirs : ranks.all_gather(codes)) {
    for (const char code : theirs) all.insert(static_cast<ferry::Transport>(code));
  }
  return {all.begin(), all.end()};
}

}  // namespace

Index TimeLoop::advance(Range steps) const {
  const auto batch_from = [&](Index step, int slot) {
    return Batch{{step, std::min(steps.end, step + batch_steps(step))}, slot};
  };
  Batch batch = batch_from(steps.begin, 0);
  queue(batch);
  while (batch.steps.size() > 0) {
    const Batch next = batch_from(batch.steps.end, 1 - batch.slot);
    if (next.steps.size() > 0) queue(next);
    if (!collect(batch)) steps.end = next.steps.end;
    batch = next;
  }
  return steps.end;
}

void Stepper::prepare(const Grid& grid, double wavenumber_scale, std::span<const Stage> examples) {
  couple(grid, wavenumber_scale, examples);
  ranks_.together([&] {
    for (std::size_t local = 0; const Slab& slab : slabs_) {
      slab.backend().bind(slab.traits(), slab.view(), coupling_->views(local++), examples);
    }
  });
}

Stepper::~Stepper() {
  // After an error, one slab's kernels may still be at work in another's memory.
  for (const Slab& slab : slabs_) slab.backend().drain();
}

void Stepper::couple(const Grid& grid, double wavenumber_scale, std::span<const Stage> examples) {
  const Decomposition& decomposition = partition_.decomposition;
  if (grid.axisymmetric()) {
    coupling_ = couple_radially(grid, slabs_, wavenumber_scale);
    return;
  }
  if (decomposition.slabs > 1) {
    std::vector<std::optional<ferry::Context>> endpoints;
    for (const Slab& slab : slabs_) {
      const ferry::Stream* stream = slab.backend().stream();
      endpoints.push_back(stream != nullptr ? std::optional(stream->context()) : std::nullopt);
    }
    fabric_ = std::make_unique<ferry::Fabric>(ranks_, endpoints,
                                              ferry::FabricOptions{partition_.team.transport});
    for (const Slab& slab : slabs_) slab.backend().wait_through(*fabric_);
  }
  const bool direct = !fabric_ || (!decomposition.local() && fabric_->all_addressable());
  coupling_ = direct ? couple_directly(grid, decomposition, slabs_, wavenumber_scale, fabric_.get())
                     : couple_by_exchange(grid, decomposition, slabs_, wavenumber_scale, *fabric_,
                                          examples);
}

void Stepper::run(std::span<const Stage> stages, const Batch& batch, Index step) const {
  for (const Stage& stage : stages) {
    if (const auto* pencils = std::get_if<PencilStage>(&stage)) {
      coupling_->run(*pencils);
    } else {
      for (const Slab& slab : slabs_) slab.backend().run(stage, slab.buffers().frame(batch, step));
    }
  }
}

void Stepper::finish() const {
  for (const Slab& slab : slabs_) slab.backend().finish();
  ranks_.barrier();
}

std::optional<Index> Stepper::first_bad_step(const Batch& batch) const {
  Index step = batch.steps.end;
  for (const Slab& slab : slabs_) step = std::min(step, slab.buffers().wait(batch).value_or(step));
  step = std::ranges::min(ranks_.all_gather_value(step));
  return step < batch.steps.end ? std::optional(step) : std::nullopt;
}

Traffic Stepper::traffic(std::span<const Backend* const> loaders) const {
  Traffic traffic;
  if (fabric_) {
    traffic.transports = gather_transports(ranks_, coupling_->transports());
    traffic.fallbacks = fabric_->fallbacks();
  }
  double waited = 0;
  std::string path;
  for (const Slab& slab : slabs_) {
    waited += slab.backend().seconds_waited();
    path = std::max(path, slab.backend().storage_path());
  }
  for (const Backend* loader : loaders) path = std::max(path, loader->storage_path());
  for (const double seconds : ranks_.all_gather_value(waited)) {
    traffic.waiting_seconds += seconds / partition_.decomposition.slabs;
  }
  const std::vector<std::string> all = ranks_.all_gather(path);
  std::set<std::string> paths(all.begin(), all.end());
  paths.erase("");
  traffic.storage_paths.assign(paths.begin(), paths.end());
  return traffic;
}

}  // namespace sonotile::core

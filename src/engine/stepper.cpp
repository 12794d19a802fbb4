#include "engine/stepper.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/exact_coupling.hpp"
#include "engine/link_timing.hpp"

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

/// Timing a wait on a GPU takes as many calls as the wait, so after the first steps only one in so
/// many is timed, and stands for all.
double wait_weight(Index step) {
  constexpr Index period = 32;
  return step < period ? 1 : step % period == period / 2 ? period : 0;
}

int wanted_groups(const Joint& joint, const ferry::Fabric& fabric, EarlySending choice) {
  const int groups = std::ranges::any_of(joint.examples, hands_on)
                         ? chosen_groups(joint.grid, joint.decomposition, choice)
                         : 1;
  if (choice != EarlySending::where_faster) return groups;
  // Slabs that share a device have no link to hide. Exact ones on CPUs would gain too little for
  // the memory.
  const bool on_gpus = joint.slabs.front().get().backend().stream() != nullptr;
  const bool gains = on_gpus ? !fabric.shares_gpu()
                             : joint.decomposition.local() && fabric.communicator().size() > 1;
  return gains ? groups : 1;
}

/// Gives the bytes that a slab's inboxes need, with a field to spare for what follows, if they do
/// not fit. Otherwise it gives 0.
Index lack_of_room(const Joint& joint) {
  std::vector<Temporary<Bin>> trials;
  for (const Slab& slab : joint.slabs) {
    const Index bins = ExactCoupling::early_bins(joint, trials.size()) +
                       slab.planes().size() * slab.plane_stride();
    try {
      trials.push_back(slab.backend().temporary<Bin>(bins));
    } catch (const std::runtime_error&) {
      return bins * Index{sizeof(Bin)};
    }
  }
  return 0;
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
  crew_ = std::make_unique<Crew>(ranks_, slabs_);
  crew_->together([&](Crew::Member& member) {
    Joint joint{grid, partition_.decomposition, member.slabs, wavenumber_scale, nullptr, examples};
    std::vector<std::string> slow_paths;
    join(member, joint, slow_paths);
    if (&member == crew_->members().data()) outlook_ = {std::move(slow_paths), joint.groups};
  });
  if (const auto& reason = crew_->why_one_thread())
    outlook_.slow_paths.push_back("one thread drives all of a rank's GPUs: " + *reason);
  ranks_.together([&] {
    for (const Crew::Member& member : crew_->members()) {
      for (std::size_t local = 0; const Slab& slab : member.slabs)
        slab.backend().bind(slab.traits(), slab.view(), member.coupling->views(local++), examples);
    }
  });
}

Stepper::~Stepper() {
  // After an error, one slab's kernels may still be at work in another's memory.
  for (const Slab& slab : slabs_) slab.backend().drain();
}

void Stepper::join(Crew::Member& member, Joint& joint, std::vector<std::string>& slow_paths) const {
  if (joint.decomposition.slabs == 1) {
    member.coupling = couple(joint);
    return;
  }
  member.links =
      std::make_unique<FabricLinks>(member.ranks, member.slabs, partition_.team.transport);
  const ferry::Fabric& fabric = member.links->fabric();
  joint.links = member.links.get();
  joint.groups = wanted_groups(joint, fabric, partition_.team.early_sending);
  if (!joint.decomposition.local() && joint.groups > 1) {
    const Index lack =
        std::ranges::max(fabric.communicator().all_gather_value(lack_of_room(joint)));
    if (lack > 0) {
      joint.groups = 1;
      slow_paths.push_back(formatted(
          "planes are not sent while others are computed, for lack of {} more for each slab",
          describe_bytes(static_cast<double>(lack))));
    }
  }
  member.coupling = couple(joint);
  for (const ferry::Fallback& fallback : fabric.fallbacks())
    slow_paths.push_back(
        formatted("not using {}: {}", to_string(fallback.transport), fallback.reason));
}

void Stepper::predict(const Grid& grid, std::span<const Stage> step) {
  const Crew::Member& first = crew_->members().front();
  if (!first.links || slabs_.front().get().backend().stream() == nullptr ||
      first.links->fabric().shares_gpu())
    return;
  Rates rates;
  crew_->each([&](Crew::Member& member) {
    const Rates found = time_links(member.links->fabric(), member.slabs);
    if (&member == &first) rates = found;
  });
  const StepLoad load = load_of(step);
  outlook_.rates = rates;
  outlook_.step_seconds =
      predict_step(grid, partition_.decomposition, outlook_.groups, load, rates);
  if (auto advice = advice_on_split(grid, partition_.decomposition, outlook_.groups, load, rates))
    outlook_.slow_paths.push_back(std::move(*advice));
}

void Stepper::run(std::span<const Stage> stages, const Batch& batch, Index step) const {
  const double weight = wait_weight(steps_run_++);
  const Moment moment{batch, step};
  crew_->each([&](Crew::Member& member) {
    member.coupling->weigh_waits(weight);
    member.coupling->run(stages, moment);
  });
}

void Stepper::finish() const {
  for (const Slab& slab : slabs_) slab.backend().finish();
  for (Crew::Member& member : crew_->members()) member.coupling->forget_sent_planes();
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
  std::set<ferry::Transport> own;
  for (const Crew::Member& member : crew_->members()) {
    if (member.links)
      own.insert(member.links->transports().begin(), member.links->transports().end());
  }
  traffic.transports = gather_transports(ranks_, own);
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

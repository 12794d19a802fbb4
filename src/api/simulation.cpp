#include <algorithm>
#include <atomic>
#include <sonotile/simulation.hpp>
#include <utility>

#include "api/boundary.hpp"
#include "api/call_options.hpp"
#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "api/k_wave_input.hpp"
#include "api/side_by_side.hpp"
#include "api/steady_lane.hpp"
#include "api/time_reversal.hpp"
#include "hardware/hardware.hpp"

namespace sonotile {
namespace {

/// The shots are not known yet, so the upper bound leaves room for a source and a whole-grid
/// result.
core::GpuDemand demand_of(const core::HardwareRequest& request, const core::Problem& problem) {
  static const core::Recording nothing;
  core::GpuDemand demand =
      core::gpu_demand(request, problem.grid, core::WaveRun::footprint(problem, nothing));
  const Index two_fields = 2 * Index{sizeof(float)} * problem.grid.points();
  demand.footprint = [bare = demand.footprint, two_fields](int slabs) {
    return bare(slabs).plus({0, two_fields / slabs});
  };
  return demand;
}

}  // namespace

class Simulation::State {
 public:
  State(const ferry::Communicator& ranks, std::unique_ptr<api::Scene> scene,
        const core::HardwareRequest& request)
      : scene_(std::move(scene)),
        demand_(demand_of(request, scene_->problem())),
        hardware_(request, ranks, scene_->problem().grid, demand_) {
    if (hardware_.devices().empty()) {
      const core::Footprint need = demand_.footprint(hardware_.decomposition().slabs);
      core::check_node_capacity(ranks, need.times(hardware_.own_slabs()),
                                core::available_host_memory());
      api::on_every_rank(ranks, [&] { scene_->move_to_host(); });
    }
    load_for_shots();
    // A split that the caller has chosen holds for every shot.
    if (!request.slabs && !request.local_decomposition) count_lanes();
  }

  [[nodiscard]] const api::Scene& scene() const { return *scene_; }
  [[nodiscard]] const core::Hardware& hardware() const { return hardware_; }
  [[nodiscard]] int shots_at_once() const { return shots_at_once_; }

  /// Runs one of the caller's calls, unless another is in progress.
  template <typename Work>
  auto exclusively(const Progress& progress, const Work& work) {
    if (busy_.exchange(true)) {
      throw Error(ErrorKind::busy, "this Simulation is in use; one thread at a time may call it");
    }
    const std::shared_ptr<void> release(nullptr, [this](void*) { busy_ = false; });
    api::GuardedProgress guarded(progress);
    try {
      return work(std::ref(guarded));
    } catch (...) {
      guarded.rethrow();
      api::rethrow_for_caller();
    }
  }

  /// Reports the shot's steps as those after `steps_before`, out of `total`.
  Result run(const Shot& shot, const Progress& progress, Index steps_before, Index total) {
    load_for_shots();
    lanes_.clear();
    return placed(shot, main_->run(shot, hardware_.ranks().size() == 1, [&](Index steps) {
      return progress(steps_before + steps, total);
    }));
  }

  void run_many(const std::vector<Shot>& shots, const std::function<void(Result)>& deliver,
                const Progress& progress) {
    if (shots_at_once_ > 1) {
      load_for_shots();
      open_lanes();
      api::run_side_by_side(
          lanes_, hardware_.ranks(), shots,
          [&](const Shot& shot, Result result) { deliver(placed(shot, std::move(result))); },
          progress);
      return;
    }
    Index total = 0;
    for (const Shot& shot : shots) total += shot.steps;
    for (Index done = 0; const Shot& shot : shots) {
      deliver(run(shot, progress, std::exchange(done, done + shot.steps), total));
    }
  }

  void require_fluid(std::string_view what) const {
    if (!scene_->problem().elastic) return;
    api::refuse(
        "the medium has a shear_speed, but {} knows only fluids; use run, or a medium without one",
        what);
  }

  /// The two solvers need different maps, and only one of them holds memory at a time.
  [[nodiscard]] api::SteadyLane& steady_lane() {
    require_fluid("the steady solver, which steady and focus use,");
    lanes_.clear();
    main_.reset();
    copies_.clear();
    joint_.reset();
    return steady_;
  }

 private:
  void load_for_shots() {
    if (main_) return;
    steady_.clear();
    joint_ = load(hardware_.joint_team());
    main_ = std::make_unique<api::Lane>(*scene_, *joint_, hardware_.ranks(), hardware_.threads());
  }

  [[nodiscard]] std::unique_ptr<core::WaveMedium> load(core::Team team) {
    api::SceneData data(*scene_);
    return std::make_unique<core::WaveMedium>(scene_->problem(), data, std::move(team), pool_);
  }

  [[nodiscard]] int device_count() const {
    return std::max(1, static_cast<int>(hardware_.devices().size()));
  }

  /// Devices get shots of their own only if each of them, on every rank, has room for a whole one.
  void count_lanes() {
    const ferry::Communicator& ranks = hardware_.ranks();
    const bool on_cpu = hardware_.devices().empty();
    Index bytes = core::available_host_memory() / ranks.local_size();
    if (!on_cpu) bytes = INT64_MAX;
    for (const core::gpu::Device& device : hardware_.devices()) {
      bytes = std::min(bytes, device.budget->left());
    }
    const Index room = std::ranges::min(ranks.all_gather_value(bytes / demand_.footprint(1).most));
    if (room == 0) return;
    lanes_on_a_device_ =
        api::lanes_for(scene_->problem().grid.points(),
                       on_cpu ? std::optional(hardware_.threads()) : std::nullopt, room / 2);
    shots_at_once_ = ranks.size() *
                     std::ranges::max(ranks.all_gather_value(lanes_on_a_device_ * device_count()));
  }

  void open_lanes() {
    if (!lanes_.empty()) return;
    main_->clear();
    const bool is_split = joint_->partition().decomposition.slabs > 1;
    api::on_every_rank(hardware_.ranks(), [&] {
      while (is_split && std::ssize(copies_) < device_count()) {
        copies_.push_back(load(hardware_.lone_team(static_cast<int>(copies_.size()))));
      }
    });
    const int count = lanes_on_a_device_ * device_count();
    for (int lane = 0; lane < count; ++lane) {
      lanes_.push_back(std::make_unique<api::Lane>(
          *scene_, is_split ? *copies_[lane % device_count()] : *joint_,
          ferry::Communicator::self(), std::max(1, hardware_.threads() / count)));
    }
  }

  [[nodiscard]] Result placed(const Shot& shot, Result result) const {
    if (!shot.on_device || hardware_.devices().empty()) return result;
    for (auto& [name, field] : result.values) {
      field = api::on_gpu(field, hardware_.devices()[0].context);
    }
    return result;
  }

  std::unique_ptr<api::Scene> scene_;
  core::GpuDemand demand_;
  core::Hardware hardware_;
  core::ThreadPool pool_{hardware_.threads()};
  /// Cut among all slabs.
  std::unique_ptr<core::WaveMedium> joint_;
  /// If that is more than one: the whole medium on each of this rank's devices, once it is needed.
  std::vector<std::unique_ptr<core::WaveMedium>> copies_;
  std::unique_ptr<api::Lane> main_;
  std::vector<std::unique_ptr<api::Lane>> lanes_;
  api::SteadyLane steady_{*scene_, hardware_, pool_};
  int lanes_on_a_device_ = 1;
  int shots_at_once_ = 1;
  std::atomic<bool> busy_ = false;
};

Simulation::Simulation(const Grid& grid, const Medium& medium, const SimulationOptions& options) {
  api::guarded([&] {
    const ferry::Communicator ranks = api::ranks_of(options.mpi_communicator);
    std::unique_ptr<api::Scene> scene;
    core::HardwareRequest request;
    api::on_every_rank(ranks, [&] {
      request = api::request_for(options.hardware);
      scene = std::make_unique<api::Scene>(grid, medium, options);
    });
    const std::string terms = core::formatted(
        "{} {} {} {} {} {} {} {}", api::spelled(grid.padded_shape()), scene->dt(),
        scene->problem().elastic, scene->problem().elasticity.viscous,
        scene->extremes().speed.highest, ordinal(scene->problem().medium.absorption),
        core::ordinal(request.backend), core::split_terms(request));
    if (std::ranges::count(ranks.all_gather(terms), terms) != ranks.size()) {
      api::refuse("the ranks were given different grids, media or options");
    }
    state_ = std::make_unique<State>(ranks, std::move(scene), request);
  });
}

Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

double Simulation::dt() const { return state_->scene().dt(); }
double Simulation::c_ref() const { return state_->scene().problem().medium.reference_speed; }
std::string Simulation::hardware() const {
  return api::in_library_terms(state_->hardware().description());
}
int Simulation::shots_at_once() const { return state_->shots_at_once(); }
const std::vector<std::string>& Simulation::warnings() const {
  return state_->hardware().warnings();
}

Index Simulation::steps_for(double duration) const {
  // The margin keeps rounding from dropping the sample at the end of a whole number of steps.
  return static_cast<Index>(std::min(api::positive("duration", duration) / dt() + 1e-6, 0x1p62)) +
         1;
}

Result Simulation::run(const Shot& shot, const Progress& progress) {
  return state_->exclusively(
      progress, [&](const Progress& report) { return state_->run(shot, report, 0, shot.steps); });
}

void Simulation::run_many(const std::vector<Shot>& shots,
                          const std::function<void(Result)>& deliver, const Progress& progress) {
  state_->exclusively(progress,
                      [&](const Progress& report) { state_->run_many(shots, deliver, report); });
}

Field Simulation::time_reversal(const Where& sensors, const Field& data, int iterations,
                                const Progress& progress) {
  return state_->exclusively(progress, [&](const Progress& report) {
    state_->require_fluid("time_reversal");
    Index done = 0;
    return api::reverse_time(state_->scene(), sensors, data, iterations, [&](const Shot& shot) {
      return state_->run(shot, report, std::exchange(done, done + shot.steps),
                         (iterations > 0 ? 2 + 2 * Index{iterations} : 1) * shot.steps);
    });
  });
}

SteadyField Simulation::steady(const std::vector<PhasorSource>& sources, double frequency,
                               const SteadyOptions& options, const Progress& progress) {
  return state_->exclusively(progress, [&](const Progress& report) {
    return state_->steady_lane().steady(sources, frequency, options, report);
  });
}

Phasors Simulation::focus(const Where& elements, const Coordinates& target, double frequency,
                          const Progress& progress) {
  return state_->exclusively(progress, [&](const Progress& report) {
    return state_->steady_lane().focus(elements, target, frequency, report);
  });
}

std::string Simulation::describe_input(const Shot& shot,
                                       const std::function<void(InputDataset)>& write) {
  return api::guarded([&] {
    core::ThreadPool pool(state_->hardware().threads());
    api::ShotPlan plan(state_->scene(), shot, nullptr, pool);
    api::describe_k_wave_input(plan, write);
    return spell_recording(plan.requested());
  });
}

}  // namespace sonotile

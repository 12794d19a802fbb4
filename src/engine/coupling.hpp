#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "engine/links.hpp"
#include "engine/plane_groups.hpp"

namespace sonotile::core {

/// What one host thread joins to the other slabs.
struct Joint {
  const Grid& grid;
  Decomposition decomposition;
  Slabs slabs;
  /// See Stepper::prepare.
  double wavenumber_scale;
  /// Null if there is only one slab.
  Links* links;
  /// The kinds of stages that will be run.
  std::span<const Stage> examples;
  /// Of a plane stage that hands fields on.
  int groups = 1;

  /// Among all slabs.
  [[nodiscard]] int number_of(std::size_t local) const {
    return (links != nullptr ? links->first_slab() : 0) + static_cast<int>(local);
  }
};

/// A step of a batch.
struct Moment {
  Batch batch;
  Index step = 0;
};

using Deliveries = std::vector<std::unique_ptr<Delivery>>;

/// Runs stages on some slabs, and moves what they need of the others. Everything is collective.
class Coupling {
 public:
  explicit Coupling(const Joint& joint)
      : slabs_(joint.slabs),
        links_(joint.links),
        work_fields_(slabs_.front().get().traits().work_fields),
        views_(slabs_.size()) {}
  virtual ~Coupling() = default;

  /// The parts of a local slab's pencils, for Backend::bind.
  [[nodiscard]] const std::vector<PencilView>& views(std::size_t slab) const {
    return views_.at(slab);
  }

  void run(std::span<const Stage> stages, const Moment& moment);

  /// After this, the work fields may be changed from outside.
  void forget_sent_planes() { sent_ = 0; }
  /// From now on each wait counts so many times. With 0 it is not timed.
  void weigh_waits(double weight) { wait_weight_ = weight; }

 protected:
  /// `in_groups_next` says that a plane stage follows at once which hands fields on.
  virtual void run_pencils(const PencilStage& stage, bool in_groups_next) = 0;
  virtual void run_planes(const PlaneStage& stage, const Moment& moment) {
    run_on_all(stage, moment);
  }

  void run_on_all(const Stage& stage, const Moment& moment) const;
  void run_part(PencilStage stage, int part) const;
  void run_group(std::size_t local, PlaneStage stage, const PlaneGroup& planes,
                 const Moment& moment) const;
  /// Counts what `wait` holds the slabs up for.
  void timed(const std::function<void()>& wait) const;
  void finish(Delivery& delivery) const {
    timed([&] { delivery.finish(); });
  }

  /// `plan_of` gives the part of each local slab, but for its stream.
  [[nodiscard]] std::unique_ptr<Delivery> delivery_of(
      const std::function<ferry::Plan(std::size_t local)>& plan_of) const;
  /// Whether the fields' planes are with the slabs that need them. That holds for one stage.
  [[nodiscard]] bool take_sent(FieldSet fields);
  /// The table of a view's `planes` or `sources`.
  [[nodiscard]] static Bin* const* upload_line(const Slab& slab, Index length,
                                               const std::function<Bin*(Index position)>& place);

  Slabs slabs_;
  Links* links_;
  int work_fields_;
  std::vector<std::vector<PencilView>> views_;
  /// What a plane stage has handed on.
  FieldSet sent_ = 0;

 private:
  double wait_weight_ = 1;
};

/// The fields that all jobs of a stage read or write.
[[nodiscard]] FieldSet joined(const std::array<FieldSet, most_jobs>& of_jobs);
[[nodiscard]] std::vector<int> fields_in(FieldSet fields);
/// The sets of fields that the pencil stages among `stages` read.
[[nodiscard]] std::set<FieldSet> pencil_inputs(std::span<const Stage> stages);

/// Each slab's kernels work on its columns of every slab's planes, where they lie.
[[nodiscard]] std::unique_ptr<Coupling> couple_directly(const Joint& joint);
/// Planes are copied to the exact slab that transforms them, and back.
[[nodiscard]] std::unique_ptr<Coupling> couple_by_exchange(const Joint& joint);
/// Slabs borrow planes from their neighbours, and blocks rows too.
[[nodiscard]] std::unique_ptr<Coupling> couple_locally(const Joint& joint);
/// The one slab of an axisymmetric grid, whose pencils are continued beyond its edges.
[[nodiscard]] std::unique_ptr<Coupling> couple_radially(const Joint& joint);
/// Whichever of those suits.
[[nodiscard]] std::unique_ptr<Coupling> couple(const Joint& joint);

}  // namespace sonotile::core

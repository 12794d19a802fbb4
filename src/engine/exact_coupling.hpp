#pragma once

#include <map>

#include "engine/coupling.hpp"

namespace sonotile::core {

/// What the couplings of exact slabs share. With several groups, each finished group of planes goes
/// to the slabs that own its columns while the next is computed. The pencils then read those
/// planes from an inbox, and only their results are left to travel.
class ExactCoupling : public Coupling {
 public:
  explicit ExactCoupling(const Joint& joint);

  /// What a slab takes to send early, in bins.
  [[nodiscard]] static Index early_bins(const Joint& joint, std::size_t local);

 protected:
  void run_planes(const PlaneStage& stage, const Moment& moment) final;
  /// Precedes the work on each group of a stage that hands fields on.
  virtual void await_group(int /*group*/) {}

  [[nodiscard]] bool sends_early() const { return !inboxes_.empty(); }
  /// Fills the inboxes, unless a plane stage has done so.
  void deliver(FieldSet fields);
  /// Completes a view of some of the slab's columns, whose `planes` are set.
  void set_sources(PencilView& view, std::size_t local, Range columns) const;
  /// Those that take a group of each slab's planes to the inboxes.
  [[nodiscard]] ferry::Plan messages(std::size_t local, FieldSet fields, int group) const;
  [[nodiscard]] Bin* in_inbox(std::size_t local, int field, Index plane) const;

 private:
  struct Inbox {
    Range columns;
    std::vector<PlaneGroup> groups;
    /// For each field, the slab's columns of all other slabs' planes.
    Bin* planes = nullptr;
    Index field_bins = 0;
    /// A group's messages, if they must be contiguous.
    Bin* outbox = nullptr;
  };
  /// A group's columns for one peer, and their place in the outbox.
  struct Parcel {
    ferry::Block block;
    Bin* packed;
  };

  [[nodiscard]] std::vector<Parcel> parcels(std::size_t local, FieldSet fields, int group) const;
  void send(FieldSet fields, const std::function<void(int group)>& compute);

  const Grid& grid_;
  Decomposition decomposition_;
  int first_slab_;
  int groups_;
  std::vector<Inbox> inboxes_;
  /// One for each group.
  std::map<FieldSet, Deliveries> deliveries_;
};

}  // namespace sonotile::core

#pragma once

#include <ferry/exchange.hpp>
#include <ferry/window.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "engine/slab.hpp"

namespace sonotile::core {

/// Messages that are planned once and sent many times, with the rules of ferry::Exchange.
class Delivery {
 public:
  virtual ~Delivery() = default;

  virtual void start() = 0;
  virtual void finish() = 0;
};

/// All that a coupling may ask of the world beyond one thread's slabs. Every call is collective.
/// A benchmark puts paced copies in the place of the other slabs (bench/paced_links.hpp).
class Links {
 public:
  virtual ~Links() = default;

  /// The number of the thread's first slab among all. Not collective.
  [[nodiscard]] virtual int first_slab() const = 0;
  /// Whether every slab's kernels can reach every other's memory. Not collective.
  [[nodiscard]] virtual bool all_addressable() const = 0;
  /// Runs `work`, and fails everywhere if it fails anywhere.
  virtual void together(const std::function<void()>& work) const = 0;

  /// There is a plan for each of the thread's slabs.
  [[nodiscard]] virtual std::unique_ptr<Delivery> plan(const std::vector<ferry::Plan>& plans) = 0;
  /// Lets messages that the host moves go on. Not collective.
  virtual void progress() const = 0;

  /// Gives, for each of the thread's slabs, the address at which it sees each slab's work field.
  [[nodiscard]] virtual std::vector<std::vector<Bin*>> share(int field) = 0;
  /// After `share`: later work on any slab follows earlier work on all.
  virtual void barrier() = 0;
};

/// The real links.
class FabricLinks final : public Links {
 public:
  FabricLinks(const ferry::Communicator& ranks, Slabs slabs, ferry::Transport transport);

  [[nodiscard]] const ferry::Fabric& fabric() const { return fabric_; }
  /// Those by which the thread's slabs reach other slabs.
  [[nodiscard]] const std::set<ferry::Transport>& transports() const { return transports_; }

  [[nodiscard]] int first_slab() const override { return fabric_.first_local(); }
  [[nodiscard]] bool all_addressable() const override { return fabric_.all_addressable(); }
  void together(const std::function<void()>& work) const override {
    fabric_.communicator().together(work);
  }
  [[nodiscard]] std::unique_ptr<Delivery> plan(const std::vector<ferry::Plan>& plans) override;
  void progress() const override { fabric_.progress(); }
  [[nodiscard]] std::vector<std::vector<Bin*>> share(int field) override;
  void barrier() override { signal_.value().barrier(); }

 private:
  Slabs slabs_;
  ferry::Fabric fabric_;
  std::set<ferry::Transport> transports_;
  std::vector<ferry::Window> windows_;
  std::optional<ferry::Signal> signal_;
};

}  // namespace sonotile::core

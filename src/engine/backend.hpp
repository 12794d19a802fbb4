#pragma once

#include <cstddef>
#include <cstdint>
#include <ferry/fabric.hpp>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/field_io.hpp"
#include "engine/field_work.hpp"
#include "engine/stage.hpp"

namespace sonotile::core {

/// What a back end asks of the data that it is given.
struct Preferences {
  /// A work field's row, and a slab's share of the pencils, hold a multiple of so many bins.
  int bin_alignment = 1;
  /// In a row of a work field, so many bins' real parts are followed by their imaginary parts.
  int bin_group = 1;
  /// Whether planes of a work field should lie an odd number of bin_alignments apart, so that a
  /// pencil does not crowd into a few sets of a cache.
  bool staggers_planes = false;
  /// The bounds in SlabShape::row_ends are multiples of this.
  int row_end_alignment = 1;
  /// The grid points times steps that keep it busy for a fraction of a second.
  Index batch_work = 1;
};

/// What a back end can decide and begin before it holds any data.
class Planner {
 public:
  virtual ~Planner() = default;

  /// The order that suits the real fields of a model whose rows stay on the chip. Another model
  /// keeps the plain one.
  [[nodiscard]] virtual RowOrder row_order(const SlabShape& /*shape*/) const { return {}; }
  /// A hint of what Backend::bind will probably be given. `own_pencils` says that the pencils are
  /// simply the lines of the slab's work fields.
  virtual void anticipate(const SlabShape& /*traits*/, int /*rows*/, bool /*own_pencils*/,
                          std::span<const Stage> /*examples*/) const {}
};

/// A buffer that both the host and the stages see. Copies are queued, not waited for.
class Mirror {
 public:
  virtual ~Mirror() = default;

  [[nodiscard]] virtual std::byte* on_host() = 0;
  [[nodiscard]] virtual std::byte* on_device() = 0;
  /// Stages that are run later see the host's first `bytes`.
  virtual void send(std::size_t bytes) = 0;
  /// Brings back what the stages run so far leave there, without holding up later ones.
  virtual void fetch(std::size_t bytes) = 0;
  /// Until the last fetch has arrived.
  virtual void wait() = 0;
};

using FieldJob =
    std::variant<Import, Gather, RowSearch, Padding, Splitting, Reordering, Staggering>;

/// Memory that goes back to its back end when it is dropped.
template <typename T>
using Temporary = std::unique_ptr<T, std::function<void(void*)>>;

/// The memory and the processor of one slab. Everything happens in the order of the calls.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual Preferences preferences() const = 0;

  [[nodiscard]] virtual const Planner& planner() const {
    static const Planner plain;
    return plain;
  }

  /// Zeroed memory that lives as long as the back end.
  [[nodiscard]] virtual void* allocate_bytes(std::size_t bytes) = 0;
  /// Frees some of that memory early, once the work that is queued has ended.
  virtual void release(void* memory) noexcept = 0;
  virtual void fill(float* values, Index count, float value) = 0;
  /// The host's memory is free again, or filled, when these return.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, const ferry::Runs& runs) = 0;
  [[nodiscard]] virtual std::unique_ptr<Mirror> mirror(std::size_t bytes) = 0;

  /// Between a file and the back end's memory. What is written is on the disk when it returns.
  virtual void read(const FileRegion& region, void* to, std::size_t bytes) = 0;
  virtual void write(const FileRegion& region, const void* from, std::size_t bytes) = 0;
  /// The way that those have gone, or nothing if there were none.
  [[nodiscard]] virtual std::string storage_path() const = 0;
  /// Why that way is not straight to a device, if it is not.
  [[nodiscard]] virtual std::string storage_reason() const { return {}; }
  virtual void apply(const FieldJob& job) = 0;
  /// Runs a model's ItemWork.
  virtual void apply(const Call& items) = 0;

  /// Gets ready to run stages like `examples` on this slab. `traits` and `slab` are the
  /// model's, and outlive the stages.
  virtual void bind(const SlabShape& traits, const SlabView& slab,
                    std::span<const PencilView> parts, std::span<const Stage> examples) = 0;
  /// May return before the stage has run.
  virtual void run(const Stage& stage, const Frame& frame) = 0;
  virtual void finish() = 0;
  /// Waits like finish(), but throws nothing, for when the run has failed.
  virtual void drain() noexcept {}

  /// What exchanges with other slabs are ordered by. Null if stages run at once.
  [[nodiscard]] virtual const ferry::Stream* stream() const { return nullptr; }
  /// From now on the host's waits end if a peer fails. `fabric` outlives them.
  virtual void wait_through(const ferry::Fabric& /*fabric*/) {}
  /// These enclose a wait for other slabs. On a stream, where timing has a price, it may stand for
  /// `weight` waits like it.
  virtual void begin_waiting(double weight) = 0;
  virtual void end_waiting() = 0;
  [[nodiscard]] virtual double seconds_waited() = 0;

  template <typename T>
  [[nodiscard]] T* allocate(Index count) {
    return count == 0 ? nullptr : static_cast<T*>(allocate_bytes(sizeof(T) * count));
  }

  [[nodiscard]] float* allocate_filled(Index count, float value) {
    auto* values = allocate<float>(count);
    if (count > 0) fill(values, count, value);
    return values;
  }

  template <typename T>
  [[nodiscard]] T* copy_of(const std::vector<T>& values) {
    T* copy = allocate<T>(std::ssize(values));
    if (!values.empty()) upload(copy, values.data(), sizeof(T) * values.size());
    return copy;
  }

  template <typename T>
  [[nodiscard]] Temporary<T> temporary(Index count) {
    return {allocate<T>(count), [this](void* memory) { release(memory); }};
  }

  template <typename T>
  [[nodiscard]] Temporary<T> temporary_copy_of(const std::vector<T>& values) {
    return {copy_of(values), [this](void* memory) { release(memory); }};
  }

  template <typename T>
  [[nodiscard]] std::vector<T> downloaded(const T* values, Index count) {
    std::vector<T> copy(count);
    if (count > 0) download(copy.data(), values, sizeof(T) * count);
    return copy;
  }
};

}  // namespace sonotile::core

#pragma once

#include "gpu/kernels/block.cuh"

namespace sonotile::core::gpu {

/// A thread's part in the transforms of one column along y, which are in place.
template <typename Transform, int Lines, int Pitch>
struct Column {
  Bin* const* work;
  const FactorTables& factors;
  Member<Lines> member;
  Index first_bin;
  /// One that does not exist is there for the barriers' sake, and stores nothing.
  bool exists = true;

  /// Columns are numbered through the planes.
  template <typename Integer>
  static SONOTILE_INLINE Index first_bin_of(Integer column) {
    return Index{column / Pitch} * Transform::length * Pitch + column % Pitch;
  }

  template <bool Tapered = false>
  SONOTILE_INLINE void forward(const ColumnJob& job, const float* taper = nullptr) const {
    Registers<typename Transform::Space> points;
    Registers<typename Transform::Spectrum> bins;
    load(points, job.field);
    if constexpr (Tapered) {
      Transform::Space::each(member.thread, [&](const Slot& slot) {
        points[slot] = scaled(points[slot], constant(taper + slot.index));
      });
    }
    Transform::forward(member, points, bins);
    multiply(member.thread, bins, factors[job.factor]);
    store<tiling::whole_stage>(bins, job.field);
  }

  template <bool MayBranch>
  SONOTILE_INLINE void inverse(const ColumnJob& job) const {
    // The branch goes first, while the line is still there to be read again from the cache.
    if (MayBranch && job.branch != no_field) inverse(job.field, job.branch, job.factor);
    inverse(job.field, job.field, Factor::none);
  }

 private:
  SONOTILE_INLINE void inverse(int field, int target, Factor factor) const {
    Registers<typename Transform::Spectrum> bins;
    Registers<typename Transform::Space> points;
    load(bins, field);
    if (factor != Factor::none) multiply(member.thread, bins, factors[factor]);
    Transform::inverse(member, bins, points);
    store<false>(points, target);
  }

  template <typename Deal>
  SONOTILE_INLINE void load(Registers<Deal>& values, int field) const {
    const Bin* line = work[field] + first_bin;
    Deal::each(member.thread, [&](const Slot& slot) {
      const Bin* bin = line + Index{slot.index} * Pitch;
      values[slot] = tiling::whole_stage ? load_past_l1(bin) : *bin;
    });
  }

  template <bool Final, typename Deal>
  SONOTILE_INLINE void store(Registers<Deal>& values, int field) const {
    if (!exists) return;
    Bin* line = work[field] + first_bin;
    Deal::each(member.thread, [&](const Slot& slot) {
      put<Final>(line + Index{slot.index} * Pitch, values[slot]);
    });
  }
};

}  // namespace sonotile::core::gpu

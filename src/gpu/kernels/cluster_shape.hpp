#pragma once

#include "engine/slab_view.hpp"

// How a plane is dealt to a cluster of blocks, which can address each other's shared memory.
//
// A plane has R M rows of P Q points, and its transform has a round for each factor. Comb r is the
// rows r, r + R, r + 2R and so on. A block owns whole combs, so only the round of radix R joins
// blocks. Two neighbouring rows of a comb make one complex line. Strand p is the points p, p + P,
// p + 2P and so on of a line, and belongs to one thread.

namespace sonotile::core::gpu {

struct ClusterShape {
  int row_length = 1;
  int plane_rows = 1;
  int pitch = 1;
  /// R and P.
  int combs = 1;
  int strands = 1;
  /// In the cluster. The last may own fewer combs than the others, but at least one.
  int blocks = 1;

  /// M and Q.
  [[nodiscard]] constexpr int comb_rows() const { return plane_rows / combs; }
  [[nodiscard]] constexpr int strand_points() const { return row_length / strands; }
  /// Those of a row that are not padding.
  [[nodiscard]] constexpr int row_bins() const { return row_length / 2 + 1; }
  [[nodiscard]] constexpr int comb_bins() const { return comb_rows() * pitch; }
  [[nodiscard]] constexpr int comb_lines() const { return ceil_div(comb_rows(), 2); }

  [[nodiscard]] constexpr int own_combs() const { return ceil_div(combs, blocks); }
  [[nodiscard]] constexpr int combs_of(int block) const {
    return block < blocks - 1 ? own_combs() : combs - (blocks - 1) * own_combs();
  }
  [[nodiscard]] constexpr int own_lines() const { return own_combs() * comb_lines(); }
  [[nodiscard]] constexpr int own_strands() const { return own_lines() * strands; }

  /// Odd, so that neighbouring threads find their strands in different banks.
  [[nodiscard]] constexpr int strand_room() const { return strand_points() | 1; }
  /// A buffer holds a block's part of one field, first as lines and then as strands.
  [[nodiscard]] constexpr int buffer_bins() const {
    const int line = 2 * pitch > strands * strand_room() ? 2 * pitch : strands * strand_room();
    return round_up(own_lines() * line, 16);
  }
  /// The barrier follows the buffers.
  [[nodiscard]] constexpr Index shared_bytes(int buffers) const {
    return Index{sizeof(Bin)} * (buffers * buffer_bins() + 1);
  }

  // The places of twiddles in their table. Those of j and j + 1 are read at once, for even j.

  /// exp(-2 pi i m j / (R M)), for j below R.
  [[nodiscard]] constexpr int column_twiddle(int m, int j) const {
    return m * round_up(combs, 2) + j;
  }
  /// exp(-2 pi i q j / (P Q)), for j below P.
  [[nodiscard]] constexpr int row_twiddle(int q, int j) const {
    return column_twiddle(comb_rows(), 0) + (j / 2 * strand_points() + q) * 2 + j % 2;
  }
  [[nodiscard]] constexpr int twiddle_count() const { return row_twiddle(0, round_up(strands, 2)); }
};

/// The y transforms of a plane stage. Work by axis has a task for each axis, which holds that one
/// field. Otherwise a task holds all of them, each in the buffer of its own number.
struct ClusterJobs {
  ColumnJobs before;
  ColumnJobs after;
  bool by_axis = false;

  [[nodiscard]] constexpr int plane_tasks() const { return by_axis ? 3 : 1; }
  [[nodiscard]] constexpr int inputs() const { return by_axis ? 1 : before.count; }
  [[nodiscard]] constexpr int outputs() const { return by_axis ? 1 : after.count; }
};

}  // namespace sonotile::core::gpu

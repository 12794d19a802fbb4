#pragma once

#include "base/fft/complex.hpp"
#include "base/index.hpp"

// What every kernel knows of a slab. A model derives its own traits and view from these. Pointers
// are in the back end's memory. Rows count from the slab's first, and a real field has `points[0]`
// values a row. Kernels include this, and NVRTC has no standard headers.

namespace sonotile::core {

/// Work fields are what lines along y and z are transformed in. A model uses up to so many.
inline constexpr int most_work_fields = 16;
/// Of one stage, along y or along pencils.
inline constexpr int most_jobs = 4;
inline constexpr int no_field = -1;

/// A set of work fields has a bit for each.
using FieldSet = unsigned;
constexpr FieldSet only(int field) { return field == no_field ? 0 : 1U << field; }

/// A spectral multiplier that depends on one axis alone. A gradient lands half a cell further on,
/// and a divergence half a cell back.
enum class Factor : unsigned char { none, gradient, divergence, unstagger };
inline constexpr int factor_count = 4;

/// A value for each bin of a line, for each Factor.
struct FactorTables {
  const Bin* tables[factor_count] = {};

  /// Null for Factor::none.
  constexpr const Bin* operator[](Factor factor) const { return tables[ordinal(factor)]; }
};

/// The transform of a work field along y, in place.
struct ColumnJob {
  int field = 0;
  /// A forward transform applies it to the result, and an inverse one only to its branch.
  Factor factor = Factor::none;
  /// If given, an inverse transform also leaves the result with the factor in this field.
  int branch = no_field;
};

struct ColumnJobs {
  int count = 0;
  ColumnJob jobs[most_jobs];
};

enum class MapKind : unsigned char {
  uniform,
  /// A table, indexed by the byte that each point has in SlabView::segments.
  segmented,
  field,
};

/// A property of the medium.
struct Map {
  const float* values = nullptr;
  float uniform = 0;

  [[nodiscard]] constexpr float at(MapKind kind, Index point, const unsigned char* segments) const {
    if (kind == MapKind::uniform) return uniform;
    return values[kind == MapKind::field ? point : segments[point]];
  }
};

/// What exists only in the layers of x is kept for x < low_end and x >= high_begin. That covers
/// the PML; keeping more changes nothing.
struct RowEnds {
  int low_end = 0;
  int high_begin = 0;
  /// The values stored for a row.
  int stored = 0;

  [[nodiscard]] constexpr bool contains(int x) const { return x < low_end || x >= high_begin; }
  [[nodiscard]] constexpr int slot(int x) const {
    return x < low_end ? x : x - high_begin + low_end;
  }
};

/// Some of a slab's points. Those of row r are entries row_start[r] to row_start[r + 1] of `x`.
struct PointRows {
  const Index* row_start = nullptr;
  const int* x = nullptr;
};

/// Which real rows are stored in a work field, to be sampled.
enum class KeptRows : unsigned char { none, sensors, all };

/// The order of the points in a row of a real field. A back end chooses it, so that a thread moves
/// its own points in one access: `run` points that are `stride` apart lie side by side. No file,
/// result or exchange has this order, nor do work fields and the arrays of the layers.
struct RowOrder {
  int stride = 1;
  int run = 1;

  [[nodiscard]] constexpr bool is_plain() const { return run == 1; }
  /// For a point of a row, or of a slab.
  template <typename Integer>
  [[nodiscard]] constexpr Integer place(Integer point) const {
    if (is_plain()) return point;
    const auto within = static_cast<int>(point % (stride * run));
    return point - within + within % stride * run + within / stride;
  }
  [[nodiscard]] constexpr RowOrder inverse() const {
    return is_plain() ? *this : RowOrder{run, stride};
  }
};

/// What is fixed for a run, and compiled into the GPU's kernels.
struct SlabShape {
  int dimensions = 3;
  int points[3] = {1, 1, 1};
  /// The first so many work fields are those that pencils may use.
  int work_fields = 0;
  /// The bins in a row of a work field, with padding that is kept at zero.
  int pitch = 0;
  /// The bins after each plane's own rows in a work field. None in 2D.
  int plane_gap = 0;
  /// In a block that is cut along y, so many rows at the start of that gap lengthen the lines.
  int borrowed_rows = 0;
  bool odd_rows = false;
  RowEnds row_ends;
  RowOrder order;

  /// The length of a transform along y.
  [[nodiscard]] constexpr int column_length() const { return points[1] + borrowed_rows; }

  /// The bins of a work field that precede one of the slab's rows.
  [[nodiscard]] constexpr Index bins_before(Index row) const {
    return row * pitch + (plane_gap == 0 ? 0 : row / points[1] * plane_gap);
  }

  /// From a row to its neighbour along y or z.
  [[nodiscard]] constexpr int rows_to_next(int axis) const { return axis == 2 ? points[1] : 1; }
  /// A slab's face along an axis is its points that have no next one there. An array on the face
  /// has a value for each row along x, and otherwise whole rows. This gives the row there of one
  /// of the slab's `rows` rows along y or z, or a negative number.
  [[nodiscard]] constexpr int face_row(int axis, int row, int rows) const {
    // Without a branch, which on a GPU would make each point's loads wait for the last one's.
    const int is_cut = axis == dimensions - 1 ? 1 : 0;
    const auto planes = static_cast<int>(static_cast<unsigned>(row + 1) / points[1]);
    const int ends_plane = planes * points[1] == row + 1 ? 1 : 0;
    return is_cut * (row + rows_to_next(axis) - rows) + (1 - is_cut) * (ends_plane * planes - 1);
  }
  [[nodiscard]] constexpr Index face_points(int axis, int rows) const {
    if (axis == 0) return rows;
    return Index{points[0]} * (axis == dimensions - 1 ? rows_to_next(axis) : rows / points[1]);
  }

  /// What follows a place of a real field: a place in that field, or else one on the face.
  struct Next {
    Index place;
    bool on_face;
  };
  [[nodiscard]] constexpr Next next(int axis, Index place, int rows) const {
    const auto row = static_cast<int>(place / points[0]);
    const Index start = Index{row} * points[0];
    if (axis == 0) {
      const int x = order.inverse().place(static_cast<int>(place - start)) + 1;
      return x == points[0] ? Next{row, true} : Next{start + order.place(x), false};
    }
    const Index face = face_row(axis, row, rows);
    if (face >= 0) return {face * points[0] + place - start, true};
    return {place + Index{rows_to_next(axis)} * points[0], false};
  }
};

struct SlabView {
  int first_row = 0;
  int rows = 0;
  Index points = 0;
  /// The order of the floats within a row is the back end's own.
  Bin* work[most_work_fields] = {};
  /// By axis.
  FactorTables factors[3];
  /// For y and z: each row's row in an array that covers only that axis's layers, or -1.
  const int* layer_rows[3] = {};
  const unsigned char* segments = nullptr;
  /// Non-zero for the rows that have a sensor.
  const unsigned char* sensor_rows = nullptr;
  /// With borrowed rows: the weight of each position in a forward transform along y.
  const float* column_taper = nullptr;
};

/// NVRTC 13.0 gets a constant's bytes wrong if its base class ends in padding, and says nothing.
template <typename Base>
constexpr bool ends_in_padding() {
  struct Derived : Base {
    char next;
  };
  return sizeof(Derived) == sizeof(Base);
}
static_assert(!ends_in_padding<SlabShape>() && !ends_in_padding<SlabView>());

/// What changes from step to step.
struct Frame {
  Index step = 0;
  const float* signals = nullptr;
  float* samples = nullptr;
  /// Lowered to `step` if a field is no longer finite.
  long long* first_bad_step = nullptr;
};

/// An array along lines has so many values for each of a slab's lines along y or z, and only work
/// on those lines can address it. Each group of lines lies in one piece, so that it is read as a
/// stream.
inline constexpr int line_group = 16;
constexpr Index place_along_lines(Index line, int position, int length) {
  return (line / line_group * length + position) * line_group + line % line_group;
}

/// Lines along the slowest axis that one slab transforms.
struct PencilView {
  int length = 0;
  Index columns = 0;
  /// How many of the slab's pencils lie in earlier parts.
  Index first_line = 0;
  /// For each work field, the first column at each position along the line.
  Bin* const* planes[most_work_fields] = {};
  /// Likewise, where lines are read from. That is the same place, unless planes were sent ahead.
  Bin* const* sources[most_work_fields] = {};
  /// Whether those are simply the planes of the slab's own work fields.
  bool whole_grid = false;
  /// If given, a weight for each position, which is 1 for those that are kept.
  const float* taper = nullptr;
  /// If given, a factor for each position, which is undone at the end. Only the first
  /// positions are then kept.
  const Bin* twist = nullptr;
  /// The positions whose results are stored.
  int kept_begin = 0;
  int kept_end = 0;
  /// The shares of the squared wavenumber that depend on the column, and on the bin along the
  /// line. They are in the model's unit; see Stepper::prepare.
  const float* column_squares = nullptr;
  const float* line_squares = nullptr;
  FactorTables factors;
};

}  // namespace sonotile::core

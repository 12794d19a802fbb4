#pragma once

#include "base/portable.hpp"
#include "engine/slab_view.hpp"

// A model writes each kernel once, for both back ends, as a struct that derives from one of these.
// The struct names three types:
//
//   Traits   derives from SlabShape, and is a constant in the GPU's kernels
//   View     derives from SlabView
//   Job      what tells one stage from another
//
// Its `run` is a template over what each back end supplies to work on.

namespace sonotile::core {

enum class KernelKind : unsigned char { rows, columns, pencils, points, readings, items };

/// The middle of a plane stage: run(rows, job, axis). `rows` is a few rows of a slab, shared by
/// some GPU threads or held by one CPU thread. It provides:
///
///   traits, slab, frame             what it works on; fixed_traits says if `traits` is a constant
///   has_spare_registers()           only with fixed traits
///   tile(n)                         room for a value at each point; n = 0 to 2 are distinct
///   inverse(tile, field, factor)    from a work field's spectrum
///   inverse_of_sum(tile)            from the sum of the first work fields, one for each axis
///   inverse_each_and_sum(tile, wanted, f)
///                                   optional: inverse() and f(axis) if wanted(axis), then the sum
///   forward(tile, field, factor)    to a work field; spoils the tile; false if it was not finite
///   forward_both(first, second)     two tiles to the first two work fields
///   convolve(tile, table)           applies a real operator, given its value for each bin
///   blend(tile, side)               moves the share `side` of each value to either neighbour
///   each(f)                         calls f(at) for groups of points
///   each_in_layer(axis, array, f)   the same in an axis's layers, which `array` covers
///   each_axis(f)                    calls f(axis)
///   touches_layer(axis, array)      whether each_in_layer has anything to do
///   each_point_of(points, f)        calls f(row, x, entry) once the tile's stores are visible;
///                                   false if there is none
///   keep(tile, field, which)        stores real rows in a work field
///   prefetch and its relatives      hints, which are best given in the work's own prefetch()
///   report_divergence()
///   Math                            log2 and exp2
///
/// `at` provides tile[at]; load, store and store_changes for real fields; load_real,
/// load_real_beside and store_real for real rows in work fields; load_layer and store_layer;
/// coefficient for View::maps, and mapped for a map with segments of its own; along for the tables
/// of an axis; and zero, larger, smaller and quotient, which is rounded alike everywhere.
/// mean_with_next(axis, field, face) gives the value on the slab's face where a point has no next
/// one. Work that stays on the chip cannot use mapped.
/// at.apply(f, values...) gives f floats, or vectors of them, on which it may use ?: and Math.
struct RowWork {
  static constexpr KernelKind kind = KernelKind::rows;
  /// Whether it runs once for each axis. Otherwise `axis` is 0.
  static constexpr bool by_axis = false;
  /// Whether an inverse y transform before it may branch.
  static constexpr bool branches = false;
  /// Whether its planes may stay in a GPU's shared memory, where the rows' transforms are partly
  /// made ahead. Such work reads only the fields of the y transforms before it, writes those after
  /// it, or with `by_axis` just field `axis`, and neither convolves nor blends.
  static constexpr bool stays_on_chip = false;
  /// For such work: the factors that it gives to inverse() and to forward().
  static constexpr Factor inverse_factor(int /*field*/) { return Factor::none; }
  static constexpr Factor forward_factor(int /*field*/) { return Factor::none; }

  /// Comes before run(), and may come long before.
  template <typename Rows, typename Job>
  static SONOTILE_INLINE void prefetch(const Rows& /*rows*/, const Job& /*job*/, int /*axis*/) {}
};

/// A pencil stage: run(lines, job, number), for each number below count(job). reads(job, number)
/// and writes(job, number) name its work fields. `lines` is a few lines along the slowest axis:
///
///   traits, slab                      what it works on
///   length()                          of a line; transforms are not normalised
///   Line line(lines, n)               room for a line; n = 0 and 1 are distinct
///   read(line, field)                 transforms a work field's line into `line`
///   read_sum(line, first, second)     likewise for the sum of two, with exact slabs
///   add(to, from)                     adds the bins of one line to those of another
///   write(line, field)                transforms it back into a work field, and spoils it
///   filter(line, f)                   multiplies each bin by f(its squared wavenumber)
///   multiply(to, from, table)         `to` may be `from`; factors() has the engine's tables
///   Math                              log2 and exp2
///
/// If work fields hold real rows, two neighbouring lines travel as one complex line. With exact
/// slabs, a model can then work on their points:
///
///   to_points(line), to_bins(line)    the inverse and the forward transform, in place
///   each(f)                           calls f(at) for each point
///   each_in_layer(size, f)            the same for so many points at each end
///   blend(line, field, side)          loads points, with the share `side` from either neighbour
///   prefetch(array)                   a hint about an array along lines
///
/// `at` provides line[at], load and store for work fields and for arrays along lines, load_layer
/// and store_layer for such arrays in the layers, and along for a table.
struct PencilWork {
  static constexpr KernelKind kind = KernelKind::pencils;
};

/// Like PencilWork, but along y, at the start of a plane stage. It has no filter and no factors.
struct ColumnWork {
  static constexpr KernelKind kind = KernelKind::columns;
};

/// run(traits, view, job, frame, point), for each point below count(view, job).
struct PointWork {
  static constexpr KernelKind kind = KernelKind::points;
};

/// Makes count(view, job) readings of the type Reading. Several threads may share one: each gives
/// measure(traits, view, job, number, lane, lanes), include(sum, part) joins those in a fixed
/// order, and the sum goes to readings(view)[number].
struct ReadingWork {
  static constexpr KernelKind kind = KernelKind::readings;
};

/// A job that needs no slab, and is its own Job. It has items(), and `lanes` threads share
/// run(item, lane, lanes).
struct ItemWork {
  static constexpr KernelKind kind = KernelKind::items;
};

}  // namespace sonotile::core

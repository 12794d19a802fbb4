#include "engine/step_model.hpp"

#include <algorithm>
#include <bit>
#include <sonotile/hardware.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/coupling.hpp"
#include "engine/local_basis.hpp"

namespace sonotile::core {
namespace {

// For each spectrum that enters or leaves a stage, so many fields could be copied once in or out of
// memory in that time. These are from sonotile-overlap on 512³ and 1024³ points.
constexpr double in_three_kernels = 4.8;
constexpr double in_one_kernel = 2.9;
constexpr double in_pencils = 1.23;
/// Larger planes stay in neither a cluster nor the cache.
constexpr Index largest_fused_plane = Index{512} * 512;

/// Of the rate of a copy, what a transfer reaches in the time that it takes from kernels beside it.
constexpr double beside_kernels = 2.0 / 3;

constexpr double launch_seconds = 4e-6;
constexpr double round_seconds = 10e-6;
/// A stage of pencils and its messages overlap but for about one part in so many.
constexpr int pencil_parts = 4;

double real(Index count) { return static_cast<double>(count); }

/// Two activities that are cut into `parts`, and run side by side.
double pipelined(double first, double second, int parts) {
  return std::max(first, second) + std::min(first, second) / parts;
}

/// The seconds that one spectrum takes on each kind of link.
struct LinkTimes {
  double near = 0;
  double far = 0;

  [[nodiscard]] double longer() const { return std::max(near, far); }
};

class StepModel {
 public:
  StepModel(const Grid& grid, const Decomposition& decomposition, int groups, const Rates& rates)
      : decomposition_(decomposition),
        block_(largest_block(grid, decomposition)),
        groups_(groups),
        rates_(rates),
        row_bytes_(sizeof(Bin) * real(grid.axes[0].points / 2 + 1)),
        column_length_(real(block_.overlap > 0 ? local_length(block_.rows.size(), block_.overlap)
                                               : block_.rows.size())),
        planes_(real(block_.planes.size())),
        is_fused_(grid.dimensions() == 2 ||
                  grid.axes[0].points * block_.rows.size() <= largest_fused_plane) {}

  /// A plane stage, and the pencil stage that follows it.
  [[nodiscard]] double seconds(int earlier_outputs, PencilLoad load) const {
    const double planes = plane_seconds(earlier_outputs, load.inputs);
    const double pencils = pencil_seconds(load);
    if (decomposition_.slabs == 1) return planes + pencils;
    return decomposition_.local() ? local_seconds(planes, load.inputs) + pencils
                                  : exact_seconds(planes, pencils, earlier_outputs, load);
  }

 private:
  [[nodiscard]] double plane_seconds(int inverse, int forward) const {
    // Each transform along y is about half of what a spectrum costs in three kernels.
    const double own = real(block_.rows.size());
    const double rows = (own + column_length_) / 2;
    // Borrowed rows part a stage in two, which is then no faster than three kernels.
    const bool is_cut = block_.overlap > 0;
    const double passes =
        (inverse + forward) * (is_fused_ && !is_cut ? in_one_kernel : in_three_kernels);
    const int launches = !is_fused_ ? 3 : is_cut ? 2 : 1;
    return passes * rows * planes_ * row_bytes_ / rates_.memory +
           launches * groups_ * launch_seconds;
  }

  [[nodiscard]] double pencil_seconds(PencilLoad load) const {
    const bool borrows = decomposition_.local() && decomposition_.z_parts() > 1;
    const double length =
        borrows ? real(local_length(block_.planes.size(), decomposition_.overlap)) : planes_;
    return in_pencils * (load.inputs + load.outputs) * length * column_length_ * row_bytes_ /
               rates_.memory +
           launch_seconds;
  }

  /// Messages that kernels do not make themselves are read from one memory, and written to another.
  [[nodiscard]] double copying_seconds(double bytes) const {
    return 2 * bytes / (beside_kernels * rates_.memory);
  }

  [[nodiscard]] double exact_seconds(double planes, double pencils, int earlier_outputs,
                                     PencilLoad load) const {
    const int slabs = decomposition_.slabs;
    const int in_node = std::min(slabs, rates_.node_slabs);
    const double to_each = planes_ * column_length_ * row_bytes_ / slabs;
    const double spectrum =
        LinkTimes{(in_node - 1) * to_each / rates_.near, (slabs - in_node) * to_each / rates_.far}
            .longer();
    const double rounds = 2 * round_seconds;
    if (groups_ == 1)
      return planes + pipelined(pencils, (load.inputs + load.outputs) * spectrum, pencil_parts) +
             rounds;
    // Within a node, pencils store some results straight to their peers, and the others return
    // under the planes.
    const double stored = slabs == in_node ? real(direct_groups(groups_)) / groups_ : 1;
    const double copied = load.inputs + (1 - stored) * earlier_outputs;
    const double back = stored * load.outputs * spectrum;
    return pipelined(planes + copying_seconds(copied * (slabs - 1) * to_each), copied * spectrum,
                     groups_) +
           (slabs == in_node ? std::max(pencils, back) : pipelined(pencils, back, pencil_parts)) +
           rounds;
  }

  /// Of the slab whose two neighbours lie furthest away.
  [[nodiscard]] LinkTimes faces(int along_y, int along_z, double face_bytes) const {
    int most_far = 0;
    for (int slab = 0; slab < decomposition_.slabs; ++slab) {
      const auto is_far = [&](int side) {
        return decomposition_.neighbour(slab, side * along_y, side * along_z) / rates_.node_slabs !=
                       slab / rates_.node_slabs
                   ? 1
                   : 0;
      };
      most_far = std::max(most_far, is_far(-1) + is_far(1));
    }
    return {(2 - most_far) * face_bytes / rates_.near, most_far * face_bytes / rates_.far};
  }

  [[nodiscard]] double local_seconds(double planes, int spectra) const {
    const double line_bytes = spectra * decomposition_.overlap * row_bytes_;
    const double y_face = decomposition_.y_parts > 1 ? line_bytes * planes_ : 0;
    const double z_face = decomposition_.z_parts() > 1 ? line_bytes * column_length_ : 0;
    const LinkTimes y = faces(1, 0, y_face);
    const LinkTimes z = faces(0, 1, z_face);
    const double y_round = y_face > 0 ? round_seconds : 0;
    const double z_round = z_face > 0 ? round_seconds : 0;
    planes += copying_seconds(2 * (y_face + z_face));
    if (z_face == 0) return pipelined(planes, y.longer(), groups_) + y_round;
    const double edges = groups_ == 1 ? 1 : std::min(1.0, 2 * decomposition_.overlap / planes_);
    const double rest = 1 - edges;
    const double links = LinkTimes{z.near + rest * y.near, z.far + rest * y.far}.longer() + z_round;
    return edges * (planes + y.longer()) + y_round +
           std::max(links, rest * pipelined(planes, y.longer(), std::max(1, groups_ - 1)));
  }

  Decomposition decomposition_;
  Block block_;
  int groups_;
  Rates rates_;
  double row_bytes_;
  double column_length_;
  double planes_;
  bool is_fused_;
};

}  // namespace

StepLoad load_of(std::span<const Stage> step) {
  StepLoad load;
  for (const Stage& stage : step) {
    if (const auto* pencils = std::get_if<PencilStage>(&stage))
      load.push_back(
          {std::popcount(joined(pencils->reads)), std::popcount(joined(pencils->writes))});
  }
  return load;
}

double predict_step(const Grid& grid, const Decomposition& decomposition, int groups,
                    const StepLoad& load, const Rates& rates) {
  const StepModel model(grid, decomposition, groups, rates);
  double seconds = 0;
  for (std::size_t stage = 0; stage < load.size(); ++stage)
    seconds += model.seconds(load[stage].outputs, load[(stage + 1) % load.size()]);
  return seconds;
}

Decomposition fastest_shape(const Grid& grid, int slabs, int overlap, int node_slabs) {
  const std::vector<Decomposition> shapes = possible_shapes(grid, slabs, overlap);
  if (shapes.empty()) return {slabs, overlap};
  return std::ranges::min(shapes, {}, [&](const Decomposition& shape) {
    return predict_step(grid, shape, group_count(grid, shape), {{1, 2}, {3, 3}, {2, 2}},
                        {.node_slabs = node_slabs});
  });
}

std::optional<std::string> advice_on_split(const Grid& grid, const Decomposition& decomposition,
                                           int groups, const StepLoad& load, const Rates& rates) {
  const double split = predict_step(grid, decomposition, groups, load, rates);
  const double alone = predict_step(grid, {}, 1, load, rates);
  if (split <= alone) return std::nullopt;
  const bool spans_nodes = decomposition.slabs > rates.node_slabs;
  std::string advice = formatted(
      "a step is predicted to take {:.3g} ms on {} GPUs with links of {:.3g} GB/s, and {:.3g} ms "
      "on one; use one if the run fits on it",
      1e3 * split, decomposition.slabs, 1e-9 * (spans_nodes ? rates.far : rates.near), 1e3 * alone);
  if (decomposition.local() ||
      possible_shapes(grid, decomposition.slabs, HardwareOptions::default_overlap).empty())
    return advice;
  const Decomposition local =
      fastest_shape(grid, decomposition.slabs, HardwareOptions::default_overlap, rates.node_slabs);
  if (const double seconds = predict_step(grid, local, group_count(grid, local), load, rates);
      seconds < alone)
    advice += formatted(", or {}, an approximation, for {:.3g} ms",
                        setting("decomposition", "local"), 1e3 * seconds);
  return advice;
}

}  // namespace sonotile::core

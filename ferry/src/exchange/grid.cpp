#include "ferry/grid.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ferry {
namespace {

/// A part has at least one point, and enough to fill its neighbour's halo.
bool can_cut(const Axis& axis, int ranks) {
  const bool has_neighbour = ranks > 1 || axis.periodic;
  return axis.points / ranks >= std::max<std::size_t>(1, has_neighbour ? axis.halo : 0);
}

/// The points that cross between ranks, as a fraction of the grid.
double traffic(const std::vector<Axis>& axes) {
  double total = 0;
  for (const Axis& axis : axes) {
    const int cuts = axis.periodic && axis.ranks > 1 ? axis.ranks : axis.ranks - 1;
    // An axis without a halo, such as the components of a field, is not cut for being free.
    total +=
        cuts *
        (axis.halo > 0 ? static_cast<double>(axis.halo) / static_cast<double>(axis.points) : 1e6);
  }
  return total;
}

/// Tries every way to give `left` parts to the axes from `index` on. On a tie the earlier axes get
/// fewer, because the faces of later axes are more nearly contiguous.
void search(std::vector<Axis> axes, std::size_t index, int left, std::vector<Axis>& best) {
  if (index == axes.size()) {
    if (left == 1 && (best.empty() || traffic(axes) < traffic(best) * (1 - 1e-9))) {
      best = std::move(axes);
    }
    return;
  }
  const int wanted = axes[index].ranks;
  for (int ranks = 1; ranks <= left; ++ranks) {
    if (left % ranks != 0 || (wanted != 0 && ranks != wanted) || !can_cut(axes[index], ranks))
      continue;
    axes[index].ranks = ranks;
    search(axes, index + 1, left / ranks, best);
  }
}

std::string spell(const std::vector<Axis>& axes) {
  std::vector<std::string> points;
  std::vector<std::string> ranks;
  for (const Axis& axis : axes) {
    points.push_back(text(axis.points));
    ranks.push_back(axis.ranks == 0 ? "any" : text(axis.ranks));
  }
  return text(join(points, " x "), " points on ", join(ranks, " x "), " ranks");
}

/// Negative sizes arrive as huge ones, and are reported as the caller wrote them.
void require_valid(const Axis& axis, std::size_t index) {
  const auto points = static_cast<std::ptrdiff_t>(axis.points);
  const auto halo = static_cast<std::ptrdiff_t>(axis.halo);
  const auto refuse = [&](const auto&... what) {
    fail(Failure::invalid_argument, "axis ", index, " of a grid cannot have ", what...);
  };
  if (points < 1) refuse(points, " points");
  if (halo < 0) refuse("a halo of ", halo);
  if (axis.ranks < 0) refuse(axis.ranks, " ranks");
}

/// Whether the ranks that the caller has fixed allow `endpoints` parts, however narrow.
bool ranks_fit(const std::vector<Axis>& axes, int endpoints) {
  int left = endpoints;
  for (const Axis& axis : axes) {
    if (axis.ranks == 0) continue;
    if (left % axis.ranks != 0) return false;
    left /= axis.ranks;
  }
  return left == 1 || (left > 1 && std::ranges::count(axes, 0, &Axis::ranks) > 0);
}

}  // namespace

std::size_t Subdomain::elements() const {
  std::size_t total = 1;
  for (const std::size_t extent : extents) total *= extent;
  return total;
}

Grid::Grid(const std::vector<Axis>& axes, int endpoints, GridOptions options)
    : endpoints_(endpoints), options_(options) {
  if (axes.empty() || axes.size() > axis_limit) {
    fail(Failure::invalid_argument, "a grid has 1 to ", axis_limit, " axes, not ", axes.size());
  }
  double elements = 1;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Axis& axis = axes[index];
    require_valid(axis, index);
    elements *= static_cast<double>(axis.points) + 2 * static_cast<double>(axis.halo);
  }
  if (elements > 0x1p62)
    fail(Failure::invalid_argument, "a grid of ", spell(axes),
         " and its halos are larger than memory");
  search(axes, 0, endpoints, axes_);
  if (axes_.empty()) {
    fail(Failure::invalid_argument, "a grid of ", spell(axes), " cannot be cut into ", endpoints,
         ranks_fit(axes, endpoints)
             ? " parts that are each as wide as the halo; change the ranks or the grid"
             : " parts; the ranks of the axes must multiply to that number");
  }
}

int Grid::rank_stride(std::size_t axis) const {
  int stride = 1;
  for (std::size_t other = 0; other < axes_.size(); ++other) {
    if (options_.last_axis_first ? other > axis : other < axis) stride *= axes_[other].ranks;
  }
  return stride;
}

Subdomain Grid::subdomain(int endpoint) const {
  if (endpoint < 0 || endpoint >= endpoints_) {
    fail(Failure::invalid_argument, "there is no endpoint ", endpoint, " among the grid's ",
         endpoints_);
  }
  Subdomain part;
  for (std::size_t index = 0; index < axes_.size(); ++index) {
    const Axis& axis = axes_[index];
    const std::size_t position = endpoint / rank_stride(index) % axis.ranks;
    const std::size_t least = axis.points / axis.ranks;
    const std::size_t larger = axis.points % axis.ranks;
    part.position.push_back(static_cast<int>(position));
    part.first.push_back(position * least + std::min(position, larger));
    part.size.push_back(least + (position < larger ? 1 : 0));
    part.extents.push_back(part.size.back() + 2 * axis.halo);
  }
  return part;
}

int Grid::neighbour(int endpoint, std::size_t axis, int steps) const {
  if (axis >= axes_.size()) {
    fail(Failure::invalid_argument, "there is no axis ", axis, " among the grid's ", axes_.size());
  }
  if (endpoint == no_peer) return no_peer;
  const int ranks = axes_[axis].ranks;
  const int here = subdomain(endpoint).position[axis];
  if (!axes_[axis].periodic && (steps < -here || steps >= ranks - here)) return no_peer;
  return endpoint + ((here + steps % ranks + ranks) % ranks - here) * rank_stride(axis);
}

Plan Grid::halo(int endpoint, const Stream* stream, std::size_t element_bytes,
                const std::vector<void*>& arrays) const {
  if (arrays.empty() || element_bytes == 0) {
    fail(Failure::invalid_argument, "a halo needs an array, and the size of its elements");
  }
  const Subdomain part = subdomain(endpoint);
  Plan plan{stream, {}, {}, arrays};
  int directions = 1;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) directions *= 3;
  // Each direction of travel is a tag, whose digits in base 3 give a step of -1, 0 or 1 on each
  // axis.
  for (int tag = 0; tag < directions; ++tag) {
    Subarray sent{element_bytes, part.extents, {}, {}};
    Subarray received = sent;
    int to = endpoint;
    int from = endpoint;
    int crossed = 0;
    int digits = tag;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis, digits /= 3) {
      const int step = digits % 3 - 1;
      const std::size_t width = axes_[axis].halo;
      const std::size_t size = part.size[axis];
      sent.start.push_back(step > 0 ? size : width);
      received.start.push_back(step > 0 ? 0 : step < 0 ? width + size : width);
      sent.size.push_back(step != 0 ? width : size);
      to = neighbour(to, axis, step);
      from = neighbour(from, axis, -step);
      crossed += step != 0 ? 1 : 0;
    }
    received.size = sent.size;
    if (crossed == 0 || (crossed > 1 && !options_.corners)) continue;
    if (to != no_peer) plan.sends.push_back(subarray(to, arrays.front(), sent, tag));
    if (from != no_peer) plan.receives.push_back(subarray(from, arrays.front(), received, tag));
  }
  return plan;
}

}  // namespace ferry

#include "io/elastic_tables.hpp"

#include "base/error.hpp"

namespace sonotile::core {
namespace {

std::vector<float> read_profile(const InputContents& contents, const std::string& name,
                                const Axis& along, Bound bound) {
  if (const Index count = contents.list_length(name); count != along.points) {
    throw Error("{} has {} values; it must have {}, one for each point of its axis", name, count,
                along.points);
  }
  std::vector<float> profile = contents.reals(name);
  check_list(name, bound, 0, profile);
  const Range interior{along.pml_size, along.points - along.pml_size};
  for (Index i = 0; i < along.points; ++i) {
    if (interior.contains(i) ? profile[i] == 1 : profile[i] <= 1) continue;
    throw Error(
        "{} is {} at entry {}; it must be at most 1 in the {} points of the PML at each end, and 1 "
        "elsewhere",
        name, profile[i], i + 1, along.pml_size);
  }
  return profile;
}

}  // namespace

LayerProfiles read_layer_profiles(const InputContents& contents, const Grid& grid, int axis) {
  const char letter = "xyz"[axis];
  const Axis& along = grid.axes.at(axis);
  LayerProfiles profiles;
  for (const int staggered : {0, 1}) {
    const std::string name =
        staggered == 1 ? formatted("pml_{0}_sg{0}", letter) : formatted("pml_{}", letter);
    profiles.own.at(staggered) = read_profile(contents, name, along, Bound::not_negative);
    profiles.others.at(staggered) = read_profile(contents, "m" + name, along, Bound::positive);
  }
  return profiles;
}

void require_staggered_grid(const InputContents& contents, const Grid& grid) {
  constexpr const char* name = "ddy_k_shift_pos";
  const Index bins = grid.axes[1].points;
  const std::optional<Shape> shape = contents.find(name);
  if (bins == 1 || !shape || element_count(*shape) != 2 * bins) return;
  const std::vector<float> table = contents.reals(name);
  for (Index bin = 0; bin < bins; ++bin) {
    if (table[2 * bin] != 0) return;
  }
  throw Error(
      "{} has no real part, so the file was written with 'UseSG' false; only the staggered grid is "
      "simulated, so write it again without that option",
      name);
}

}  // namespace sonotile::core

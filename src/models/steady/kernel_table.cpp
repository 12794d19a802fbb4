#include "models/steady/kernel_table.hpp"

#include "cpu/kernel_table.hpp"
#include "embedded/steady_sources.hpp"
#include "gpu/initialiser.hpp"

namespace sonotile::core::steady {
namespace {

std::string spell(const SlabShape& shape, const Features& features) {
  const auto& [layer_points, maps, spread_force] = features;
  return gpu::initialiser(gpu::initialiser_of(shape),
                          gpu::initialiser(layer_points, maps, spread_force));
}

std::string all_traits(const SlabShape& traits) {
  return spell(traits, static_cast<const Traits&>(traits));
}

std::string line_traits(const SlabShape& traits) {
  Features used = static_cast<const Traits&>(traits);
  used.spread_force = false;
  for (int map = 0; map < ordinal(Coefficient::buoyancy); ++map) used.maps[map] = MapKind::uniform;
  return spell({.dimensions = traits.dimensions, .pitch = traits.pitch}, used);
}

std::string shape_traits(const SlabShape& traits) {
  return spell({.points = {traits.points[0]}, .pitch = traits.pitch}, {});
}

std::string no_traits(const SlabShape& /*traits*/) { return spell({}, {}); }

constexpr const char* row_header = "models/steady/kernels/row_work.hpp";
constexpr const char* line_header = "models/steady/kernels/line_work.hpp";
constexpr const char* point_header = "models/steady/kernels/point_work.hpp";
constexpr const char* reading_header = "models/steady/kernels/reading_work.hpp";
constexpr const char* derived_header = "models/steady/kernels/derived_work.hpp";

}  // namespace

constexpr KernelTable kernels{
    table_row<Advance>({"steady::Advance", row_header, steady_sources, all_traits, {40, 6}}),
    table_row<CompleteStep>(
        {"steady::CompleteStep", row_header, steady_sources, all_traits, {40, 6}}),
    table_row<BlendPencils>(
        {"steady::BlendPencils", line_header, steady_sources, no_traits, {32, 4}}),
    table_row<AlongRows>({"steady::AlongRows", row_header, steady_sources, all_traits, {40, 6}}),
    table_row<AlongColumns>(
        {"steady::AlongColumns", line_header, steady_sources, line_traits, {48, 4}}),
    table_row<AlongPencils>(
        {"steady::AlongPencils", line_header, steady_sources, line_traits, {48, 4}}),
    table_row<Scatter>({"steady::Scatter", point_header, steady_sources, no_traits}),
    table_row<Average>({"steady::Average", point_header, steady_sources, no_traits}),
    table_row<Prepare>({"steady::Prepare", point_header, steady_sources, all_traits}),
    table_row<Extract>({"steady::Extract", point_header, steady_sources, shape_traits}),
    table_row<TakeReading>({"steady::TakeReading", reading_header, steady_sources, all_traits}),
    table_row<Derive>({"steady::Derive", derived_header, steady_sources})};

}  // namespace sonotile::core::steady

#include "models/heat/kernel_table.hpp"

#include "cpu/kernel_table.hpp"
#include "embedded/heat_sources.hpp"
#include "gpu/initialiser.hpp"

namespace sonotile::core::heat {
namespace {

std::string spell(const SlabShape& shape, const Features& features) {
  const auto& [maps] = features;
  return gpu::initialiser(gpu::initialiser_of(shape), gpu::initialiser(maps));
}

std::string all_traits(const SlabShape& traits) {
  return spell(traits, static_cast<const Traits&>(traits));
}
std::string shape_traits(const SlabShape& traits) { return spell(traits, {}); }
std::string pencil_traits(const SlabShape& traits) {
  return spell({.dimensions = traits.dimensions}, {});
}
std::string no_traits(const SlabShape& /*traits*/) { return spell({}, {}); }

constexpr const char* row_header = "models/heat/kernels/row_work.hpp";
constexpr const char* jump_header = "models/heat/kernels/jump_work.hpp";
constexpr const char* pencil_header = "models/heat/kernels/pencil_work.hpp";
constexpr const char* point_header = "models/heat/kernels/point_work.hpp";
constexpr const char* map_header = "models/heat/kernels/map_work.hpp";

}  // namespace

constexpr KernelTable kernels{
    table_row<FormFlux>({"heat::FormFlux", row_header, heat_sources, all_traits, {32, 4}, true}),
    table_row<Update>({"heat::Update", row_header, heat_sources, all_traits, {40, 6}, true}),
    table_row<TransformRows>(
        {"heat::TransformRows", row_header, heat_sources, shape_traits, {32, 4}}),
    table_row<CloseNode>({"heat::CloseNode", jump_header, heat_sources, shape_traits, {80, 0}}),
    table_row<FilterPencils>(
        {"heat::FilterPencils", pencil_header, heat_sources, no_traits, {32, 3}}),
    table_row<GradientPencils>(
        {"heat::GradientPencils", pencil_header, heat_sources, no_traits, {48, 5}}),
    table_row<DivergencePencils>(
        {"heat::DivergencePencils", pencil_header, heat_sources, pencil_traits, {48, 5}}),
    table_row<Assign>({"heat::Assign", point_header, heat_sources, no_traits}),
    table_row<Sample>({"heat::Sample", point_header, heat_sources, no_traits}),
    table_row<Measure>({"heat::Measure", point_header, heat_sources, no_traits}),
    table_row<Multiply>({"heat::Multiply", map_header, heat_sources}),
    table_row<HarmonicMean>({"heat::HarmonicMean", map_header, heat_sources}),
    table_row<Reflect>({"heat::Reflect", map_header, heat_sources})};

}  // namespace sonotile::core::heat

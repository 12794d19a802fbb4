#include "models/elastic/kernel_table.hpp"

#include "cpu/kernel_table.hpp"
#include "embedded/elastic_sources.hpp"
#include "gpu/initialiser.hpp"

namespace sonotile::core::elastic {
namespace {

std::string spell(const SlabShape& shape, const Features& features) {
  const auto& [viscous, maps] = features;
  return gpu::initialiser(gpu::initialiser_of(shape), gpu::initialiser(viscous, maps));
}

std::string all_traits(const SlabShape& traits) {
  return spell(traits, static_cast<const Traits&>(traits));
}
std::string shape_traits(const SlabShape& traits) { return spell(traits, {}); }
std::string pencil_traits(const SlabShape& traits) {
  return spell({.dimensions = traits.dimensions}, {});
}

constexpr const char* energy_header = "models/elastic/kernels/energy_work.hpp";
constexpr const char* field_header = "models/elastic/kernels/field_work.hpp";
constexpr const char* line_header = "models/elastic/kernels/line_work.hpp";
constexpr const char* row_header = "models/elastic/kernels/row_work.hpp";
constexpr const char* sample_header = "models/elastic/kernels/sample_work.hpp";
constexpr const char* source_header = "models/elastic/kernels/source_work.hpp";

}  // namespace

constexpr KernelTable kernels{
    table_row<UpdateVelocity>(
        {"elastic::UpdateVelocity", row_header, elastic_sources, all_traits, {48, 6}}),
    table_row<UpdateNormal>(
        {"elastic::UpdateNormal", row_header, elastic_sources, all_traits, {56, 8}}),
    table_row<UpdateShearWithX>(
        {"elastic::UpdateShearWithX", row_header, elastic_sources, all_traits, {56, 8}}),
    table_row<UpdateShearAcrossX>(
        {"elastic::UpdateShearAcrossX", row_header, elastic_sources, all_traits, {48, 6}}),
    table_row<AlongColumns>(
        {"elastic::AlongColumns", line_header, elastic_sources, shape_traits, {32, 3, 80}}),
    table_row<AlongPencils>(
        {"elastic::AlongPencils", line_header, elastic_sources, pencil_traits, {32, 3, 80}}),
    table_row<TrackExtremes>(
        {"elastic::TrackExtremes", field_header, elastic_sources, shape_traits, {32, 4}}),
    table_row<PackResult>(
        {"elastic::PackResult", field_header, elastic_sources, shape_traits, {32, 4}}),
    table_row<UnstaggerRows>(
        {"elastic::UnstaggerRows", field_header, elastic_sources, shape_traits, {32, 4}}),
    table_row<AddPressure>(
        {"elastic::AddPressure", field_header, elastic_sources, shape_traits, {32, 4}}),
    table_row<Inject>({"elastic::Inject", source_header, elastic_sources, all_traits}),
    table_row<Sample>({"elastic::Sample", sample_header, elastic_sources, shape_traits}),
    table_row<MeasureEnergy>(
        {"elastic::MeasureEnergy", energy_header, elastic_sources, all_traits})};

}  // namespace sonotile::core::elastic

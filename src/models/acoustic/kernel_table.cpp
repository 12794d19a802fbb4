#include "models/acoustic/kernel_table.hpp"

#include <algorithm>

#include "cpu/kernel_table.hpp"
#include "embedded/acoustic_sources.hpp"
#include "gpu/initialiser.hpp"

namespace sonotile::core::acoustic {
namespace {

std::string spell(const SlabShape& shape, const Features& features) {
  const auto& [stretched, axisymmetric, nonlinear, absorption, angle_halvings, maps, derives_steps,
               velocity_sources, pressure_source, velocity_extremes, pressure_extremes,
               whole_grid_tones, senses_elements, keeps_loss] = features;
  return gpu::initialiser(
      gpu::initialiser_of(shape),
      gpu::initialiser(stretched, axisymmetric, nonlinear, absorption, angle_halvings, maps,
                       derives_steps, velocity_sources, pressure_source, velocity_extremes,
                       pressure_extremes, whole_grid_tones, senses_elements, keeps_loss));
}

const Features& features_of(const SlabShape& traits) { return static_cast<const Traits&>(traits); }

std::string row_traits(const SlabShape& traits) {
  Features used = features_of(traits);
  used.senses_elements = false;
  return spell(traits, used);
}

std::string no_traits(const SlabShape& /*traits*/) { return spell({}, {}); }

std::string pencil_traits(const SlabShape& traits) {
  return spell({}, {.angle_halvings = features_of(traits).angle_halvings});
}

std::string sample_traits(const SlabShape& traits) {
  return spell({.dimensions = traits.dimensions,
                .points = {traits.points[0], traits.plane_gap > 0 ? traits.points[1] : 0},
                .pitch = traits.pitch,
                .plane_gap = traits.plane_gap,
                .order = traits.order},
               {.senses_elements = features_of(traits).senses_elements});
}

std::string energy_traits(const SlabShape& traits) {
  Features used{.axisymmetric = features_of(traits).axisymmetric,
                .derives_steps = features_of(traits).derives_steps};
  std::ranges::copy(features_of(traits).maps, used.maps);
  return spell({.dimensions = traits.dimensions,
                .points = {traits.points[0], traits.points[1]},
                .order = traits.order},
               used);
}

constexpr const char* row_header = "models/acoustic/kernels/row_work.hpp";
constexpr const char* pencil_header = "models/acoustic/kernels/pencil_work.hpp";

}  // namespace

constexpr KernelTable kernels{
    table_row<UpdateVelocity>(
        {"acoustic::UpdateVelocity", row_header, acoustic_sources, row_traits, {40, 7}, true}),
    table_row<UpdateDensity>(
        {"acoustic::UpdateDensity", row_header, acoustic_sources, row_traits, {48, 8}, true}),
    table_row<UpdatePressure>(
        {"acoustic::UpdatePressure", row_header, acoustic_sources, row_traits, {40, 7}, true}),
    table_row<Analyse>({"acoustic::Analyse", row_header, acoustic_sources, row_traits, {40, 7}}),
    table_row<Synthesise>(
        {"acoustic::Synthesise", row_header, acoustic_sources, row_traits, {40, 7}}),
    table_row<FilterPencils<false>>({"acoustic::FilterPencils<false>",
                                     pencil_header,
                                     acoustic_sources,
                                     pencil_traits,
                                     {32, 3, 80}}),
    table_row<FilterPencils<true>>(
        {"acoustic::FilterPencils<true>", pencil_header, acoustic_sources, pencil_traits, {48, 5}}),
    table_row<Sample>({"acoustic::Sample", "models/acoustic/kernels/sample_work.hpp",
                       acoustic_sources, sample_traits}),
    table_row<Spread>({"acoustic::Spread", "models/acoustic/kernels/spread_work.hpp",
                       acoustic_sources, no_traits}),
    table_row<MeasureEnergy>({"acoustic::MeasureEnergy", "models/acoustic/kernels/energy_work.hpp",
                              acoustic_sources, energy_traits}),
    table_row<Conversion>(
        {"acoustic::Conversion", "models/acoustic/kernels/conversion_work.hpp", acoustic_sources})};

}  // namespace sonotile::core::acoustic

#include "api/scene.hpp"

#include <algorithm>
#include <utility>

#include "api/boundary.hpp"
#include "api/checks.hpp"
#include "api/elastic_medium.hpp"
#include "api/field_state.hpp"
#include "engine/field_loader.hpp"
#include "models/acoustic/advice/survey.hpp"
#include "models/elastic/stability.hpp"

namespace sonotile {

void check(const Medium& medium) {
  using core::Bound;
  api::guarded([&] {
    api::require(Bound::positive, "sound_speed", medium.sound_speed);
    api::require(Bound::positive, "density", medium.density);
    const bool absorbs =
        api::require(Bound::not_negative, "alpha_coeff", medium.alpha_coeff).highest > 0;
    api::require(Bound::not_negative, "alpha_power", medium.alpha_power);
    if (medium.b_on_a) api::require(Bound::finite, "BonA", *medium.b_on_a);
    api::check_shear(medium);
    if (absorbs && medium.alpha_power == 1 && medium.alpha_mode != AlphaMode::no_dispersion) {
      api::refuse(
          "alpha_power is 1, where the dispersion term is infinite; try 1.1, or give "
          "alpha_mode=\"no_dispersion\"");
    }
  });
}

namespace api {
namespace {

using core::InputField;

/// How near the default time step may come to the limit of stability.
constexpr double share_of_limit = 0.95;

core::Grid padded_grid(const Grid& grid) {
  core::Grid padded;
  // A 1D grid runs as a 2D one with a single row.
  padded.axes[1].spacing = static_cast<float>(grid.spacing()[0]);
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    padded.axes.at(axis) = {.points = grid.padded_shape()[axis],
                            .spacing = static_cast<float>(grid.spacing()[axis]),
                            .pml_size = grid.options().pml[axis],
                            .pml_alpha = static_cast<float>(grid.options().pml_alpha[axis]),
                            .radial = grid.options().axisymmetric && axis == 1};
  }
  return padded;
}

const void* identity_of(const Where& where) {
  if (const auto* mask = std::get_if<Mask>(&where)) return &mask->points();
  if (const auto* array = std::get_if<Array>(&where)) return &array->elements();
  return &std::get<Weights>(where).rows();
}

}  // namespace

bool is_same(const Where& a, const Where& b) { return identity_of(a) == identity_of(b); }

Scene::Scene(Grid grid, Medium medium, const SimulationOptions& options)
    : grid_(std::move(grid)), medium_(std::move(medium)) {
  check(medium_);
  problem_.grid = padded_grid(grid_);
  problem_.steps = 1;
  describe_medium(options.c_ref);
  // Without a k-space correction, only a short step keeps the speed right.
  const double cfl = positive("cfl", options.cfl.value_or(problem_.elastic ? 0.1 : 0.3));
  dt_ = options.dt.value_or(cfl * std::ranges::min(grid_.spacing()) / extremes_.speed.highest);
  if (problem_.elastic) bound_elastic_dt();
  if (!options.dt)
    dt_ = problem_.elastic ? std::min(dt_, share_of_limit * extremes_.stable_dt) : stable_dt(dt_);
  problem_.dt = static_cast<float>(positive("dt", static_cast<float>(dt_)));
  if (problem_.elastic)
    problem_.elasticity.layers =
        core::elastic::layer_profiles(problem_, has_free_surface_in_layers());
}

/// Judges each layer by its innermost plane.
bool Scene::has_free_surface_in_layers() const {
  if (medium_.density.shape().empty()) return false;
  const core::Grid& grid = problem_.grid;
  Index stride = 1;
  for (const core::Axis& axis : grid.axes) {
    for (const Index place : {axis.pml_size - 1, axis.points - axis.pml_size}) {
      if (axis.pml_size == 0) break;
      std::vector<Index> face(grid.points() / axis.points);
      for (Index i = 0; i < std::ssize(face); ++i)
        face[i] = i % stride + stride * (place + axis.points * (i / stride));
      if (core::elastic::hold_solid_and_gas(map_at(medium_.density, face),
                                            map_at(medium_.shear_speed.value(), face)))
        return true;
    }
    stride *= axis.points;
  }
  return false;
}

void Scene::require_shape(std::string_view name, const Field& map) const {
  if (map.shape().empty() || map.shape() == grid_.shape()) return;
  refuse("{} has the shape {}; it must be one number, or have the grid's shape {}", name,
         spelled(map.shape()), spelled(grid_.shape()));
}

void Scene::describe_solid(const Field& shear_speed) {
  if (grid_.options().axisymmetric)
    refuse("shear_speed is given, but an elastic medium needs a grid that is not axisymmetric");
  require_shape("shear_speed", shear_speed);
  require_shape("alpha_coeff_shear", medium_.alpha_coeff_shear);
  extremes_.shear_speed = check_shear(medium_);
  extremes_.negative_bulk_viscosity =
      has_negative_bulk_viscosity(medium_, problem_.grid.dimensions());
  describe_moduli(medium_, problem_);
}

void Scene::bound_elastic_dt() {
  extremes_.stable_dt = surely_stable_dt(medium_, problem_.grid);
  if (dt_ <= share_of_limit * extremes_.stable_dt) return;
  SceneData data(*this);
  extremes_.stable_dt = core::elastic::stable_step(problem_, data, dt_ / share_of_limit);
}

void Scene::describe_medium(std::optional<double> reference_speed) {
  core::Medium& described = problem_.medium;
  const auto describe = [&](InputField field, std::string_view name) {
    const Field& map = map_of(field);
    require_shape(name, map);
    const core::Extremes extremes = require(core::Bound::finite, name, map);
    described.uniform.at(ordinal(field)) =
        extremes.lowest == extremes.highest ? std::optional(extremes.lowest) : std::nullopt;
    return extremes;
  };
  described.uniform.fill(0.0F);
  extremes_ = {describe(InputField::sound_speed, "sound_speed"),
               describe(InputField::absorption, "alpha_coeff")};
  describe(InputField::density, "density");
  for (int axis = 0; axis < problem_.grid.dimensions(); ++axis) {
    describe(static_cast<InputField>(ordinal(InputField::staggered_density_x) + axis), "density");
  }
  described.staggered_by_means = true;
  if (medium_.b_on_a) describe(InputField::nonlinearity, "BonA");

  described.reference_speed =
      static_cast<float>(positive("c_ref", reference_speed.value_or(extremes_.speed.highest)));
  if (medium_.shear_speed) {
    describe_solid(*medium_.shear_speed);
    return;
  }
  described.nonlinear = described.uniform_value(InputField::nonlinearity) != 0.0F;
  described.absorbs_nothing = extremes_.absorption.highest == 0;
  if (described.absorbs_nothing) return;
  described.alpha_power = static_cast<float>(medium_.alpha_power);
  described.absorption =
      described.alpha_power == 2 ? core::Absorption::stokes : core::Absorption::power_law;
  if (medium_.alpha_mode != AlphaMode::checked) {
    described.alpha_mode = static_cast<core::AlphaMode>(medium_.alpha_mode);
    described.chose_alpha_mode = true;
  }
  if (grid_.options().axisymmetric && described.alpha_power != 2) {
    refuse("alpha_power is {}; on an axisymmetric grid it must be 2", medium_.alpha_power);
  }
}

double Scene::stable_dt(double wanted) {
  const core::Extremes density = require(core::Bound::positive, "density", medium_.density);
  // The extremes alone show that most media are stable, and then no map need be read.
  core::acoustic::Material worst = core::acoustic::worst_material(
      extremes_, core::acoustic::speeds_of_worst_contrasts(extremes_.speed.highest, density));
  if (core::acoustic::is_stable(problem_, worst, wanted)) return wanted;
  SceneData data(*this);
  worst = core::acoustic::worst_material(extremes_,
                                         core::acoustic::speeds_of_contrasts(problem_, data));
  if (core::acoustic::is_stable(problem_, worst, wanted)) return wanted;
  if (const auto limit = core::acoustic::stability_limit(problem_, worst, wanted))
    return share_of_limit * *limit;
  refuse(
      "the dispersion of alpha_coeff {:.4g} with alpha_power {} is unstable at any dt; change one "
      "of them, or give alpha_mode=\"no_dispersion\"",
      worst.absorption, medium_.alpha_power);
}

void Scene::move_to_host() {
  for (Field* map :
       {&medium_.sound_speed, &medium_.density, &medium_.alpha_coeff, &medium_.alpha_coeff_shear}) {
    *map = map->on_host();
  }
  if (medium_.b_on_a) medium_.b_on_a = medium_.b_on_a->on_host();
  if (medium_.shear_speed) medium_.shear_speed = medium_.shear_speed->on_host();
  on_host_ = true;
}

const Field& Scene::map_of(InputField field) const {
  if (field == InputField::sound_speed) return medium_.sound_speed;
  if (field == InputField::absorption) return medium_.alpha_coeff;
  return field == InputField::nonlinearity && medium_.b_on_a ? *medium_.b_on_a : medium_.density;
}

core::Embedding Scene::embedding_of(const std::vector<Index>& shape, InputField field) const {
  core::Embedding embedding{.zero_outside = field == InputField::initial_pressure};
  for (int axis = 0; axis < grid_.dimensions(); ++axis) {
    const int place = axis == 1 && grid_.dimensions() == 2 ? 2 : axis;
    embedding.size[place] = shape[axis];
    embedding.before[place] = shape == grid_.shape() ? grid_.padding_before(axis) : 0;
    if (ordinal(field) != ordinal(InputField::staggered_density_x) + axis) continue;
    embedding.staggered_axis = place;
    embedding.periodic = grid_.options().pml[axis] == 0 && !problem_.grid.axes.at(axis).radial;
  }
  return embedding;
}

std::vector<float> Scene::map_at(const Field& map, std::vector<Index> positions) const {
  for (Index& position : positions) {
    Index rest = std::exchange(position, 0);
    for (Index axis = 0, stride = 1; axis < grid_.dimensions(); stride *= grid_.shape()[axis++]) {
      const Index points = grid_.padded_shape()[axis];
      position +=
          stride * std::clamp<Index>(rest % points - grid_.padding_before(static_cast<int>(axis)),
                                     0, grid_.shape()[axis] - 1);
      rest /= points;
    }
  }
  return values_at(map, positions);
}

std::shared_ptr<const core::SparseRows> Scene::weights(const Where& where, WeightUse use,
                                                       core::ThreadPool& pool) const {
  constexpr std::size_t most_known = 8;
  const std::scoped_lock lock(mutex_);
  for (const KnownWeights& known : known_weights_) {
    if (is_same(known.where, where) && known.use == use) return known.rows;
  }
  const auto* array = std::get_if<Array>(&where);
  auto rows = std::make_shared<const core::SparseRows>(
      array != nullptr ? weights_of(grid_, *array, use, pool)
                       : weights_of(grid_, std::get<Weights>(where)));
  if (known_weights_.size() == most_known) known_weights_.pop_front();
  known_weights_.push_back({where, use, rows});
  return rows;
}

const Field& SceneData::array_of(InputField field) const {
  return field == InputField::initial_pressure ? initial_pressure_ : scene_.map_of(field);
}

std::optional<core::ResidentField> SceneData::resident(InputField field) {
  if (field >= InputField::lambda) return std::nullopt;
  const Field& array = array_of(field);
  return core::ResidentField{array.data(), scene_.embedding_of(array.shape(), field)};
}

void SceneData::read_field(InputField field, core::Range rows, std::span<float> values) {
  if (field < InputField::lambda) {
    read_padded(array_of(field), field, rows, values);
    return;
  }
  const core::Grid& grid = scene_.problem().grid;
  const auto read = [&](core::elastic::Property property, core::Range planes) {
    const Field& map = api::map_of(scene_.medium(), property);
    const bool uniform = map.shape().empty();
    std::vector<float> padded(planes.size() * grid.axes[0].points,
                              uniform ? values_from(map, map.data(), 1)[0] : 0);
    if (!uniform) read_padded(map, field, planes, padded);
    return padded;
  };
  core::elastic::derive_rows(field, grid, rows, read, values);
}

void SceneData::read_padded(const Field& array, InputField field, core::Range rows,
                            std::span<float> values) const {
  core::Padding job = core::padding_of({array.data(), scene_.embedding_of(array.shape(), field)},
                                       scene_.problem().grid, rows);
  const Index plane = job.field.size[0] * job.field.size[1];
  const std::vector<float> planes =
      values_from(array, job.planes, (job.last_plane - job.first_plane + 1) * plane);
  const std::vector<float> next_plane = values_from(array, job.next_plane, plane);
  job.planes = planes.data();
  job.next_plane = next_plane.data();
  job.to = values.data();
  for (Index row = 0; row < job.items(); ++row) job.run(row, 0, 1);
}

}  // namespace api
}  // namespace sonotile

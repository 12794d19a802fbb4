#include "api/k_wave_input.hpp"

#include <algorithm>

#include "api/checks.hpp"
#include "models/common/bulk.hpp"
#include "models/common/value_rules.hpp"

namespace sonotile::api {
namespace {

class InputWriter {
 public:
  InputWriter(ShotPlan& plan, const std::function<void(InputDataset)>& write)
      : plan_(plan), problem_(plan.problem()), write_(write) {}

  void write_grid() const {
    const core::Grid& grid = problem_.grid;
    for (int a = 0; a < 3; ++a) {
      const core::Axis& axis = grid.axes.at(a);
      const char name = "xyz"[a];
      integer(core::formatted("N{}", name), axis.points);
      integer(core::formatted("pml_{}_size", name), axis.pml_size);
      if (a == grid.dimensions()) break;
      real(core::formatted("d{}", name), axis.spacing);
      real(core::formatted("pml_{}_alpha", name), axis.pml_alpha);
    }
    integer("Nt", problem_.steps);
    real("dt", problem_.dt);
    integer("axisymmetric_flag", grid.axisymmetric() ? 1 : 0);
    for (const char* unused : {"nonuniform_grid_flag", "transducer_source_flag"})
      integer(unused, 0);
    integer("elastic_flag", problem_.elastic ? 1 : 0);
  }

  void write_fields() const {
    using core::InputField;
    const core::Medium& medium = problem_.medium;
    real("c_ref", medium.reference_speed);
    integer("nonlinear_flag", medium.nonlinear ? 1 : 0);
    integer("absorbing_flag", ordinal(medium.absorption));
    integer("p0_source_flag", problem_.initial_pressure ? 1 : 0);
    for (int number = 0;
         number < ordinal(InputField::staggered_density_x) + problem_.grid.dimensions(); ++number) {
      field(static_cast<InputField>(number));
    }
    if (medium.nonlinear) field(InputField::nonlinearity);
    if (problem_.initial_pressure) field(InputField::initial_pressure);
    if (medium.absorption == core::Absorption::none) return;
    field(InputField::absorption);
    real("alpha_power", medium.alpha_power);
  }

  void write_elastic_fields() const {
    using core::InputField;
    real("c_ref", problem_.medium.reference_speed);
    integer("absorbing_flag", problem_.elasticity.viscous ? 1 : 0);
    integer("u_source_whole", 1);
    for (const char* unused : {"nonlinear_flag", "p0_source_flag", "p_source_flag"})
      integer(unused, 0);
    const auto moduli = [&](InputField first, InputField second) {
      field(first);
      field(second);
      for (int b = 1; b < problem_.grid.dimensions(); ++b) {
        for (int a = 0; a < b; ++a) field(staggered_along(second, a, b));
      }
    };
    moduli(InputField::lambda, InputField::mu);
    if (problem_.elasticity.viscous) moduli(InputField::chi, InputField::eta);
    for (int axis = 0; axis < problem_.grid.dimensions(); ++axis) {
      field(core::staggered_density_along(axis));
      const auto& [own, others] = problem_.elasticity.layers.at(axis);
      std::array<Index, 3> shape{1, 1, 1};
      shape.at(2 - axis) = problem_.grid.axes.at(axis).points;
      const std::array names{core::formatted("pml_{}", "xyz"[axis]),
                             core::formatted("pml_{0}_sg{0}", "xyz"[axis])};
      for (const int staggered : {0, 1}) {
        write_({names.at(staggered), shape, own.at(staggered)});
        write_({"m" + names.at(staggered), shape, others.at(staggered)});
      }
    }
  }

  void write_sensors() const {
    const std::vector<Index>& points = problem_.sensors.points.held();
    integer("sensor_mask_type", 0);
    // k-Wave's binaries need a sensor even for whole-grid results.
    indices("sensor_mask_index", points.empty() ? std::vector<Index>{0} : points);
  }

  /// The components of the velocity share their points and their mode in a file, as do the
  /// stresses.
  void write_sources(char quantity, std::initializer_list<core::SourceKind> kinds) const {
    const Start start = quantity == 's' ? initial_stresses() : Start{};
    std::vector<Index> points = start.points;
    std::vector<core::Source> sources;
    for (const core::Source& source : problem_.sources) {
      if (std::ranges::none_of(kinds, [&](core::SourceKind kind) { return feeds(source, kind); }))
        continue;
      sources.push_back(source);
      points.insert(points.end(), source.points.held().begin(), source.points.held().end());
    }
    std::ranges::sort(points);
    points.erase(std::ranges::unique(points).begin(), points.end());
    const auto mode_of = [&](const core::Source& source) {
      return problem_.elastic ? std::min(source.mode, core::SourceMode::additive) : source.mode;
    };
    const core::SourceMode mode =
        start.points.empty() && !sources.empty() ? mode_of(sources[0]) : core::SourceMode::additive;
    bool many = !start.points.empty();
    for (const core::Source& source : sources) {
      const bool fills = source.points.size() == std::ssize(points);
      if (mode_of(source) != mode || (mode == core::SourceMode::dirichlet && !fills)) {
        refuse("in a k-Wave file the {} share one mode, and if it is dirichlet one mask",
               quantity == 'u' ? "velocity sources"
                               : "sources of pressure and stress, and an initial pressure,");
      }
      many = many || source.signal_per_point || source.weights || !fills;
    }
    if (!points.empty()) {
      integer(core::formatted("{}_source_mode", quantity), ordinal(mode));
      integer(core::formatted("{}_source_many", quantity), many ? 1 : 0);
      indices(core::formatted("{}_source_index", quantity), points);
    }
    if (!many) points.clear();
    const Start none;
    for (const core::SourceKind kind : kinds)
      signal(kind, points, is_normal_stress(kind) ? start : none);
  }

 private:
  /// What an initial pressure adds to each part of a normal stress, in each of the first two steps.
  struct Start {
    std::vector<Index> points;
    std::vector<float> values;
  };

  [[nodiscard]] Start initial_stresses() const {
    Start start;
    if (!problem_.initial_pressure) return start;
    const std::vector<float> pressure = core::read_rows(
        problem_, plan_, core::InputField::initial_pressure, {0, problem_.grid.rows()});
    for (Index position = 0; position < std::ssize(pressure); ++position) {
      if (pressure[position] == 0) continue;
      start.points.push_back(position);
      start.values.push_back(pressure[position] /
                             static_cast<float>(-2 * problem_.grid.dimensions()));
    }
    return start;
  }

  [[nodiscard]] bool is_normal_stress(core::SourceKind kind) const {
    const int axis = ordinal(kind) - ordinal(core::SourceKind::stress_xx);
    return axis >= 0 && axis < problem_.grid.dimensions();
  }
  [[nodiscard]] bool feeds(const core::Source& source, core::SourceKind kind) const {
    return source.kind == kind ||
           (source.kind == core::SourceKind::pressure && is_normal_stress(kind));
  }

  [[nodiscard]] Index steps_of(const core::Source& source) const {
    return std::min(source.steps, problem_.steps);
  }

  void integer(std::string name, Index value) const {
    write_({.name = std::move(name), .integers = {value}});
  }
  void real(std::string name, float value) const {
    write_({.name = std::move(name), .reals = {value}});
  }
  void indices(std::string name, std::vector<Index> positions) const {
    for (Index& position : positions) ++position;
    write_({std::move(name), {1, 1, std::ssize(positions)}, {}, std::move(positions)});
  }

  void field(core::InputField which) const {
    const char* name = core::rule_of(which).dataset;
    if (const std::optional<float> value = problem_.medium.uniform_value(which)) {
      real(name, *value);
      return;
    }
    const auto& [x, y, z] = problem_.grid.axes;
    write_({name,
            {z.points, y.points, x.points},
            core::read_rows(problem_, plan_, which, {0, problem_.grid.rows()})});
  }

  /// With a column for each of the sorted `points`, or with one if there are none.
  void signal(core::SourceKind kind, const std::vector<Index>& points, const Start& start) const {
    const Index first_steps = start.points.empty() ? 0 : 2;
    Index steps = first_steps;
    for (const core::Source& source : problem_.sources) {
      if (!feeds(source, kind)) continue;
      if (steps > 0 && source.mode == core::SourceMode::dirichlet)
        refuse("two sources with mode=\"dirichlet\" hold {}", name_of(kind));
      steps = std::max(steps, steps_of(source));
    }
    integer(core::formatted("{}_source_flag", name_of(kind)), steps);
    if (steps == 0) return;
    const Index width = std::max<Index>(1, std::ssize(points));
    std::vector<float> rows(steps * width);
    for (std::size_t i = 0; i < start.points.size(); ++i) {
      const auto place = std::ranges::lower_bound(points, start.points[i]) - points.begin();
      for (Index step = 0; step < first_steps; ++step) rows[step * width + place] = start.values[i];
    }
    for (const core::Source& source : problem_.sources) {
      if (feeds(source, kind)) add_signal(source, points, rows);
    }
    write_({core::formatted("{}_source_input", name_of(kind)), {1, steps, width}, std::move(rows)});
  }

  void add_signal(const core::Source& source, const std::vector<Index>& points,
                  std::vector<float>& rows) const {
    const Index width = std::max<Index>(1, std::ssize(points));
    std::vector<Index> places(points.empty() ? 1 : source.points.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      places[i] = std::ranges::lower_bound(points, source.points.held()[i]) - points.begin();
    }
    std::vector<float> row(source.columns());
    for (Index step = 0; step < steps_of(source); ++step) {
      plan_.read_signal(source.kind, {step, step + 1}, row);
      for (std::size_t i = 0; i < places.size(); ++i) {
        float& value = rows[step * width + places[i]];
        if (!source.weights) {
          value += row[source.signal_per_point ? i : 0];
          continue;
        }
        const core::SparseRows& weights = *source.weights;
        for (Index entry = weights.starts[i]; entry < weights.starts[i + 1]; ++entry) {
          value += weights.values[entry] * row[weights.columns[entry]];
        }
      }
    }
  }

  ShotPlan& plan_;
  const core::Problem& problem_;
  const std::function<void(InputDataset)>& write_;
};

}  // namespace

void describe_k_wave_input(ShotPlan& plan, const std::function<void(InputDataset)>& write) {
  using core::SourceKind;
  if (plan.problem().sensors.elements) {
    refuse("sensors is an Array, which a k-Wave file cannot hold; give a mask");
  }
  if (plan.requested().stress.any())
    refuse("record has a stress, for which the command line has no flag");
  const InputWriter writer(plan, write);
  writer.write_grid();
  writer.write_sensors();
  if (plan.problem().elastic) {
    writer.write_elastic_fields();
    writer.write_sources('s',
                         {SourceKind::stress_xx, SourceKind::stress_yy, SourceKind::stress_zz,
                          SourceKind::stress_xy, SourceKind::stress_xz, SourceKind::stress_yz});
  } else {
    writer.write_fields();
    writer.write_sources('p', {SourceKind::pressure});
  }
  writer.write_sources('u',
                       {SourceKind::velocity_x, SourceKind::velocity_y, SourceKind::velocity_z});
}

}  // namespace sonotile::api

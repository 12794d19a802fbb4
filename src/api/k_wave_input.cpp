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
    for (const char* unused : {"nonuniform_grid_flag", "elastic_flag", "transducer_source_flag"}) {
      integer(unused, 0);
    }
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

  void write_sensors() const {
    const std::vector<Index>& points = problem_.sensors.points;
    integer("sensor_mask_type", 0);
    // k-Wave's binaries need a sensor even for whole-grid results.
    indices("sensor_mask_index", points.empty() ? std::vector<Index>{0} : points);
  }

  /// The velocity's components share their points and their mode in a file.
  void write_sources(char quantity, std::initializer_list<core::SourceKind> kinds) const {
    std::vector<core::Source> sources;
    std::vector<Index> points;
    for (const core::SourceKind kind : kinds) {
      const auto source = std::ranges::find(problem_.sources, kind, &core::Source::kind);
      const bool present = source != problem_.sources.end();
      integer(core::formatted("{}_source_flag", name_of(kind)), present ? steps_of(*source) : 0);
      if (!present) continue;
      sources.push_back(*source);
      points.insert(points.end(), source->points.begin(), source->points.end());
    }
    if (sources.empty()) return;
    std::ranges::sort(points);
    points.erase(std::ranges::unique(points).begin(), points.end());
    bool many = false;
    for (const core::Source& source : sources) {
      const bool fills = source.points.size() == points.size();
      if (source.mode != sources[0].mode ||
          (source.mode == core::SourceMode::dirichlet && !fills)) {
        refuse(
            "in a k-Wave file the velocity sources share one mode, and if it is dirichlet one "
            "mask");
      }
      many = many || source.signal_per_point || source.weights || !fills;
    }
    integer(core::formatted("{}_source_mode", quantity), ordinal(sources[0].mode));
    integer(core::formatted("{}_source_many", quantity), many ? 1 : 0);
    indices(core::formatted("{}_source_index", quantity), points);
    for (const core::Source& source : sources) signal(source, many ? points : std::vector<Index>());
  }

 private:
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
  void signal(const core::Source& source, const std::vector<Index>& points) const {
    const Index width = std::max<Index>(1, std::ssize(points));
    InputDataset dataset{core::formatted("{}_source_input", name_of(source.kind)),
                         {1, steps_of(source), width}};
    dataset.reals.resize(steps_of(source) * width);
    std::vector<Index> places(points.empty() ? 1 : source.points.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      places[i] = std::ranges::lower_bound(points, source.points[i]) - points.begin();
    }
    std::vector<float> row(source.columns());
    for (Index step = 0; step < steps_of(source); ++step) {
      plan_.read_signal(source.kind, {step, step + 1}, row);
      for (std::size_t i = 0; i < places.size(); ++i) {
        float& value = dataset.reals[step * width + places[i]];
        if (!source.weights) {
          value = row[source.signal_per_point ? i : 0];
          continue;
        }
        const core::SparseRows& weights = *source.weights;
        for (Index entry = weights.starts[i]; entry < weights.starts[i + 1]; ++entry) {
          value += weights.values[entry] * row[weights.columns[entry]];
        }
      }
    }
    write_(std::move(dataset));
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
  const InputWriter writer(plan, write);
  writer.write_grid();
  writer.write_fields();
  writer.write_sensors();
  writer.write_sources('p', {SourceKind::pressure});
  writer.write_sources('u',
                       {SourceKind::velocity_x, SourceKind::velocity_y, SourceKind::velocity_z});
}

}  // namespace sonotile::api

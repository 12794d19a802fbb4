#include "io/input_rules.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "io/elastic_tables.hpp"

namespace sonotile::core {
namespace {

constexpr std::string_view axis_names = "xyz";
constexpr Index max_steps = Index{1} << 40;

Index most_cuboids(const Grid& grid) { return std::max(Index{1} << 12, grid.points()); }

void require_distinct(const std::string& name, const PointList& list) {
  if (const std::optional<Repeat> repeat = find_repeat(list)) {
    throw Error("{} repeats {} at entries {} and {}; a source may list a point only once", name,
                repeat->position + 1, repeat->first + 1, repeat->second + 1);
  }
}

class Validator {
 public:
  explicit Validator(const InputContents& contents) : contents_(contents) {}

  ValidInput run() && {
    read_header();
    read_grid();
    problem_.steps = contents_.integer("Nt", 1, max_steps);
    problem_.dt = contents_.real("dt", Bound::positive);
    std::vector<Index> transducer_offsets;
    if (problem_.elastic) {
      read_elastic_medium();
      read_elastic_sources();
    } else {
      read_medium();
      read_initial_pressure();
      read_velocity_sources();
      transducer_offsets = read_transducer();
      read_pressure_source();
    }
    if (!problem_.initial_pressure && problem_.sources.empty()) require_no_lost_source();
    read_sensors();
    return {std::move(problem_), std::move(transducer_offsets)};
  }

 private:
  [[nodiscard]] std::size_t dimensions() const {
    return static_cast<std::size_t>(problem_.grid.dimensions());
  }

  /// Reads an integer that the output repeats.
  Index stored_flag(const std::string& name, Index highest = std::numeric_limits<Index>::max()) {
    const Index value = contents_.integer(name, 0, highest);
    problem_.stored_flags.push_back({name, value});
    return value;
  }

  /// Reads an integer that came with a later version. A file that has it means it, whatever its
  /// header says.
  [[nodiscard]] Index flag_since(int version, const std::string& name,
                                 Index highest = std::numeric_limits<Index>::max()) const {
    if (problem_.file_version < version && !contents_.find(name)) return 0;
    return contents_.integer(name, 0, highest);
  }

  void read_header() {
    problem_.file_version = contents_.minor_version();
    if (contents_.describes_heating())
      throw Error("it has segment_steps, so it describes heating; run it with 'sonotile heat'");
    problem_.description = contents_.attribute("file_description").value_or("");
    if (const std::optional<std::string> mode = contents_.attribute("alpha_mode")) {
      choose_alpha_mode(*mode);
    }

    problem_.elastic =
        contents_.find("elastic_flag") && contents_.integer("elastic_flag", 0, 1) == 1;
    if (!problem_.elastic) return;
    for (const char* name : {"axisymmetric_flag", "nonuniform_grid_flag", "nonlinear_flag",
                             "p_source_flag", "transducer_source_flag"}) {
      if (const Index flag = contents_.find(name) ? contents_.integer(name) : 0; flag != 0)
        throw Error("{} is {}; with elastic_flag set it must be 0", name, flag);
    }
  }

  void choose_alpha_mode(const std::string& name) {
    for (const AlphaMode mode :
         {AlphaMode::full, AlphaMode::no_dispersion, AlphaMode::no_absorption}) {
      if (name != name_of(mode)) continue;
      problem_.medium.alpha_mode = mode;
      problem_.medium.chose_alpha_mode = true;
      return;
    }
    throw Error("the attribute alpha_mode is '{}'; it must be full, no_dispersion or no_absorption",
                name);
  }

  void read_grid() {
    Grid& grid = problem_.grid;
    grid = contents_.grid_size();
    if (grid.rows() == 1 && !contents_.find("dy")) {
      throw Error(
          "Ny and Nz are 1 and dy is missing, so the file is 1D; only 2D and 3D are simulated, so "
          "write it as a 2D grid with Ny = 1 and pml_y_size = 0");
    }
    grid.axes[1].radial = flag_since(2, "axisymmetric_flag") != 0 && dimensions() == 2;
    const bool stretched = stored_flag("nonuniform_grid_flag") != 0;
    if (stretched && grid.axisymmetric()) {
      throw Error(
          "nonuniform_grid_flag and axisymmetric_flag are both set; an axisymmetric grid must be "
          "uniform");
    }
    for (std::size_t a = 0; a < dimensions(); ++a) {
      read_axis(grid.axes.at(a), axis_names[a], stretched);
    }
  }

  void read_axis(Axis& axis, char name, bool stretched) const {
    axis.spacing = contents_.real(formatted("d{}", name), Bound::positive);
    axis.pml_alpha = contents_.real(formatted("pml_{}_alpha", name), Bound::not_negative);
    axis.pml_size = contents_.integer(formatted("pml_{}_size", name));
    if (const Index most = axis.radial ? axis.points : axis.points / 2; axis.pml_size > most) {
      throw Error("pml_{0}_size is {1}, so {4}; with N{0} = {2} it must be at most {3}", name,
                  axis.pml_size, axis.points, most,
                  axis.radial ? "the layer crosses the axis" : "the layers overlap");
    }
    if (!stretched) return;
    axis.stretch = read_stretch(formatted("d{0}ud{0}n", name), axis.points);
    axis.staggered_stretch = read_stretch(formatted("d{0}ud{0}n_sg{0}", name), axis.points);
  }

  [[nodiscard]] std::vector<float> read_stretch(const std::string& name, Index points) const {
    if (const Index count = contents_.list_length(name); count != points) {
      throw Error("{} has {} values; it must have {}, one for each point of its axis", name, count,
                  points);
    }
    std::vector<float> factors = contents_.reals(name);
    check_list(name, Bound::positive, 0, factors);
    return factors;
  }

  std::optional<float>& uniform(InputField field) {
    return problem_.medium.uniform.at(static_cast<std::size_t>(field));
  }

  void read_property(InputField field) {
    uniform(field) = contents_.value_or_field(rule_of(field), problem_.grid);
  }

  void read_medium() {
    Medium& medium = problem_.medium;
    medium.uniform.fill(0.0F);
    read_property(InputField::sound_speed);
    medium.reference_speed = contents_.real("c_ref", Bound::positive);
    read_density();
    medium.nonlinear = medium.said_nonlinear = stored_flag("nonlinear_flag") != 0;
    if (medium.nonlinear) read_property(InputField::nonlinearity);
    medium.absorption = static_cast<Absorption>(stored_flag("absorbing_flag", 2));
    if (medium.absorption != Absorption::none) read_absorption();
  }

  void read_density() {
    constexpr std::array staggered{InputField::staggered_density_x, InputField::staggered_density_y,
                                   InputField::staggered_density_z};
    const auto kind = [this](InputField field) -> std::string_view {
      return uniform(field) ? "a single value" : "a field";
    };
    read_property(InputField::density);
    for (const InputField field : std::span(staggered).first(dimensions())) {
      read_property(field);
      if (kind(field) != kind(InputField::density)) {
        throw Error("{} is {}; it must be {}, like rho0", rule_of(field).dataset, kind(field),
                    kind(InputField::density));
      }
    }
  }

  void read_absorption() {
    Medium& medium = problem_.medium;
    if (medium.absorption == Absorption::power_law && problem_.grid.axisymmetric()) {
      throw Error(
          "absorbing_flag is 1, a power law; with axisymmetric_flag set it must be 0, or 2 for "
          "Stokes absorption");
    }
    read_property(InputField::absorption);
    medium.alpha_power = contents_.real("alpha_power", Bound::not_negative);
    if (medium.absorption == Absorption::stokes && medium.alpha_power != 2) {
      throw Error("alpha_power is {}; it must be 2 with Stokes absorption (absorbing_flag = 2)",
                  medium.alpha_power);
    }
  }

  void read_initial_pressure() {
    problem_.initial_pressure = stored_flag("p0_source_flag", 1) == 1;
    if (!problem_.initial_pressure) return;
    contents_.require_field(rule_of(InputField::initial_pressure).dataset, problem_.grid);
    uniform(InputField::initial_pressure).reset();
  }

  Index signal_length(SourceKind kind) {
    return stored_flag(formatted("{}_source_flag", name_of(kind)), max_steps);
  }

  [[nodiscard]] PointList read_source_points(const std::string& name) const {
    PointList points = contents_.positions(name, problem_.grid, problem_.grid.points());
    if (points.empty()) throw Error("{} is empty; a source needs at least one point", name);
    require_distinct(name, points);
    return points;
  }

  /// What the sources of one quantity, "p" or "u", share.
  Source read_source_settings(const std::string& quantity) {
    Source source;
    source.mode = static_cast<SourceMode>(stored_flag(quantity + "_source_mode", 2));
    source.signal_per_point = stored_flag(quantity + "_source_many") != 0;
    source.points = read_source_points(quantity + "_source_index");
    return source;
  }

  void add_source(Source source, SourceKind kind, Index steps) {
    const std::string prefix = name_of(kind);
    const Shape shape = contents_.shape(signal_dataset(kind));
    if (const Shape expected{1, steps, source.columns()}; !same_layout(shape, expected)) {
      throw Error("{} has shape {}; it must be {}, as {}_source_flag is {} and {}_source_many {}",
                  signal_dataset(kind), describe(shape), describe(expected), prefix, steps,
                  prefix[0],
                  source.signal_per_point ? formatted("asks for a signal for each point of "
                                                      "{}_source_index",
                                                      prefix[0])
                                          : "is 0");
    }
    source.kind = kind;
    source.steps = steps;
    problem_.sources.push_back(std::move(source));
  }

  void read_velocity_sources() {
    std::optional<Source> settings;
    for (std::size_t a = 0; a < dimensions(); ++a) {
      const auto kind = static_cast<SourceKind>(a);
      const Index steps = signal_length(kind);
      if (steps == 0) continue;
      if (!settings) settings = read_source_settings("u");
      add_source(*settings, kind, steps);
    }
  }

  void read_pressure_source() {
    if (const Index steps = signal_length(SourceKind::pressure); steps > 0) {
      add_source(read_source_settings("p"), SourceKind::pressure, steps);
    }
  }

  std::vector<Index> read_transducer() {
    const Index steps = signal_length(SourceKind::transducer);
    if (steps == 0) return {};
    PointList points = read_source_points("u_source_index");
    const Index length = contents_.list_length(signal_dataset(SourceKind::transducer));
    if (length < steps) {
      throw Error("transducer_source_input has {} values; transducer_source_flag needs at least {}",
                  length, steps);
    }
    if (const Index count = contents_.list_length("delay_mask"); count != points.size()) {
      throw Error("delay_mask has {} values; it must have {}, one for each of u_source_index",
                  count, points.size());
    }
    std::vector<Index> offsets = contents_.integers("delay_mask");
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      if (offsets[i] < 1 || offsets[i] > length - steps + 1) {
        throw Error(
            "delay_mask is {} at entry {}; it must be from 1 to {}, as transducer_source_input has "
            "{} values and transducer_source_flag is {}",
            offsets[i], i + 1, length - steps + 1, length, steps);
      }
      --offsets[i];
    }
    problem_.sources.push_back(
        {SourceKind::transducer, SourceMode::additive, steps, true, std::move(points)});
    return offsets;
  }

  void read_elastic_medium() {
    Medium& medium = problem_.medium;
    medium.uniform.fill(0.0F);
    medium.reference_speed = contents_.real("c_ref", Bound::positive);
    for (const char* name : {"elastic_flag", "nonlinear_flag", "p0_source_flag", "p_source_flag",
                             "transducer_source_flag"}) {
      if (contents_.find(name)) stored_flag(name);
    }
    const auto read_moduli = [&](InputField first, InputField second) {
      read_property(first);
      read_property(second);
      for (int b = 1; b < problem_.grid.dimensions(); ++b) {
        for (int a = 0; a < b; ++a) read_property(staggered_along(second, a, b));
      }
    };
    read_moduli(InputField::lambda, InputField::mu);
    problem_.elasticity.viscous = stored_flag("absorbing_flag", 1) == 1;
    if (problem_.elasticity.viscous) read_moduli(InputField::chi, InputField::eta);
    for (int axis = 0; axis < problem_.grid.dimensions(); ++axis) {
      read_property(staggered_density_along(axis));
      problem_.elasticity.layers.at(axis) = read_layer_profiles(contents_, problem_.grid, axis);
    }
    require_staggered_grid(contents_, problem_.grid);
  }

  /// k-Wave's `_many` can be wrong in these files, so a signal's size says how many columns it has.
  void add_elastic_source(Source source, SourceKind kind, Index steps) {
    const Shape shape = contents_.shape(signal_dataset(kind));
    const Shape for_each{1, steps, source.points.size()};
    source.signal_per_point = !same_layout(shape, {1, steps, 1});
    if (source.signal_per_point && !same_layout(shape, for_each)) {
      throw Error(
          "{0} has shape {1}; as {2}_source_flag is {3}, it must be (1, {3}, 1), or {4} with a "
          "signal for each point of {5}_source_index. A file does not hold the labels of a "
          "labelled mask",
          signal_dataset(kind), describe(shape), name_of(kind), steps, describe(for_each),
          name_of(kind)[0]);
    }
    source.kind = kind;
    source.steps = steps;
    problem_.sources.push_back(std::move(source));
  }

  void read_elastic_sources() {
    std::optional<Source> of_velocity;
    std::optional<Source> of_stress;
    for (int number = 1; number < quantity_count; ++number) {
      const auto quantity = static_cast<Quantity>(number);
      if (axes_of(quantity).second >= problem_.grid.dimensions()) continue;
      const SourceKind kind = source_for(quantity);
      const Index steps =
          is_stress(quantity)
              ? contents_.integer(formatted("{}_source_flag", name_of(kind)), 0, max_steps)
              : signal_length(kind);
      if (steps == 0) continue;
      std::optional<Source>& settings = is_stress(quantity) ? of_stress : of_velocity;
      if (!settings && is_stress(quantity)) {
        settings = Source{.mode = static_cast<SourceMode>(contents_.integer("s_source_mode", 0, 1)),
                          .points = read_source_points("s_source_index")};
      }
      if (!settings) settings = read_source_settings("u");
      add_elastic_source(*settings, kind, steps);
    }
    problem_.elasticity.holds_whole_velocity =
        contents_.find("u_source_whole") && contents_.integer("u_source_whole", 0, 1) == 1;
    if (!of_stress && contents_.find("p0_source_flag") &&
        contents_.integer("p0_source_flag") != 0) {
      throw Error(
          "p0_source_flag is set, but there is no stress source; an elastic file holds an initial "
          "pressure as two steps of sxx_source_input and the other normal stresses");
    }
  }

  /// A file may have no source, to time the solver. But nobody asks k-Wave's writers for silence,
  /// and nobody stores a source that is not to act.
  void require_no_lost_source() const {
    constexpr std::string_view fault = "the file has no source, so every result would be 0";
    for (const char* name : {"p0_source_input", "p_source_input", "ux_source_input",
                             "uy_source_input", "uz_source_input", "transducer_source_input",
                             "p_source_index", "u_source_index", "s_source_index"}) {
      if (contents_.find(name))
        throw Error("{}; it holds {}, so set that source's flag", fault, name);
    }
    if (contents_.attribute("created_by").value_or("").starts_with("k-Wave")) {
      throw Error(
          "{}; give it one. k-wave-python's legacy functions drop source.ux if u_mode is "
          "'dirichlet', so make that source additive, or turn the problem to drive uy",
          fault);
    }
  }

  void read_sensors() {
    // Version 1.0 has only lists, so a type without its cuboids cannot have been meant.
    const bool only_lists = problem_.file_version == 0 && !contents_.find("sensor_mask_corners");
    if (only_lists || flag_since(1, "sensor_mask_type", 1) == 0) {
      problem_.sensors.points =
          contents_.positions("sensor_mask_index", problem_.grid, most_sensors(problem_.grid));
      return;
    }
    const Shape shape = contents_.shape("sensor_mask_corners");
    if (element_count(shape) != 6 && (shape.empty() || shape.back() != 6)) {
      throw Error("sensor_mask_corners has shape {}; it must be (1, cuboids, 6)", describe(shape));
    }
    if (const Index count = element_count(shape) / 6; count > most_cuboids(problem_.grid)) {
      throw Error(
          "sensor_mask_corners has {} cuboids; on a grid of {} points it may have at most {}",
          count, problem_.grid.points(), most_cuboids(problem_.grid));
    }
    const std::vector<Index> corners = contents_.integers("sensor_mask_corners");
    Index sensors = 0;
    for (std::size_t first = 0; first < corners.size(); first += 6) {
      const Cuboid cuboid = make_cuboid(std::span(corners).subspan(first, 6), first / 6 + 1);
      sensors += cuboid.points();
      if (sensors > max_points) throw Error("sensor_mask_corners covers more than 2^48 points");
      problem_.sensors.cuboids.push_back(cuboid);
    }
  }

  [[nodiscard]] Cuboid make_cuboid(std::span<const Index> corners, std::size_t number) const {
    Cuboid cuboid;
    for (std::size_t a = 0; a < 3; ++a) {
      const Index low = corners[a];
      const Index high = corners[a + 3];
      const Index points = problem_.grid.axes.at(a).points;
      if (low < 1 || high < low || points < high) {
        throw Error(
            "sensor_mask_corners gives cuboid {0} {1}1 = {2} and {1}2 = {3}; it must have "
            "1 <= {1}1 <= {1}2 <= {4}",
            number, axis_names[a], low, high, points);
      }
      cuboid.extent.at(a) = {low - 1, high};
    }
    return cuboid;
  }

  const InputContents& contents_;
  Problem problem_;
};

}  // namespace

ValidInput validate_input(const InputContents& contents) { return Validator(contents).run(); }

std::string signal_dataset(SourceKind kind) { return formatted("{}_source_input", name_of(kind)); }

}  // namespace sonotile::core

#include "api/steady_lane.hpp"

#include <algorithm>

#include "api/boundary.hpp"
#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "api/lane.hpp"
#include "api/phasor_sources.hpp"
#include "api/result_arrays.hpp"
#include "base/stopwatch.hpp"
#include "hardware/threads.hpp"
#include "models/steady/results.hpp"

namespace sonotile {
namespace api {
namespace {

/// What each element or point receives, as a row of weights on the padded grid.
core::SparseRows receiving_weights(const Grid& grid, const Where& where, core::ThreadPool& pool) {
  require_same_grid("where", where, grid);
  if (const auto* array = std::get_if<Array>(&where))
    return weights_of(grid, *array, {.receives = true}, pool);
  if (const auto* weights = std::get_if<Weights>(&where)) return weights_of(grid, *weights);
  core::SparseRows rows;
  for (const Index position : positions_of(grid, std::get<Mask>(where))) {
    rows.add(position, 1);
    rows.end_row();
  }
  return rows;
}

Phasors received(const SteadyField& field, const core::SparseRows& rows) {
  const std::vector<float> real = values_at(field.padded[0], rows.columns);
  const std::vector<float> imaginary = values_at(field.padded[1], rows.columns);
  Phasors phasors(rows.rows());
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Index i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
      phasors[row] += double{rows.values[i]} * std::complex<double>(real[i], imaginary[i]);
    }
  }
  return phasors;
}

void require_in_grid(const Grid& grid, const Coordinates& target) {
  if (std::ssize(target) != grid.dimensions()) {
    refuse("target has {} coordinates, but the grid is {}D", target.size(), grid.dimensions());
  }
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double first = grid.coordinate(axis, 0);
    const double last = grid.coordinate(axis, grid.shape()[axis] - 1);
    const double margin = grid.spacing()[axis] / 2;
    if (target[axis] >= first - margin && target[axis] <= last + margin) continue;
    refuse("target has {} = {:.4g} m; the grid spans {:.4g} to {:.4g}", "xyz"[axis], target[axis],
           first, last);
  }
}

/// The points that carry most of each element's weight.
std::vector<Index> heavy_points(const core::SparseRows& rows) {
  std::vector<Index> positions;
  for (Index row = 0; row < rows.rows(); ++row) {
    float heaviest = 0;
    for (Index i = rows.starts[row]; i < rows.starts[row + 1]; ++i)
      heaviest = std::max(heaviest, std::abs(rows.values[i]));
    for (Index i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
      if (std::abs(rows.values[i]) >= heaviest / 4) positions.push_back(rows.columns[i]);
    }
  }
  return positions;
}

}  // namespace

void SteadyLane::load(const core::steady::Scheme& scheme, const core::steady::Drive& drive,
                      core::ProblemData& data) {
  const core::Problem& problem = scene_.problem();
  const ferry::Communicator& ranks = hardware_.ranks();
  if (solver_ && !solver_->serves(scheme)) clear();
  constexpr Index result_fields = 6;
  auto need = core::Footprint().plus(result_fields * Index{sizeof(float)} * problem.grid.points());
  if (!solver_ && scene_.is_on_host()) {
    const core::SlabFootprint slab = core::steady_footprint(problem, scheme, drive);
    need = need.plus(slab(hardware_.decomposition(), hardware_.preferences(), ranks.size() > 1)
                         .times(hardware_.own_slabs()));
  }
  core::check_node_capacity(ranks, need, core::available_host_memory());
  if (!solver_)
    solver_ = std::make_unique<core::steady::Solver>(problem, data, scheme, hardware_.joint_team(),
                                                     pool_);
}

Field SteadyLane::padded_part(std::complex<double> factor, bool on_device) const {
  const ferry::Communicator& ranks = hardware_.ranks();
  std::optional<ferry::Stream> stream;
  if (on_device && ranks.size() == 1 && !scene_.is_on_host())
    stream.emplace(hardware_.devices()[0].context);
  Result result;
  std::optional<core::FieldSink> sink;
  on_every_rank(ranks, [&] {
    if (ranks.rank() != 0) return;
    const Field& part = result.values["part"] = blank_field(
        scene_.grid().padded_shape(), stream ? std::optional(stream->context()) : std::nullopt);
    const auto write = [&, all = values_to_fill(part)](core::Range rows,
                                                       std::span<const float> values) {
      float* to = &all[rows.begin * scene_.problem().grid.axes[0].points];
      if (!stream) {
        std::ranges::copy(values, to);
        return;
      }
      stream->copy(to, values.data(), values.size_bytes());
      stream->synchronize();
    };
    sink = {write, stream || scene_.is_on_host(), [] { return std::nullopt; }};
  });
  core::steady::write_pressure_part(*solver_, factor, sink);
  share_result(result, ranks, 0);
  return result.values.at("part");
}

SteadyField SteadyLane::solve(const std::vector<PhasorSource>& sources, double frequency,
                              const core::steady::Goal& goal, bool on_device,
                              const Progress& progress) {
  const ferry::Communicator& ranks = hardware_.ranks();
  SceneData data(scene_);
  core::steady::Drive drive;
  core::steady::Scheme scheme;
  on_every_rank(ranks, [&] {
    drive = drive_of(scene_, sources, frequency, pool_);
    scheme = core::steady::scheme_of(scene_.problem(), data, drive);
    core::review_steady_loss(scene_.problem(), scene_.extremes(), data, frequency);
  });
  // Ranks that differ in any of this would wait for messages that never come.
  std::string terms =
      core::formatted("{} {} {} {} {}", frequency, scheme.holds_air, scheme.usual_speed,
                      goal.tolerance, goal.max_periods.value_or(0));
  for (const core::steady::Tone& tone : drive.tones)
    terms += core::formatted(" {} {} {}", ordinal(tone.quantity), tone.holds, tone.points.size());
  if (std::ranges::count(ranks.all_gather(terms), terms) != ranks.size()) {
    refuse("the ranks were given different sources; each call needs the same arguments on all");
  }
  try {
    load(scheme, drive, data);
    bool cancelled = false;
    core::Stopwatch stopwatch;
    const core::steady::Outcome outcome =
        solver_->solve(drive, data, goal, [&](const core::steady::Outcome& so_far) {
          cancelled = std::ranges::min(ranks.all_gather_value(
                          progress(so_far.periods, goal.max_periods.value_or(0)) ? 1 : 0)) == 0;
          return !cancelled;
        });
    const double seconds = stopwatch.lap();
    if (cancelled) throw Error(ErrorKind::cancelled, "the run was cancelled");
    SteadyField field{.grid = scene_.grid(),
                      .padded = {padded_part(1, on_device), padded_part({0, -1}, on_device)},
                      .periods = outcome.periods,
                      .error = outcome.error,
                      .stepping_seconds = seconds};
    if (const auto warning = core::steady_warning(outcome, goal))
      field.warnings.push_back(in_library_terms(*warning));
    return field;
  } catch (...) {
    clear();
    throw;
  }
}

void SteadyLane::derive_results(SteadyField& field, double frequency) const {
  const Grid& grid = scene_.grid();
  const std::optional<ferry::Context>& context = field.padded[0].state().context;
  std::vector<Index> pairs = grid.shape();
  pairs.insert(pairs.begin(), 2);
  field.p = blank_field(pairs, context);
  field.heat = blank_field(grid.shape(), context);
  field.intensity = blank_field(grid.shape(), context);

  core::steady::Derive job;
  job.inner = scene_.embedding_of(grid.shape(), core::InputField::initial_pressure);
  job.row_length = scene_.problem().grid.axes[0].points;
  job.rows_per_plane = rows_per_plane(scene_.problem().grid);
  job.tuning = core::steady::tuning_of(scene_.problem().medium, frequency);
  job.real = field.padded[0].data();
  job.imaginary = field.padded[1].data();
  job.phasor = reinterpret_cast<core::Bin*>(values_to_fill(field.p).data());
  job.heat = values_to_fill(field.heat).data();
  job.intensity = values_to_fill(field.intensity).data();
  std::vector<Field> maps;
  for (const auto which :
       {core::InputField::sound_speed, core::InputField::density, core::InputField::absorption}) {
    const std::optional<float> uniform = scene_.problem().medium.uniform_value(which);
    Field map = scene_.map_of(which);
    if (!uniform && map.gpu() != field.p.gpu())
      map = context ? on_gpu(map.on_host(), *context) : map.on_host();
    job.maps[maps.size()] = {uniform ? nullptr : map.data(), uniform.value_or(0)};
    maps.push_back(map);
  }
  apply_on(field.p.gpu(), field.heat.size(), {core::steady::kernels.derive, job});
}

SteadyField SteadyLane::steady(const std::vector<PhasorSource>& sources, double frequency,
                               const SteadyOptions& options, const Progress& progress) {
  on_every_rank(hardware_.ranks(), [&] {
    if (!(options.tolerance > 0 && options.tolerance < 1))
      refuse("tolerance is {}; it must lie between 0 and 1", options.tolerance);
    if (options.max_periods &&
        (*options.max_periods < 1 || *options.max_periods > Index{1} << 30)) {
      refuse("max_periods is {}; it must be from 1 to 2^30", *options.max_periods);
    }
  });
  SteadyField field = solve(sources, frequency, {options.tolerance, options.max_periods},
                            options.on_device, progress);
  on_every_rank(hardware_.ranks(), [&] {
    if (options.on_device && !scene_.is_on_host()) {
      for (Field& part : field.padded) part = on_gpu(part, hardware_.devices()[0].context);
    }
    derive_results(field, frequency);
  });
  return field;
}

Phasors SteadyLane::focus(const Where& elements, const Coordinates& target, double frequency,
                          const Progress& progress) {
  // The elements hear a tiny share of the peak at the source, so it is their field that must
  // settle.
  core::steady::Goal goal{.tolerance = 1e-2};
  core::SparseRows rows;
  std::vector<PhasorSource> sources;
  on_every_rank(hardware_.ranks(), [&] {
    require_in_grid(scene_.grid(), target);
    rows = receiving_weights(scene_.grid(), elements, pool_);
    goal.positions = heavy_points(rows);
    sources.push_back({Array({point(target)}), {1}});
  });
  Phasors phasors = received(solve(sources, frequency, goal, false, progress), rows);
  for (Index element = 0; std::complex<double>& phasor : phasors) {
    if (phasor == 0.0)
      refuse("element {} hears nothing from the target; one of them lies in air", element);
    phasor = std::polar(1.0, -std::arg(phasor));
    ++element;
  }
  return phasors;
}

}  // namespace api

Phasors SteadyField::at(const Where& where) const {
  return api::guarded([&] {
    core::ThreadPool pool(core::thread_count({}, 1));
    return api::received(*this, api::receiving_weights(grid, where, pool));
  });
}

}  // namespace sonotile

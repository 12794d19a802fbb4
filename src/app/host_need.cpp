#include "app/host_need.hpp"

#include <algorithm>

#include "engine/field_loader.hpp"
#include "engine/sensor_gatherer.hpp"
#include "io/output_layout.hpp"
#include "models/acoustic/medium.hpp"
#include "models/common/wave_sizes.hpp"

namespace sonotile::core {
namespace {

constexpr double kib = 1 << 10;
constexpr double mib = 1 << 20;

double real(Index count) { return static_cast<double>(count); }

/// Counts in doubles, since a file may claim sizes whose bytes overflow.
struct HostTally {
  const Options& options;
  const Problem& problem;
  const Recording& recording;
  const ProcessRole& role;
  /// The part of the grid that the process holds. Sources are taken to divide alike, and so are
  /// sensors until they have been placed.
  double share = real(role.own_slabs) / role.decomposition.slabs;
  double sensors = real(sampled_sensors(problem, recording));
  double own_sensors = role.own_sensors ? real(*role.own_sensors) : share * sensors;
  Index batch = steps_per_batch(problem, recording, role.preferences);
  double piece = real(std::min(rows_per_piece(problem.grid), problem.grid.rows())) *
                 real(problem.grid.axes[0].points) * sizeof(float);
  bool windowed = share < 1 && sensors > real(SensorGatherer::window);

  /// Long lists of points stay in the file, but for the sensors of a process that has all slabs. A
  /// transducer has a delay for each point.
  [[nodiscard]] double lists() const {
    double bytes = 3 * real(std::ssize(problem.sensors.cuboids)) * sizeof(Cuboid);
    if (share == 1) bytes += real(problem.sensors.points.size()) * sizeof(Index);
    for (const Source& source : problem.sources) {
      if (source.kind == SourceKind::transducer)
        bytes += real(source.points.size()) * sizeof(Index);
    }
    return bytes;
  }

  /// Where each of the process's sensors and signals lies in the files' order.
  [[nodiscard]] double numbering() const {
    double count = own_sensors;
    for (const Source& source : problem.sources) count += share * real(source.columns());
    return count * sizeof(Index);
  }

  /// To pass its sensors in windows, a process sorts them, unless their list ascends.
  [[nodiscard]] double sensor_order() const {
    return windowed && problem.sensors.cuboids.empty() ? own_sensors * sizeof(Index) : 0;
  }

  /// What is held only while a slab is set up: its sorted points, or the labels of segments.
  [[nodiscard]] double loading() const {
    double points = sensors;
    for (const Source& source : problem.sources)
      points = std::max(points, real(source.points.size()));
    const double labels = problem.elastic || acoustic::varying_coefficients(problem) > 0
                              ? real(problem.grid.points())
                              : 0;
    return std::max(2 * share * points * sizeof(Index),
                    labels / role.decomposition.slabs + 2 * piece);
  }

  /// Each thread transforms a vector of lines at a time. A convolution takes the most room.
  [[nodiscard]] double cpu_scratch() const {
    const double longest =
        real(std::ranges::max(problem.grid.sizes())) * (problem.grid.axisymmetric() ? 2 : 1);
    return 8 * longest * sizeof(Bin) * role.preferences.bin_group * role.cpu_threads *
           role.own_slabs;
  }

  /// The host's side of the signals and samples, and the chunks that pass to and from files.
  [[nodiscard]] double pinned_buffers() const {
    return share * streaming_bytes(problem, recording, role.preferences) +
           16 * mib * role.own_slabs;
  }

  /// HDF5 keeps about 11 KiB for each dataset that stays open, as compressed ones do, and 8 KiB for
  /// each of any kind in a cache that stops growing.
  [[nodiscard]] double datasets(std::span<const ResultLayout> layout) const {
    if (!role.writes_output) return 0;
    double count = 0;
    for (const ResultLayout& result : layout) count += real(std::ssize(result.shapes));
    return count * (options.deflate_level > 0 ? 12 : 1) * kib + std::min(count * 8 * kib, 40 * mib);
  }

  /// Each compressed dataset has an index, and up to two chunks that wait to be deflated.
  [[nodiscard]] double compression(std::span<const ResultLayout> layout) const {
    if (options.deflate_level == 0 || !role.writes_output) return 0;
    double bytes = 4 * mib;
    for (const ResultLayout& result : layout) {
      for (const Shape& shape : result.shapes) {
        const double size = real(element_count(shape)) * sizeof(float);
        bytes += 12 * kib + (size > mib ? 2 * mib : size);
      }
    }
    return bytes;
  }

  [[nodiscard]] double signals() const {
    double values = 0;
    for (const Source& source : problem.sources) {
      values += real(source.columns()) * real(std::min({batch, source.steps, problem.steps}));
    }
    return share * values * sizeof(float);
  }

  [[nodiscard]] double largest_cuboid_share() const {
    const std::vector<Cuboid>& cuboids = problem.sensors.cuboids;
    if (cuboids.size() < 2 || sensors == 0) return 0;
    return real(std::ranges::max(cuboids, {}, &Cuboid::points).points()) / sensors;
  }

  /// A rank sends its values with their places. The writer puts them in the mask's order, and then
  /// splits them into cuboids.
  [[nodiscard]] double values_in_passage(double rows) const {
    constexpr double window = SensorGatherer::window;
    if (!role.writes_output) return windowed ? 2 * window : rows * own_sensors;
    const double places = windowed ? window : sensors;
    const double ordered = windowed ? window : rows * sensors;
    const double received = share < 1 ? ordered + places : 0;
    return ordered * (1 + largest_cuboid_share()) + received;
  }

  [[nodiscard]] double sensor_results() const {
    const bool batched =
        !series_results(problem.grid, recording).empty() && options.checkpoint_file.empty();
    const Index rows = batched ? std::min(batch, problem.steps - recording.first_step) : 1;
    double bytes = values_in_passage(real(rows)) * sizeof(float);
    if (!summary_results(problem.grid, recording).empty())
      bytes += own_sensors * (sizeof(float) + (recording.has_tones() ? 2 : 1) * sizeof(double));
    return bytes;
  }

  /// A steady state keeps its drive's phasors, and those of up to seven quantities at the sensors.
  [[nodiscard]] double phasors() const {
    if (!options.steady) return 0;
    double points = 0;
    for (const Source& source : problem.sources) points += real(source.points.size());
    const double per_sensor = (recording.velocity.any_at_sensors() ? 56 : 8) +
                              (recording.pressure.has(Measure::heating) ? 48 : 16);
    return 64 * points + per_sensor * own_sensors + sensor_order();
  }

  /// Whole-grid results and checkpoints pass through the host in pieces.
  [[nodiscard]] double pieces() const {
    double bytes = field_results(problem.grid, recording).empty() ? 0 : 2 * piece;
    if (recording.pressure.has(Measure::amplitude_all)) bytes += 4 * piece;
    if (!options.checkpoint_file.empty())
      bytes += 2 * (4 * mib + std::min(4 * mib, sensors * sizeof(float)));
    return bytes;
  }
};

}  // namespace

HostNeed host_need_of(const Options& options, const Problem& problem, const Recording& recording,
                      const InputBuffers& input, const ProcessRole& role,
                      const SlabFootprint& slab) {
  const HostTally tally{options, problem, recording, role};
  const std::vector<ResultLayout> layout = output_layout(problem, recording);
  Footprint before = Footprint::between(0, tally.loading() + tally.sensor_order() +
                                               real(input.fields) + tally.cpu_scratch())
                         .plus(whole_bytes(tally.numbering() + tally.datasets(layout) +
                                           tally.share * real(input.signals)));
  if (role.cpu_threads == 0) {
    before = before.plus(whole_bytes(tally.pinned_buffers()));
  } else {
    const bool by_messages = role.own_slabs < role.decomposition.slabs;
    before =
        before.plus(slab(role.decomposition, role.preferences, by_messages).times(role.own_slabs));
  }
  constexpr double small_allocations = 4 * mib;
  return {whole_bytes(tally.lists()), before,
          whole_bytes(tally.signals() + tally.sensor_results() + tally.pieces() + tally.phasors() +
                      tally.compression(layout) + small_allocations)};
}

}  // namespace sonotile::core

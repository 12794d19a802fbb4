#include "checkpoint/state.hpp"

#include <algorithm>
#include <cstring>

#include "model/text.hpp"
#include "physics/settling.hpp"
#include "solver/accumulators.hpp"

namespace sonotile::core {
namespace {

using Holdings = std::vector<Holding>;

template <typename Memory>
StateArray whole_field(std::string name, const Grid& grid, Memory memory) {
  return {{std::move(name), field_shape(grid)},
          [memory](const Slab& slab) { return Holdings{{memory(slab.view()), slab.rows()}}; },
          true};
}

StateArray pressure_spectrum_of(const Grid& grid) {
  const int bins = static_cast<int>(grid.axes[0].points / 2 + 1);
  return {{"p_spectrum", {grid.axes[2].points, grid.axes[1].points, 2 * Index{bins}}},
          [bins](const Slab& slab) {
            const int group = slab.backend().preferences().bin_group;
            std::vector<int> places;
            for (int bin = 0; bin < bins; ++bin) {
              const int real = bin / group * 2 * group + bin % group;
              places.insert(places.end(), {real, real + group});
            }
            Holdings runs;
            const Index run = slab.evenly_spaced_rows();
            for (Index row = 0; row < slab.rows().size(); row += run) {
              const Index first = slab.rows().begin + row;
              runs.push_back({slab.view().work[pressure_spectrum] + slab.traits().bins_before(row),
                              {first, first + run},
                              2 * Index{slab.traits().pitch},
                              places});
            }
            return runs;
          }};
}

StateArray x_layers(const Grid& grid) {
  const Axis& x = grid.axes[0];
  return {{"rho_x", {grid.rows(), 2 * x.pml_size}}, [&x](const Slab& slab) {
            const RowEnds& ends = slab.traits().row_ends;
            Holding holding{slab.view().axes[0].split_density, slab.rows(), ends.stored};
            for (Index i = 0; i < 2 * x.pml_size; ++i) {
              const Index position = i < x.pml_size ? i : x.points - 2 * x.pml_size + i;
              holding.places.push_back(ends.slot(static_cast<int>(position)));
            }
            return Holdings{holding};
          }};
}

/// How many rows before `row` lie in the layers of y or z. For z, `row` begins a plane.
Index layer_rows_before(const Grid& grid, int axis, Index row) {
  const Axis& along = grid.axes.at(axis);
  const auto before = [&](Index position) {
    return std::min(position, along.low_pml_size()) +
           std::max<Index>(0, position - along.points + along.pml_size);
  };
  const Index ny = grid.axes[1].points;
  return axis == 1 ? row / ny * before(ny) + before(row % ny) : before(row / ny) * ny;
}

StateArray row_layers(const Grid& grid, int axis) {
  return {{axis == 1 ? "rho_y" : "rho_z",
           {layer_rows_before(grid, axis, grid.rows()), grid.axes[0].points}},
          [&grid, axis](const Slab& slab) {
            return Holdings{{slab.view().axes[axis].split_density,
                             {layer_rows_before(grid, axis, slab.rows().begin),
                              layer_rows_before(grid, axis, slab.rows().end)}}};
          }};
}

/// A list's sensors are stored in order of position, as slabs keep them, and cuboids' in their own
/// order. Either way a slab has few runs.
template <typename Value>
Holdings sensor_holdings(const Problem& problem, const Slab& slab, Value* memory) {
  const std::vector<Index>& numbers = slab.sensor_numbers();
  if (problem.sensors.cuboids.empty()) {
    const Index start = slab.rows().begin * problem.grid.axes[0].points;
    const Index first = std::ranges::count_if(problem.sensors.points,
                                              [&](Index position) { return position < start; });
    return {{memory, {first, first + std::ssize(numbers)}}};
  }
  Holdings runs;
  for (const Index number : numbers) {
    if (runs.empty() || runs.back().records.end != number)
      runs.push_back({memory, {number, number}});
    ++runs.back().records.end;
    ++memory;
  }
  return runs;
}

/// `memory` gives a value for each of a slab's sensors.
template <typename Memory>
StateArray at_sensors(const Problem& problem, std::string name, Memory memory) {
  using Value = std::remove_pointer_t<std::invoke_result_t<Memory, const SensorView&>>;
  constexpr bool float64 = std::is_same_v<Value, double>;
  return {
      {std::move(name), {problem.sensors.size(), std::is_same_v<Value, History> ? 3 : 1}, float64},
      [&problem, memory](const Slab& slab) {
        return sensor_holdings(problem, slab, memory(slab.view().sensors));
      }};
}

/// Until the end of a run, an amplitude's place holds a real part and a phase's an imaginary one.
std::string running_name(Result result) {
  if (result.measure == Measure::rms)
    return name_of({result.quantity, Measure::raw}) + "_sum_of_squares";
  if (!is_tone(result.measure)) return name_of(result);
  return formatted("p_{}{}_{}", tone_part(result) % 2 == 0 ? "real" : "imaginary",
                   is_whole_grid(result.measure) ? "_all" : "", result.harmonic);
}

StateArray summary_of(const Problem& problem, Result result) {
  if (result.measure == Measure::max || result.measure == Measure::min) {
    return at_sensors(problem, running_name(result), [result](const SensorView& sensors) {
      return running_extremes(result, sensors);
    });
  }
  return at_sensors(problem, running_name(result),
                    [result](const SensorView& sensors) { return running_sums(result, sensors); });
}

std::vector<StateArray> histories_of(const Problem& problem, const Recording& recording) {
  std::vector<StateArray> arrays;
  for (int quantity = 0; recording.averages_flux() && quantity <= problem.grid.dimensions();
       ++quantity) {
    arrays.push_back(at_sensors(
        problem, name_of({static_cast<Quantity>(quantity), Measure::raw}) + "_history",
        [quantity](const SensorView& sensors) { return sensors.means.histories[quantity]; }));
  }
  if (recording.pressure.has(Measure::heating)) {
    arrays.push_back(at_sensors(problem, "rho_history", [](const SensorView& sensors) {
      return sensors.means.density_history;
    }));
  }
  if (recording.averages_loss()) {
    arrays.push_back(at_sensors(problem, "p_loss_history", [](const SensorView& sensors) {
      return sensors.means.loss_history;
    }));
  }
  return arrays;
}

StateArray witnesses_of(const Problem& problem, const Recording& recording) {
  return {{"witness_sums",
           {std::ssize(physics::choose_witnesses(problem, recording)),
            Index{physics::witness_sums_per_harmonic} * recording.harmonics},
           true},
          [](const Slab& slab) {
            const WitnessView& own = slab.view().witnesses;
            return Holdings{{own.sums, {own.first, own.first + own.count}}};
          }};
}

std::byte* start_of(const Holding& holding, Range records, std::size_t bytes) {
  const std::size_t stride =
      holding.places.empty() ? bytes / records.size() : holding.stride * sizeof(float);
  return static_cast<std::byte*>(holding.memory) + (records.begin - holding.records.begin) * stride;
}

}  // namespace

std::vector<StateArray> state_arrays(const Problem& problem, const Recording& recording) {
  const Grid& grid = problem.grid;
  std::vector<StateArray> arrays{
      whole_field("rho", grid, [](const SlabView& view) { return view.density; }),
      pressure_spectrum_of(grid)};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    arrays.push_back(whole_field(name_of({velocity_along(axis), Measure::raw}) + "_staggered", grid,
                                 [axis](const SlabView& view) { return view.velocity[axis]; }));
    arrays.push_back(axis == 0 ? x_layers(grid) : row_layers(grid, axis));
  }
  const auto add = [&](StateArray array, bool steady) {
    arrays.emplace_back(std::move(array)).steady = steady;
  };
  for (const Result result : accumulated_results(grid, recording)) {
    add(whole_field(running_name(result), grid,
                    [result](const SlabView& view) { return accumulated_field(result, view); }),
        is_steady(result.measure));
  }
  for (const Result result : summary_results(grid, recording))
    add(summary_of(problem, result), is_steady(result.measure));
  for (StateArray& history : histories_of(problem, recording)) add(std::move(history), true);
  add(witnesses_of(problem, recording), true);
  std::erase_if(arrays,
                [](const StateArray& array) { return element_count(array.stored.shape) == 0; });
  return arrays;
}

void download(Backend& backend, const Holding& holding, Range records, std::span<std::byte> bytes) {
  const std::byte* start = start_of(holding, records, bytes.size());
  if (holding.places.empty()) {
    backend.download(bytes.data(), start, bytes.size());
    return;
  }
  std::vector<float> held(records.size() * holding.stride);
  backend.download(held.data(), start, held.size() * sizeof(float));
  std::byte* next = bytes.data();
  for (Index record = 0; record < records.size(); ++record) {
    for (const int place : holding.places) {
      std::memcpy(next, &held[record * holding.stride + place], sizeof(float));
      next += sizeof(float);
    }
  }
}

void upload(Backend& backend, const Holding& holding, Range records,
            std::span<const std::byte> bytes) {
  std::byte* start = start_of(holding, records, bytes.size());
  if (holding.places.empty()) {
    backend.upload(start, bytes.data(), bytes.size());
    return;
  }
  std::vector<float> held(records.size() * holding.stride);
  const std::byte* next = bytes.data();
  for (Index record = 0; record < records.size(); ++record) {
    for (const int place : holding.places) {
      std::memcpy(&held[record * holding.stride + place], next, sizeof(float));
      next += sizeof(float);
    }
  }
  backend.upload(start, held.data(), held.size() * sizeof(float));
}

}  // namespace sonotile::core

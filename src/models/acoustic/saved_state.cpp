#include "models/acoustic/saved_state.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "models/acoustic/accumulators.hpp"
#include "models/acoustic/settling.hpp"
#include "models/acoustic/slab.hpp"
#include "models/common/saved_wave.hpp"

namespace sonotile::core::acoustic {
namespace {

using Holdings = std::vector<Holding>;

const View& view_of(const core::Slab& slab) { return dynamic_cast<const Slab&>(slab).view(); }

template <typename Memory>
SavedArray whole_field(std::string name, const Grid& grid, Memory memory) {
  return {{std::move(name), field_shape(grid)},
          [memory](const core::Slab& slab) {
            const View& view = view_of(slab);
            const RowOrder order = slab.traits().order;
            if (order.is_plain())
              return holdings_by_run(slab, {memory(view)}, slab.traits().points[0]);
            return Holdings{{.memory = view.work[scratch_field],
                             .records = slab.rows(),
                             .field = memory(view),
                             .order = order}};
          },
          true};
}

/// `memory` gives a value for each of a slab's sensors.
template <typename Memory>
SavedArray at_sensors(const Problem& problem, std::string name, Memory memory) {
  using Value = std::remove_pointer_t<std::invoke_result_t<Memory, const SensorView&>>;
  constexpr bool float64 = std::is_same_v<Value, double>;
  return {
      {std::move(name), {problem.sensors.size(), std::is_same_v<Value, History> ? 3 : 1}, float64},
      [&problem, memory](const core::Slab& slab) {
        return sensor_holdings(problem, slab, memory(view_of(slab).sensors), sizeof(Value));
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

SavedArray summary_of(const Problem& problem, Result result) {
  if (result.measure == Measure::max || result.measure == Measure::min) {
    return at_sensors(problem, running_name(result), [result](const SensorView& sensors) {
      return running_extremes(result, sensors);
    });
  }
  return at_sensors(problem, running_name(result),
                    [result](const SensorView& sensors) { return running_sums(result, sensors); });
}

std::vector<SavedArray> histories_of(const Problem& problem, const Recording& recording) {
  std::vector<SavedArray> arrays;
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

SavedArray witnesses_of(const Problem& problem, const Recording& recording) {
  return {{"witness_sums",
           {std::ssize(choose_witnesses(problem, recording)),
            Index{witness_sums_per_harmonic} * recording.harmonics},
           true},
          [](const core::Slab& slab) {
            const WitnessView& own = view_of(slab).witnesses;
            return holdings_by_number(dynamic_cast<const Slab&>(slab).witness_numbers(), own.sums,
                                      sizeof(double) * own.sums_each);
          }};
}

}  // namespace

std::vector<SavedArray> saved_arrays(const Problem& problem, const Recording& recording,
                                     PressureForm form, bool with_steady_sums) {
  const Grid& grid = problem.grid;
  std::vector<SavedArray> arrays{
      whole_field("rho", grid, [](const View& view) { return view.density; }),
      saved_pressure(grid, form)};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    arrays.push_back(whole_field(name_of({velocity_along(axis), Measure::raw}) + "_staggered", grid,
                                 [axis](const View& view) { return view.velocity[axis]; }));
    arrays.push_back(
        saved_layers(formatted("rho_{}", "xyz"[axis]), grid, axis,
                     [axis](const core::Slab& slab) { return view_of(slab).split_density[axis]; }));
  }
  const auto add = [&](SavedArray array, bool steady) {
    if (with_steady_sums || !steady) arrays.push_back(std::move(array));
  };
  for (const Result result : accumulated_results(grid, recording)) {
    add(whole_field(running_name(result), grid,
                    [result](const View& view) { return accumulated_field(result, view); }),
        is_steady(result.measure));
  }
  for (const Result result : summary_results(grid, recording))
    add(summary_of(problem, result), is_steady(result.measure));
  for (SavedArray& history : histories_of(problem, recording)) add(std::move(history), true);
  add(witnesses_of(problem, recording), true);
  std::erase_if(arrays,
                [](const SavedArray& array) { return element_count(array.stored.shape) == 0; });
  return arrays;
}

}  // namespace sonotile::core::acoustic

#include "models/steady/results.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "base/error.hpp"
#include "engine/field_writer.hpp"
#include "models/common/elements.hpp"
#include "models/common/wave_results.hpp"

namespace sonotile::core::steady {
namespace {

using Phasors = std::vector<std::complex<float>>;
using Form = Extract::Form;

constexpr std::complex<double> minus_i(0, -1);

void write_pressure(const Solver& solver, Extract job, const std::optional<FieldSink>& sink) {
  const SlabSet& slabs = solver.slabs();
  write_field(slabs.grid(), slabs.plain(), slabs.ranks(), sink, [&](std::size_t local) {
    const Slab& slab = slabs.own()[local];
    job.to = slab.view().real(term_field);
    slab.run(kernels.extract, job);
    return job.to;
  });
}

class ResultWriter {
 public:
  ResultWriter(const Solver& solver, const Problem& problem, const Recording& recording,
               const HeatFactors& heat, ResultSink* sink)
      : solver_(solver),
        slabs_(solver.slabs()),
        problem_(problem),
        recording_(recording),
        heat_(heat),
        sink_(sink),
        sensors_(slabs_.plain(), problem.sensors.size(), false, slabs_.ranks()) {}

  void write_series(Result result) {
    const std::vector<Phasors>& phasors =
        at_sensors(result.quantity, result.measure == Measure::non_staggered_raw);
    const Index samples = problem_.steps - recording_.first_step;
    const Index sensors = problem_.sensors.size();
    const Index piece = ceil_div(SensorGatherer::window, sensors);
    SensorGatherer::SlabValues own(phasors.size());
    for (Index first = 0; first < samples; first += piece) {
      const auto row_of = [&](std::size_t local, Index row) {
        const std::complex<float> turn(
            turn_at(result.quantity, recording_.first_step + first + row));
        own[local].resize(phasors[local].size());
        std::ranges::transform(phasors[local], own[local].begin(), [&](auto phasor) {
          return phasor.real() * turn.real() - phasor.imag() * turn.imag();
        });
        return std::span<const float>(own[local]);
      };
      sensors_.stream(std::min(piece, samples - first), row_of,
                      writer_of(sink_, result, first * sensors));
    }
  }

  void write_summary(Result result) {
    const bool is_flux = result.measure == Measure::intensity;
    const std::vector<Phasors>& phasors = at_sensors(result.quantity, is_flux);
    const std::vector<Phasors>& pressures =
        at_sensors(is_flux ? Quantity::pressure : result.quantity, false);
    SensorGatherer::SlabValues own(phasors.size());
    for (std::size_t local = 0; local < own.size(); ++local) {
      own[local] = result.measure == Measure::heating
                       ? heat_of(phasors[local], heat_[local])
                       : summary_of(result, phasors[local], pressures[local]);
    }
    sensors_.stream(own, writer_of(sink_, result));
  }

  void write_whole_grid(Result result) const {
    const std::optional<FieldSink> sink = sink_of(sink_, result);
    const bool final = result.measure == Measure::final;
    const std::complex<double> turn = final ? turn_at(result.quantity, problem_.steps - 1) : 1;
    if (result.quantity == Quantity::pressure) {
      Form form = result.measure == Measure::phase_all ? Form::phase : Form::magnitude;
      // A linear medium makes no harmonics.
      if (final || result.harmonic > 1) form = Form::real_part;
      write_pressure(
          solver_,
          {{}, form, solver_.pressure(result.harmonic > 1 ? 0 : turn), scale_of(result.measure)},
          sink);
      return;
    }
    std::vector<Temporary<float>> fields;
    slabs_.ranks().together([&] {
      for (const Slab& slab : slabs_.own())
        fields.push_back(slab.backend().temporary<float>(slab.view().points));
    });
    const auto take_part = [&](std::complex<double> factor, Form form) {
      solver_.make_part(result.quantity, factor);
      for (std::size_t local = 0; const Slab& slab : slabs_.own()) {
        slab.run(kernels.extract, {{}, form, {}, scale_of(result.measure), fields[local++].get()});
      }
    };
    take_part(turn, Form::term);
    if (!final) take_part(minus_i, Form::joined_term);
    write_field(problem_.grid, slabs_.plain(), slabs_.ranks(), sink,
                [&](std::size_t local) { return fields[local].get(); });
  }

 private:
  /// What an amplitude is multiplied by.
  static float scale_of(Measure measure) {
    if (measure == Measure::rms) return std::numbers::sqrt2_v<float> / 2;
    return measure == Measure::min || measure == Measure::min_all ? -1 : 1;
  }

  /// As in k-Wave, a velocity is sampled half a step before the pressure.
  [[nodiscard]] std::complex<double> turn_at(Quantity quantity, Index step) const {
    const double steps = static_cast<double>(step) - (quantity == Quantity::pressure ? 0 : 0.5);
    return std::polar(1.0, solver_.scheme().omega() * problem_.dt * steps);
  }

  /// For each of this rank's slabs.
  const std::vector<Phasors>& at_sensors(Quantity quantity, bool unstaggered) {
    const auto [entry, is_new] = phasors_.try_emplace({quantity, unstaggered});
    std::vector<Phasors>& phasors = entry->second;
    if (!is_new) return phasors;
    solver_.make_part(quantity, 1, unstaggered);
    for (const Slab& slab : slabs_.own()) {
      const std::vector<float> real = slab.term_at_sensors();
      phasors.emplace_back(real.begin(), real.end());
    }
    solver_.make_part(quantity, minus_i, unstaggered);
    for (std::size_t local = 0; local < phasors.size(); ++local) {
      for (std::size_t i = 0; const float imaginary : slabs_.own()[local].term_at_sensors())
        phasors[local][i++].imag(imaginary);
    }
    return phasors;
  }

  static std::vector<float> summary_of(Result result, const Phasors& own, const Phasors& pressure) {
    std::vector<float> values(own.size());
    if (result.harmonic > 1) return values;
    std::ranges::transform(own, pressure, values.begin(), [&](auto phasor, auto p) {
      if (result.measure == Measure::intensity) return (p * std::conj(phasor)).real() / 2;
      return result.measure == Measure::phase ? std::arg(phasor)
                                              : scale_of(result.measure) * std::abs(phasor);
    });
    return values;
  }

  static std::vector<float> heat_of(const Phasors& pressures, const std::vector<float>& factors) {
    std::vector<float> heat(pressures.size());
    std::ranges::transform(pressures, factors, heat.begin(), [](auto pressure, float factor) {
      return static_cast<float>(factor * std::norm(std::complex<double>(pressure)));
    });
    return heat;
  }

  const Solver& solver_;
  const SlabSet& slabs_;
  const Problem& problem_;
  const Recording& recording_;
  const HeatFactors& heat_;
  ResultSink* sink_;
  SensorGatherer sensors_;
  /// By quantity, and by whether it is moved to the pressure's points.
  std::map<std::pair<Quantity, bool>, std::vector<Phasors>> phasors_;
};

}  // namespace

void write_pressure_part(const Solver& solver, std::complex<double> factor,
                         const std::optional<FieldSink>& sink) {
  write_pressure(solver, {{}, Form::real_part, solver.pressure(factor)}, sink);
}

HeatFactors heat_factors(const Solver& solver, const Problem& problem, const Recording& recording,
                         ProblemData& data) {
  HeatFactors factors;
  if (!recording.pressure.has(Measure::heating)) return factors;
  const Tuning tuning = tuning_of(problem.medium, solver.scheme().frequency);
  for (const Slab& slab : solver.slabs().own()) {
    std::vector<Index> positions =
        local_sensors(problem.grid, problem.sensors, slab.rows()).positions;
    for (Index& position : positions) position += slab.rows().begin * problem.grid.axes[0].points;
    const auto map = [&](InputField field) { return values_at(problem, data, field, positions); };
    const std::vector<float> speeds = map(InputField::sound_speed);
    const std::vector<float> densities = map(InputField::density);
    const std::vector<float> losses = map(InputField::absorption);
    std::vector<float>& own = factors.emplace_back(positions.size());
    for (std::size_t i = 0; i < own.size(); ++i)
      own[i] = static_cast<float>(tuning.heat(speeds[i], densities[i], losses[i], 1));
  }
  return factors;
}

void write_results(const Solver& solver, const Problem& problem, const Recording& recording,
                   const HeatFactors& heat, ResultSink* sink) {
  ResultWriter writer(solver, problem, recording, heat, sink);
  for (const Result result : series_results(problem.grid, recording)) writer.write_series(result);
  for (const Result result : summary_results(problem.grid, recording)) writer.write_summary(result);
  for (const Result result : field_results(problem.grid, recording))
    writer.write_whole_grid(result);
}

}  // namespace sonotile::core::steady

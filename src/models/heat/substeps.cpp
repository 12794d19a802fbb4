#include "models/heat/substeps.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "models/heat/stability.hpp"

namespace sonotile::core::heat {
namespace {

constexpr Index most_substeps = 1000;
/// Of the peak rise and of the peak dose. The promise is 2% and 5%, and an estimate needs a margin.
constexpr double rise_tolerance = 0.7 * 0.02;
constexpr double dose_tolerance = 0.7 * 0.05;
/// Errors fall in proportion to the substep only once heat crosses no more than about a cell in it.
/// The finest pattern then decays by so many nepers.
constexpr double longest_decay = 30;
constexpr Index most_first_substeps = 125;

/// How far two runs differ, in units of the tolerances.
struct Difference {
  double rise = 0;
  double dose = 0;
};

class Refinement {
 public:
  Refinement(const Problem& problem, const Method& method, SlabSet& slabs, Solver& solver,
             const RunProgress& progress)
      : problem_(problem), method_(method), slabs_(slabs), solver_(solver), progress_(progress) {}

  Finished run_as_asked() {
    std::vector<Index> substeps(problem_.protocol.segments().size(), *method_.substeps);
    if (const std::optional<double> dt = first_unstable(substeps))
      refuse_unstable(slabs_.scheme(), *dt);
    return run(std::move(substeps), 0);
  }

  /// The step is of first order. So of two runs whose substeps differ by a factor f, the finer errs
  /// by their difference over f - 1, and the other by f times that.
  Finished refine() {
    Finished coarse = run(stable_substeps(), 1);
    Index factor = 2;
    for (bool first = true;; first = false) {
      keep_results();
      std::vector<Index> substeps = coarse.substeps;
      for (Index& count : substeps) count *= factor;
      Finished fine = run(std::move(substeps), 0);
      const Difference found = difference(coarse, fine);
      const double error = std::max(found.rise, found.dose) / static_cast<double>(factor - 1);
      if (first && 2 * error <= 1) {
        take_kept_results();
        return coarse;
      }
      if (error <= 1) return fine;
      factor = std::min(static_cast<Index>(std::clamp(std::ceil(1.2 * error), 2.0, 16.0)),
                        most_substeps / std::ranges::max(fine.substeps));
      if (factor < 2) {
        refuse(fine.substeps, "accurate",
               found.dose > found.rise
                   ? "the dose changes too fast; give the protocol a shorter dt"
                   : "the temperature changes too fast; give the protocol a shorter dt");
      }
      coarse = std::move(fine);
    }
  }

 private:
  [[nodiscard]] std::optional<double> first_unstable(const std::vector<Index>& substeps) const {
    return unstable_step(problem_.protocol, slabs_, substeps,
                         [&] { progress_(0, problem_.protocol.steps()); });
  }

  [[noreturn]] void refuse(const std::vector<Index>& substeps, std::string_view goal,
                           const std::string& cause) const {
    const auto segment = std::ranges::max_element(substeps) - substeps.begin();
    throw Error("a step of {:.4g} s would take over {} substeps to be {}: {}",
                problem_.protocol.segments()[segment].dt, most_substeps, goal, cause);
  }

  [[nodiscard]] std::vector<Index> stable_substeps() const {
    const std::vector<Segment>& segments = problem_.protocol.segments();
    std::vector<Index> substeps(segments.size(), 1);
    const auto shorten_to = [&](double longest, Index most) {
      for (std::size_t i = 0; i < segments.size(); ++i) {
        const double count = std::ceil(segments[i].dt / longest * (1 - 1e-9));
        substeps[i] = std::max(substeps[i], static_cast<Index>(std::min<double>(count, most)));
      }
    };
    shorten_to(longest_decay / slabs_.scheme().fastest_rate(), most_first_substeps);
    while (const std::optional<double> dt = first_unstable(substeps)) {
      const std::vector<Index> before = substeps;
      shorten_to(*dt / 2, most_substeps);
      if (substeps == before) refuse(substeps, "stable", slabs_.scheme().cause_of_limit(*dt));
    }
    return substeps;
  }

  Finished run(std::vector<Index> substeps, Index runs_to_follow) {
    const Index steps = problem_.protocol.steps();
    Finished finished{.substeps = std::move(substeps)};
    solver_.start(finished.substeps);
    solver_.advance(
        {0, steps},
        [&](Range /*steps*/, std::span<const float> values) {
          finished.series.insert(finished.series.end(), values.begin(), values.end());
        },
        [&](Index done) {
          progress_(runs_ * steps + done, (runs_ + 1 + runs_to_follow) * steps);
          return true;
        });
    ++runs_;
    return finished;
  }

  void keep_results() const {
    slabs_.assign(Array::earlier_rise, {{{Array::rise}, {Array::carried_rise}}});
    slabs_.assign(Array::earlier_dose, {{{Array::dose}, {Array::carried_dose}}});
    slabs_.copy(Array::earlier_peak, Array::peak);
  }

  void take_kept_results() const {
    slabs_.copy(Array::rise, Array::earlier_rise);
    slabs_.fill(Array::carried_rise, 0);
    slabs_.copy(Array::dose, Array::earlier_dose);
    if (slabs_.layout().has(Array::carried_dose)) slabs_.fill(Array::carried_dose, 0);
    slabs_.copy(Array::peak, Array::earlier_peak);
  }

  /// The largest difference between the sum of two arrays and a third.
  [[nodiscard]] double gap(Array first, Array second, Array third) const {
    return slabs_.measure({{{first}, {second}, {third, -1}}}).largest;
  }

  [[nodiscard]] Difference difference(const Finished& coarse, const Finished& fine) const {
    double kelvin = std::max(gap(Array::rise, Array::carried_rise, Array::earlier_rise),
                             gap(Array::peak, Array::none, Array::earlier_peak));
    for (std::size_t i = 0; i < fine.series.size(); ++i)
      kelvin = std::max<double>(kelvin, std::abs(fine.series[i] - coarse.series[i]));
    kelvin = slabs_.ranks().broadcast_value(kelvin);

    slabs_.load(start_map.dataset, Array::scratch, MapLoader::Parity::even);
    slabs_.assign(Array::scratch, {{{Array::scratch}}, -solver_.base()});
    const double rise = std::max(gap(Array::rise, Array::carried_rise, Array::scratch),
                                 gap(Array::peak, Array::none, Array::scratch));
    constexpr double rounding = 1e-5;
    return {kelvin / (rise_tolerance * rise + rounding),
            method_.outputs.need_dose() ? dose_difference() / dose_tolerance : 0};
  }

  /// Over the peak dose.
  [[nodiscard]] double dose_difference() const {
    // Rounding decides whether tissue that rests at the threshold gathers this dose or none.
    const double resting =
        problem_.protocol.duration() / 60 * std::pow(4.0, dose_threshold - dose_reference);
    const double peak = gap(Array::dose, Array::carried_dose, Array::none);
    const double of_peaks = std::abs(peak - gap(Array::earlier_dose, Array::none, Array::none));
    const double of_points = gap(Array::dose, Array::carried_dose, Array::earlier_dose) - resting;
    return std::max(of_peaks, of_points) / std::max(peak, resting / 20);
  }

  const Problem& problem_;
  const Method& method_;
  SlabSet& slabs_;
  Solver& solver_;
  const RunProgress& progress_;
  Index runs_ = 0;
};

}  // namespace

Finished run_accurately(const Problem& problem, const Method& method, SlabSet& slabs,
                        Solver& solver, const RunProgress& progress) {
  Refinement refinement(problem, method, slabs, solver, progress);
  return method.substeps ? refinement.run_as_asked() : refinement.refine();
}

}  // namespace sonotile::core::heat

#include "models/heat/substeps.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "models/heat/stability.hpp"

namespace sonotile::core::heat {
namespace {

constexpr Index most_substeps = 1000;
/// Of the peak rise and of the peak dose, with a margin for the estimate.
constexpr double margin = 0.8;
constexpr double rise_tolerance = margin * 0.02;
constexpr double dose_tolerance = margin * 0.05;
/// The step is of first order, but beside a sharp contrast halving it divides the error only by
/// this.
constexpr double best_gain = 1.7;
/// The nepers by which the finest pattern may decay in a substep of the first run.
constexpr double longest_decay = 4.5;
constexpr double longest_uncorrected_decay = 1.5;
/// If a substep heats by more kelvins, the dose of two runs may agree by chance.
constexpr double largest_trusted_rise = 0.3;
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

  /// If doubling the substeps divides the error by a gain, the finer of two runs errs by their
  /// difference over that gain less 1.
  Finished refine() {
    Finished coarse = run(stable_substeps(), 1);
    bool agreed = false;
    for (bool first = true;; first = false) {
      keep_results();
      std::vector<Index> substeps = coarse.substeps;
      for (Index& count : substeps) count *= 2;
      Finished fine = run(std::move(substeps), 0);
      const Difference found = difference(coarse, fine);
      const double gain = gain_of_doubling(coarse.substeps);
      const double error = std::max(found.rise, found.dose) / (gain - 1);
      const bool is_trusted = std::exchange(agreed, error <= 1) || !method_.outputs.need_dose() ||
                              largest_heating(coarse.substeps) <= largest_trusted_rise;
      if (is_trusted && first && gain * error <= 1) {
        take_kept_results();
        return coarse;
      }
      if (is_trusted && error <= 1) return fine;
      // The estimate leans to the safe side, so the runs that confirm it may go past the limit.
      if (error > 1 && std::ranges::max(coarse.substeps) > most_substeps) {
        refuse(fine.substeps, "accurate",
               formatted("the {} changes too fast; give the protocol a shorter dt",
                         found.dose > found.rise ? "dose" : "temperature"));
      }
      coarse = std::move(fine);
    }
  }

 private:
  [[nodiscard]] std::optional<double> first_unstable(const std::vector<Index>& substeps) const {
    return unstable_step(problem_.protocol, slabs_, substeps,
                         [&] { progress_(0, problem_.protocol.steps()); });
  }

  /// A long substep misses nearly all that the finest pattern does within it. So halving it changes
  /// little, however wrong it is.
  [[nodiscard]] double gain_of_doubling(const std::vector<Index>& substeps) const {
    double decay = 1;
    for (std::size_t i = 0; i < substeps.size(); ++i) {
      decay = std::max(decay, slabs_.scheme().fastest_rate() * problem_.protocol.segments()[i].dt /
                                  static_cast<double>(substeps[i]));
    }
    const auto missed = [](double x) { return 1 + std::expm1(-x) / x; };
    return std::min(best_gain, missed(decay) / missed(decay / 2));
  }

  /// About the most kelvins that the source adds in one substep.
  [[nodiscard]] double largest_heating(const std::vector<Index>& substeps) const {
    std::map<Index, double> strongest;
    for (const Index source : problem_.sources()) {
      const std::string map = source_name(source);
      const auto filtered = slabs_.layout().filtered.find(map);
      strongest[source] =
          filtered == slabs_.layout().filtered.end()
              ? std::abs(*problem_.maps.at(map))
              : gap(slot_array(filtered->second.first_slot), Array::none, Array::none);
    }
    double heat = 0;
    for (std::size_t i = 0; const Segment& segment : problem_.protocol.segments()) {
      const double dt = segment.dt / static_cast<double>(substeps[i++]);
      heat = std::max(heat, dt * std::abs(segment.scale) * strongest[segment.source]);
    }
    return heat * slabs_.scheme().largest_warming();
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
    const auto shortened = [&](double longest, Index most) {
      std::vector<Index> more = substeps;
      for (std::size_t i = 0; i < segments.size(); ++i) {
        const double count = std::ceil(segments[i].dt / longest * (1 - 1e-9));
        more[i] = std::max(more[i], static_cast<Index>(std::min<double>(count, most)));
      }
      return more;
    };
    const double decay =
        slabs_.scheme().is_uncorrected() ? longest_uncorrected_decay : longest_decay;
    substeps = shortened(decay / slabs_.scheme().fastest_rate(), most_first_substeps);
    while (const std::optional<double> dt = first_unstable(substeps)) {
      std::vector<Index> more = shortened(*dt / 2, most_substeps);
      if (more == substeps) refuse(substeps, "stable", slabs_.scheme().cause_of_limit(*dt));
      substeps = std::move(more);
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
            method_.outputs.need_dose()
                ? std::max(dose_difference(), rate_difference()) / dose_tolerance
                : 0};
  }

  /// Over the smaller of the two peak doses.
  [[nodiscard]] double dose_difference() const {
    // Rounding decides whether tissue that rests at the threshold gathers this dose or none.
    const double resting =
        problem_.protocol.duration() / 60 * std::pow(4.0, dose_threshold - dose_reference);
    const double peak = gap(Array::dose, Array::carried_dose, Array::none);
    const double earlier = gap(Array::earlier_dose, Array::none, Array::none);
    const double of_points = gap(Array::dose, Array::carried_dose, Array::earlier_dose) - resting;
    return std::max(std::abs(peak - earlier), of_points) /
           std::max(std::min(peak, earlier), resting / 20);
  }

  /// The errors of the temperature and of the sum over time can cancel in the dose of two runs
  /// alike. This is the share by which the first alone changes the rate at the hottest point.
  [[nodiscard]] double rate_difference() const {
    const auto hottest = [&](Array peak) {
      return slabs_.measure({{{peak}}, solver_.base()}).largest;
    };
    const double now = hottest(Array::peak);
    if (now < dose_threshold) return 0;
    return std::abs(now - hottest(Array::earlier_peak)) * std::log(now < dose_reference ? 4 : 2);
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

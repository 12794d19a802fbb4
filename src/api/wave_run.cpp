#include "api/wave_run.hpp"

#include "models/acoustic/advice/advice.hpp"
#include "models/acoustic/footprint.hpp"
#include "models/acoustic/shot.hpp"
#include "models/elastic/advice.hpp"
#include "models/elastic/shot.hpp"

namespace sonotile::core {

WaveMedium::WaveMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool,
                       const Recording* first_shot) {
  if (problem.elastic) {
    solid_ = std::make_unique<elastic::LoadedMedium>(problem, data, std::move(team), pool);
  } else {
    fluid_ =
        std::make_unique<acoustic::LoadedMedium>(problem, data, std::move(team), pool, first_shot);
  }
}

const Partition& WaveMedium::partition() const {
  return solid_ ? solid_->partition() : fluid_->partition();
}

const Backend& WaveMedium::backend() const {
  return solid_ ? *solid_->shares()[0].backend : *fluid_->shares()[0].backend;
}

std::unique_ptr<WaveShot> WaveMedium::shot(ferry::Communicator ranks, const Problem& problem,
                                           const Recording& recording, ProblemData& data,
                                           ThreadPool& pool, bool interruptible) const {
  if (solid_) {
    return std::make_unique<elastic::Shot>(*solid_, std::move(ranks), problem, recording, data,
                                           pool, interruptible);
  }
  return std::make_unique<acoustic::Shot>(*fluid_, std::move(ranks), problem, recording, data, pool,
                                          interruptible);
}

SlabFootprint WaveRun::footprint(const Problem& problem, const Recording& recording) {
  return [&](const Decomposition& cut, const Preferences& preferences, bool by_messages) {
    return (problem.elastic ? elastic::footprint_of : acoustic::footprint_of)(
        problem, recording, cut, preferences, by_messages);
  };
}

std::vector<std::string> WaveRun::review(const Problem& problem, const Recording& recording,
                                         const MediumExtremes& extremes, ProblemData& data,
                                         bool begun) {
  if (problem.elastic) return elastic::warnings_about(problem, extremes, data);
  (void)acoustic::SampleWeights(problem, recording);
  if (!begun) acoustic::refuse_misleading_run(problem, recording, extremes, data);
  return acoustic::warnings_about(problem, extremes, data);
}

Divergence WaveRun::explained(const Divergence& divergence) const {
  return Divergence("{}; the likely cause: {}", divergence.what(),
                    (problem_.elastic ? elastic::divergence_cause : acoustic::divergence_cause)(
                        problem_, extremes_));
}

Index WaveRun::advance(Range steps, ResultSink* sink, const WaveShot::Observer& observe) {
  try {
    return shot_->advance(steps, sink, observe);
  } catch (const Divergence& divergence) {
    throw explained(divergence);
  }
}

std::optional<std::string> WaveRun::conclude(ResultSink* sink) {
  std::optional<std::string> warning;
  if (const std::optional<std::string> sign = shot_->sign_of_unsettled_wave()) {
    warning = acoustic::judge_unsettled_wave(recording_, *sign);
  }
  try {
    shot_->conclude(sink);
  } catch (const Divergence& divergence) {
    throw explained(divergence);
  }
  return warning;
}

}  // namespace sonotile::core

#include "models/common/wave_sizes.hpp"

#include "models/common/elements.hpp"

namespace sonotile::core {

Index steps_per_batch(const Problem& problem, const Recording& recording,
                      const Preferences& preferences) {
  Index values = std::ssize(series_results(problem.grid, recording)) * sampled_values(problem);
  for (const Source& source : problem.sources) values += source.columns();
  return steps_per_batch(problem.grid, values, preferences);
}

Index sampled_sensors(const Problem& problem, const Recording& recording) {
  return recording.any_at_sensors() ? sampled_values(problem) : 0;
}

double streaming_bytes(const Problem& problem, const Recording& recording,
                       const Preferences& preferences) {
  double values = static_cast<double>(std::ssize(series_results(problem.grid, recording))) *
                  static_cast<double>(sampled_values(problem));
  for (const Source& source : problem.sources) values += static_cast<double>(source.columns());
  return 2 * sizeof(float) * values *
         static_cast<double>(steps_per_batch(problem, recording, preferences));
}

double transducer_bytes(const Problem& problem, const Recording& recording,
                        const Preferences& preferences, int slabs) {
  double bytes = streaming_bytes(problem, recording, preferences);
  for (const Source& source : problem.sources) {
    if (!source.weights) continue;
    bytes += (sizeof(Index) + sizeof(float)) * static_cast<double>(source.weights->rows()) +
             (sizeof(int) + sizeof(float)) * static_cast<double>(source.weights->entries());
  }
  const double place =
      problem.sensors.elements ? terms_per_part * (sizeof(Index) + sizeof(float)) : sizeof(Index);
  return bytes / slabs +
         place * static_cast<double>(ceil_div<Index>(sampled_sensors(problem, recording), slabs));
}

}  // namespace sonotile::core

#pragma once

#include <cstdint>
#include <optional>

namespace sonotile::core {

/// What happens between two steps. Ranks that differ take the greatest.
enum class Pause : std::uint8_t { none, save, save_and_stop };

/// In seconds.
struct Pacing {
  std::optional<int> leg;
  std::optional<int> between_saves;

  [[nodiscard]] Pause due(bool signalled, double since_start, double since_save) const {
    if (signalled || (leg && since_start >= *leg)) return Pause::save_and_stop;
    return between_saves && since_save >= *between_saves ? Pause::save : Pause::none;
  }
};

}  // namespace sonotile::core

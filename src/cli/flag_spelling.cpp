#include "cli/flag_spelling.hpp"

#include <map>

#include "base/settings.hpp"
#include "base/text.hpp"

namespace sonotile::core {
namespace {

std::string as_flag(std::string_view name, std::string_view value) {
  // Wrappers pass on variables where they have no place for a flag, so those are named too.
  if (name == "alpha_mode") return formatted("--alpha_mode {0} (SONOTILE_ALPHA_MODE={0})", value);
  if (name == "signal") return formatted("{}_source_input", value);
  if (name == "point") return formatted("the point ({}), counted from 0", value);
  static const std::map<std::string_view, std::string> k_wave_names{
      {"dt", "dt ('sonotile check' gives a stable one)"},
      {"frequency", "--frequency (or SONOTILE_FREQUENCY)"},
      {"gpu", "-g"},
      {"sound_speed", "c0"},
      {"start", "-s (sensor.record_start_index)"},
      {"steps", "Nt"},
      {"threads", "-t"}};
  const auto own = k_wave_names.find(name);
  const std::string flag = own != k_wave_names.end() ? own->second : formatted("--{}", name);
  return value.empty() ? flag : formatted("{} {}", flag, value);
}

}  // namespace

std::string in_flags(std::string_view message) { return spell_settings(message, as_flag); }

}  // namespace sonotile::core

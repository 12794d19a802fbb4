#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sonotile/places.hpp"

namespace sonotile {

enum class SourceMode : std::uint8_t {
  additive,
  /// Additive, without the k-space correction for the length of a step.
  additive_no_correction,
  /// Holds a mask's points at the signal's value, for as long as the signal lasts.
  dirichlet,
};

/// How a source plays its signal. The lists are empty, or have a value for each element or point.
struct Playback {
  /// In seconds. They are not rounded to steps.
  std::vector<double> delays;
  std::vector<double> weights;
  SourceMode mode = SourceMode::additive;
};

/// A signal has the shape (steps) or (elements, steps), and is 0 after its end.
struct PressureSource {
  Where where;
  /// In Pa.
  Field signal;
  Playback playback;
};

struct VelocitySource {
  Where where;
  /// In m/s, along x, y and z.
  std::array<std::optional<Field>, 3> signals;
  Playback playback;
};

/// Only an elastic medium takes it.
struct StressSource {
  Where where;
  /// In Pa, with tension positive: xx, yy, zz, xy, xz and yz.
  std::array<std::optional<Field>, 6> signals;
  Playback playback;
};

struct InitialPressure {
  /// In Pa, with the grid's shape or its padded shape.
  Field field;
};

using Source = std::variant<PressureSource, VelocitySource, InitialPressure, StressSource>;

/// One run from rest.
struct Shot {
  std::vector<Source> sources;
  Index steps = 0;
  std::optional<Where> sensors;
  /// The command line's results, without the dashes: "p", "p_max", "p_final", "u_rms" and so on.
  /// An elastic medium also has the stresses: "s", "s_max" and so on.
  std::vector<std::string> record{"p"};
  /// The first step that is sampled, from 0.
  Index start = 0;
  /// In Hz, for amplitudes, phases, intensity and heating. With `start` at 0, those span the last
  /// four periods.
  std::optional<double> frequency;
  int harmonics = 1;
  /// Whether the results stay on the GPU, if there is one.
  bool on_device = false;
};

struct Result {
  /// By the names of the command line's datasets. A series has the shape (sensors, samples), and a
  /// whole-grid result that of the grid.
  std::map<std::string, Field> values;
  std::vector<std::string> warnings;
  /// The time in the time loop.
  double stepping_seconds = 0;
};

}  // namespace sonotile

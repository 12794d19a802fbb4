// Focuses a linear array on three targets in turn, and prints what each target hears.

#include <cstdio>
#include <sonotile/sonotile.hpp>

namespace st = sonotile;

int main() try {
  constexpr double speed = 1500;
  st::Simulation simulation(st::Grid({96, 96}, {0.25e-3}), st::Medium{speed});

  std::vector<st::Element> elements;
  for (int i = -8; i < 8; ++i) {
    elements.push_back(st::line({i * 1e-3, -10e-3}, {(i + 0.9) * 1e-3, -10e-3}));
  }
  const st::Array probe(elements);
  const st::Field pulse(st::tone_burst(simulation.dt(), 750e3, 3));

  const std::vector<st::Coordinates> targets{{-5e-3, 4e-3}, {0, 4e-3}, {5e-3, 4e-3}};
  const st::Array listeners({st::point(targets[0]), st::point(targets[1]), st::point(targets[2])});
  std::vector<st::Shot> shots;
  for (const st::Coordinates& target : targets) {
    st::PressureSource source{probe, pulse, {}};
    source.playback.delays = probe.delays(target, speed);
    st::Shot& shot = shots.emplace_back();
    shot.sources = {source};
    shot.steps = simulation.steps_for(20e-6);
    shot.sensors = listeners;
    shot.record = {"p_max"};
  }

  simulation.run_many(shots, [](const st::Result& result) {
    const float* peaks = result.values.at("p_max").data();
    std::printf("%.2f %.2f %.2f Pa\n", peaks[0], peaks[1], peaks[2]);
  });
} catch (const st::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

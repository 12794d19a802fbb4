/* Sends a pulse at a layer of bone, and prints how much of it comes back. */

#include <sonotile/sonotile.h>
#include <stdio.h>
#include <stdlib.h>

enum { points = 800, first_of_bone = 500, steps = 2400, first_of_echo = 1600 };

static void check(sonotile_status status) {
  if (status == SONOTILE_OK) return;
  fprintf(stderr, "%s\n", sonotile_last_error());
  exit(1);
}

static void set_layers(sonotile_setup* setup, const char* name, float water, float bone) {
  const int64_t shape = points;
  float values[points];
  for (int i = 0; i < points; ++i) values[i] = i < first_of_bone ? water : bone;
  sonotile_field* map = NULL;
  check(sonotile_field_copy(values, SONOTILE_FLOAT32, 1, &shape, NULL, SONOTILE_HOST, &map));
  check(sonotile_setup_map(setup, name, map));
  sonotile_field_free(map);
}

static double energy(const float* series, int begin, int end) {
  double sum = 0;
  for (int i = begin; i < end; ++i) sum += series[i] * series[i];
  return sum;
}

int main(void) {
  const int64_t shape = points;
  const double spacing = 0.05e-3;
  sonotile_setup* setup = NULL;
  sonotile_simulation* simulation = NULL;
  check(sonotile_setup_create(1, &shape, &spacing, &setup));
  set_layers(setup, "sound_speed", 1500, 2800);
  set_layers(setup, "density", 1000, 1850);
  check(sonotile_setup_number(setup, "dt", 5e-9));
  check(sonotile_simulation_create(setup, &simulation));

  const double position = -2e-3;
  sonotile_places* probe = NULL;
  sonotile_field* pulse = NULL;
  sonotile_shot* shot = NULL;
  check(sonotile_array_create(&probe));
  check(sonotile_array_add_point(probe, 1, &position));
  check(sonotile_tone_burst(sonotile_simulation_dt(simulation), 1.5e6, 3, &pulse));
  check(sonotile_shot_create(steps, "p", &shot));
  check(sonotile_shot_add_source(shot, "p", probe, pulse, NULL, NULL, SONOTILE_ADDITIVE));
  check(sonotile_shot_sensors(shot, probe));

  sonotile_result* result = NULL;
  sonotile_field* trace = NULL;
  check(sonotile_run(simulation, shot, &result));
  check(sonotile_result_field(result, "p", &trace));
  const float* p = sonotile_field_data(trace);
  printf("%.3f of the energy comes back\n",
         energy(p, first_of_echo, steps) / energy(p, 0, first_of_echo));

  sonotile_field_free(trace);
  sonotile_result_free(result);
  sonotile_shot_free(shot);
  sonotile_field_free(pulse);
  sonotile_places_free(probe);
  sonotile_simulation_free(simulation);
  sonotile_setup_free(setup);
  return 0;
}

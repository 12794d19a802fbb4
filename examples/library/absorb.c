/* Settles a tone of 1 MHz in tissue, and prints how much weaker it is 4 cm further on. */

#include <math.h>
#include <sonotile/sonotile.h>
#include <stdio.h>
#include <stdlib.h>

static void check(sonotile_status status) {
  if (status == SONOTILE_OK) return;
  fprintf(stderr, "%s\n", sonotile_last_error());
  exit(1);
}

static void set_uniform(sonotile_setup* setup, const char* name, double value) {
  sonotile_field* map = NULL;
  check(sonotile_field_number(value, &map));
  check(sonotile_setup_map(setup, name, map));
  sonotile_field_free(map);
}

int main(void) {
  const int64_t points = 300;
  const double spacing = 0.25e-3;
  sonotile_setup* setup = NULL;
  sonotile_simulation* simulation = NULL;
  check(sonotile_setup_create(1, &points, &spacing, &setup));
  set_uniform(setup, "sound_speed", 1540);
  set_uniform(setup, "alpha_coeff", 0.5);
  check(sonotile_simulation_create(setup, &simulation));

  const double position = -30e-3;
  const double target = 0;
  double phasor[2];
  sonotile_phasor_source source = {"p", NULL, phasor, SONOTILE_ADDITIVE};
  check(sonotile_array_create(&source.where));
  check(sonotile_array_add_point(source.where, 1, &position));
  check(sonotile_focus(simulation, source.where, 1, &target, 1e6, phasor));

  sonotile_result* result = NULL;
  sonotile_field* field = NULL;
  check(sonotile_steady(simulation, 1, &source, 1e6, 1e-4, 0, &result));
  check(sonotile_result_field(result, "intensity", &field));
  const float* intensity = sonotile_field_data(field);
  printf("%.2f dB\n", 10 * log10((double)intensity[100] / intensity[260]));

  sonotile_field_free(field);
  sonotile_result_free(result);
  sonotile_places_free(source.where);
  sonotile_simulation_free(simulation);
  sonotile_setup_free(setup);
  return 0;
}

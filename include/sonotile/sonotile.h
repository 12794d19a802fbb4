/* Sonotile's C interface. It has the objects of sonotile.hpp, whose headers say more about each.
 *
 * A function that can fail returns a status, and sonotile_last_error() then names the cause. Each
 * handle is freed by its own function, which also takes NULL. A handle that was passed to another
 * may be freed at once. */
#pragma once

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming) */
#include <stdint.h>

#include "sonotile/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum sonotile_status {
  SONOTILE_OK,
  SONOTILE_INVALID_INPUT,
  SONOTILE_OUT_OF_MEMORY,
  SONOTILE_DIVERGED,
  SONOTILE_NOT_SETTLED,
  SONOTILE_CANCELLED,
  SONOTILE_BUSY,
  SONOTILE_UNAVAILABLE,
  SONOTILE_FAILED
} sonotile_status;

/* Of this thread's last failure. It lasts until the next. */
SONOTILE_API const char* sonotile_last_error(void);

/* Fields: one number, or an array of float32 with its first index fastest. */
typedef struct sonotile_field sonotile_field;
typedef enum sonotile_type { SONOTILE_FLOAT32, SONOTILE_FLOAT64 } sonotile_type;
enum { SONOTILE_HOST = -1 };

SONOTILE_API sonotile_status sonotile_field_number(double value, sonotile_field** field);
/* `strides` are in values, and NULL means C order. `gpu` holds the data, or is SONOTILE_HOST. */
SONOTILE_API sonotile_status sonotile_field_copy(const void* data, sonotile_type type,
                                                 int dimensions, const int64_t* shape,
                                                 const int64_t* strides, int gpu,
                                                 sonotile_field** field);
/* Gives the number of dimensions. */
SONOTILE_API int sonotile_field_shape(const sonotile_field* field, int64_t shape[3]);
SONOTILE_API int sonotile_field_gpu(const sonotile_field* field);
SONOTILE_API const float* sonotile_field_data(const sonotile_field* field);
SONOTILE_API void sonotile_field_free(sonotile_field* field);

/* A setup holds a grid, a medium and options, under the names that they have in Python. */
typedef struct sonotile_setup sonotile_setup;

SONOTILE_API sonotile_status sonotile_setup_create(int dimensions, const int64_t* shape,
                                                   const double* spacing, sonotile_setup** setup);
/* sound_speed, density, alpha_coeff, BonA, shear_speed or alpha_coeff_shear. */
SONOTILE_API sonotile_status sonotile_setup_map(sonotile_setup* setup, const char* name,
                                                const sonotile_field* map);
/* A map's name, or pml, pml_alpha, axisymmetric, pml_inside, alpha_power, dt, cfl, c_ref, slabs,
 * threads, max_gpu_memory (in bytes) or comm (from MPI_Comm_c2f). */
SONOTILE_API sonotile_status sonotile_setup_number(sonotile_setup* setup, const char* name,
                                                   double value);
/* pml, pml_alpha or gpus. */
SONOTILE_API sonotile_status sonotile_setup_list(sonotile_setup* setup, const char* name, int count,
                                                 const double* values);
/* alpha_mode, backend, transport, kernel_cache, or gpus with the word "all". */
SONOTILE_API sonotile_status sonotile_setup_word(sonotile_setup* setup, const char* name,
                                                 const char* word);
SONOTILE_API void sonotile_setup_free(sonotile_setup* setup);

/* Places: a mask, or an array of elements. Coordinates are three numbers, or two for a line and an
 * arc. */
typedef struct sonotile_places sonotile_places;

/* A point's number is its place in C order. */
SONOTILE_API sonotile_status sonotile_mask_create(int dimensions, const int64_t* shape,
                                                  int64_t count, const int64_t* points,
                                                  sonotile_places** mask);
SONOTILE_API sonotile_status sonotile_array_create(sonotile_places** array);
SONOTILE_API sonotile_status sonotile_array_add_point(sonotile_places* array, int dimensions,
                                                      const double* position);
SONOTILE_API sonotile_status sonotile_array_add_disc(sonotile_places* array, const double* position,
                                                     double diameter, const double* normal);
SONOTILE_API sonotile_status sonotile_array_add_rectangle(sonotile_places* array,
                                                          const double* position, double width,
                                                          double height, const double* normal,
                                                          const double* up);
/* With an inner diameter of 0, it is a bowl. */
SONOTILE_API sonotile_status sonotile_array_add_annulus(sonotile_places* array,
                                                        const double* position, double radius,
                                                        double inner_diameter,
                                                        double outer_diameter, const double* focus);
SONOTILE_API sonotile_status sonotile_array_add_line(sonotile_places* array, const double* start,
                                                     const double* end);
SONOTILE_API sonotile_status sonotile_array_add_arc(sonotile_places* array, const double* position,
                                                    double radius, double diameter,
                                                    const double* focus);
/* Fills `delays` with a value for each element. */
SONOTILE_API sonotile_status sonotile_array_delays(sonotile_places* array, const double* focus,
                                                   double sound_speed, double* delays);
SONOTILE_API void sonotile_places_free(sonotile_places* places);

SONOTILE_API sonotile_status sonotile_tone_burst(double dt, double frequency, double cycles,
                                                 sonotile_field** signal);

/* Shots. `delays` and `weights` are NULL, or have a value for each element or point. */
typedef struct sonotile_shot sonotile_shot;
typedef enum sonotile_mode {
  SONOTILE_ADDITIVE,
  SONOTILE_ADDITIVE_NO_CORRECTION,
  SONOTILE_DIRICHLET
} sonotile_mode;

/* `record` has the results' names, with spaces between them. */
SONOTILE_API sonotile_status sonotile_shot_create(int64_t steps, const char* record,
                                                  sonotile_shot** shot);
/* `quantity` is "p", "ux", "uy" or "uz", or in an elastic medium a stress such as "sxx" or "sxy".
 */
SONOTILE_API sonotile_status sonotile_shot_add_source(sonotile_shot* shot, const char* quantity,
                                                      sonotile_places* where,
                                                      const sonotile_field* signal,
                                                      const double* delays, const double* weights,
                                                      sonotile_mode mode);
SONOTILE_API sonotile_status sonotile_shot_add_initial_pressure(sonotile_shot* shot,
                                                                const sonotile_field* field);
SONOTILE_API sonotile_status sonotile_shot_sensors(sonotile_shot* shot, sonotile_places* sensors);
/* start, frequency, harmonics or on_device. */
SONOTILE_API sonotile_status sonotile_shot_number(sonotile_shot* shot, const char* name,
                                                  double value);
SONOTILE_API void sonotile_shot_free(sonotile_shot* shot);

/* Results. */
typedef struct sonotile_result sonotile_result;

SONOTILE_API sonotile_status sonotile_result_field(const sonotile_result* result, const char* name,
                                                   sonotile_field** field);
/* NULL beyond the last. */
SONOTILE_API const char* sonotile_result_warning(const sonotile_result* result, int number);
SONOTILE_API void sonotile_result_free(sonotile_result* result);

/* Simulations. */
typedef struct sonotile_simulation sonotile_simulation;
/* Returns 0 to cancel. */
typedef int (*sonotile_progress)(int64_t done, int64_t total, void* context);

SONOTILE_API sonotile_status sonotile_simulation_create(const sonotile_setup* setup,
                                                        sonotile_simulation** simulation);
SONOTILE_API double sonotile_simulation_dt(const sonotile_simulation* simulation);
/* `progress` is NULL at first, and is called with `context`. */
SONOTILE_API void sonotile_simulation_progress(sonotile_simulation* simulation,
                                               sonotile_progress progress, void* context);
SONOTILE_API sonotile_status sonotile_run(sonotile_simulation* simulation,
                                          const sonotile_shot* shot, sonotile_result** result);
/* Fills `results`. From a shot that fails on, they are NULL. */
SONOTILE_API sonotile_status sonotile_run_many(sonotile_simulation* simulation, int64_t count,
                                               sonotile_shot* const* shots,
                                               sonotile_result** results);
SONOTILE_API sonotile_status sonotile_time_reversal(sonotile_simulation* simulation,
                                                    sonotile_places* sensors,
                                                    const sonotile_field* data, int iterations,
                                                    sonotile_field** image);
SONOTILE_API void sonotile_simulation_free(sonotile_simulation* simulation);

/* The steady state. Phasors are pairs of a real and an imaginary part, one pair for each element or
 * point. */
typedef struct sonotile_phasor_source {
  const char* quantity; /* "p", "ux", "uy" or "uz". */
  sonotile_places* where;
  const double* phasors;
  sonotile_mode mode;
} sonotile_phasor_source;

/* A `max_periods` of 0 sets no limit. The result has the fields p, whose first index tells the real
 * part from the imaginary one, Q and intensity, and the numbers periods and error. */
SONOTILE_API sonotile_status sonotile_steady(sonotile_simulation* simulation, int64_t count,
                                             const sonotile_phasor_source* sources,
                                             double frequency, double tolerance,
                                             int64_t max_periods, sonotile_result** result);
/* Fills `phasors`. `target` has a coordinate for each of `dimensions`. */
SONOTILE_API sonotile_status sonotile_focus(sonotile_simulation* simulation,
                                            sonotile_places* elements, int dimensions,
                                            const double* target, double frequency,
                                            double* phasors);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

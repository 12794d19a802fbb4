/* Grids, subarrays, paths and reductions in C, on any number of ranks. */

#include <ferry/ferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

/* Each rank owns two rows of three points, and the grid is periodic across the ranks. */
enum { WIDTH = 5, HEIGHT = 4 };

static void check_rows(ferry_exchange* halo, ferry_stream* stream, void* array, int me, int size) {
  int values[HEIGHT][WIDTH] = {{0}};
  for (int x = 1; x <= 3; ++x) {
    values[1][x] = 100 * me + x;
    values[2][x] = 100 * me + 10 + x;
  }
  OK(ferry_upload(stream, array, values, sizeof values));
  OK(ferry_exchange_start_on(halo, array));
  OK(ferry_exchange_finish(halo));
  OK(ferry_download(stream, values, array, sizeof values));
  EXPECT(values[0][3] == 100 * ((me + size - 1) % size) + 13);
  EXPECT(values[3][1] == 100 * ((me + 1) % size) + 1);
  EXPECT(values[0][0] == 0 && values[1][4] == 0);
}

int main(void) {
  ferry_comm* ranks = NULL;
  ferry_context* context = NULL;
  ferry_stream* stream = NULL;
  ferry_fabric* fabric = NULL;
  int gpu = 0;
  OK(ferry_comm_world(&ranks));
  OK(ferry_place(ranks, 0, &gpu, NULL));
  OK(ferry_context_create(gpu, &context));
  OK(ferry_stream_create(context, &stream));
  OK(ferry_fabric_create(ranks, &context, 1, "auto:nccl", &fabric));
  const int me = ferry_comm_rank(ranks);
  const int size = ferry_comm_size(ranks);

  const ferry_axis axes[2] = {{3, 1, 1, 0}, {2 * (size_t)size, 0, 1, 1}};
  ferry_grid* grid = NULL;
  ferry_subdomain part;
  int above = 0, below = 0, beside = 0;
  OK(ferry_grid_create(axes, 2, size, 0, &grid));
  OK(ferry_grid_subdomain(grid, me, &part));
  EXPECT(part.elements == (size_t)WIDTH * HEIGHT && part.first[1] == 2 * (size_t)me &&
         part.ranks[1] == size);
  OK(ferry_grid_neighbour(grid, me, 1, 1, &above));
  OK(ferry_grid_neighbour(grid, me, 1, -1, &below));
  OK(ferry_grid_neighbour(grid, me, 0, 1, &beside));
  EXPECT(beside == FERRY_NO_PEER);

  void* arrays[2];
  ferry_exchange* halo = NULL;
  for (int i = 0; i < 2; ++i)
    OK(ferry_device_allocate(context, part.elements * sizeof(int), &arrays[i]));
  const ferry_halo_plan whole = {stream, arrays, 2};
  OK(ferry_halo_create(fabric, grid, sizeof(int), &whole, &halo));
  check_rows(halo, stream, arrays[1], me, size);
  ferry_exchange_destroy(halo);

  /* Both lists put the lower neighbour first, which without tags would swap two ranks' halos. */
  const ferry_subarray sends[3] = {
      {below, 1, arrays[0], sizeof(int), 2, {WIDTH, HEIGHT}, {1, 1}, {3, 1}},
      {above, 2, arrays[0], sizeof(int), 2, {WIDTH, HEIGHT}, {1, 2}, {3, 1}},
      {.peer = beside, .element_bytes = 4}};
  const ferry_subarray receives[2] = {
      {below, 2, arrays[0], sizeof(int), 2, {WIDTH, HEIGHT}, {1, 0}, {3, 1}},
      {above, 1, arrays[0], sizeof(int), 2, {WIDTH, HEIGHT}, {1, 3}, {3, 1}}};
  const ferry_subarray_plan by_hand = {stream, sends, receives, 3, 2, arrays, 2};
  OK(ferry_exchange_create_subarrays(fabric, &by_hand, &halo));
  check_rows(halo, stream, arrays[0], me, size);
  OK(ferry_fabric_progress(fabric));

  ferry_path path;
  ferry_fallback fallback = {"none", ""};
  OK(ferry_exchange_path(halo, 0, &path));
  EXPECT(path.to == me && strcmp(path.transport, ferry_exchange_transports(halo)) == 0);
  EXPECT(strstr(path.reason, "not nccl") != NULL);
  EXPECT(ferry_exchange_path(halo, ferry_exchange_path_count(halo), &path) ==
         FERRY_ERROR_INVALID_ARGUMENT);
  if (ferry_fabric_fallback_count(fabric) > 0) OK(ferry_fabric_fallback(fabric, 0, &fallback));

  ferry_reduction* largest = NULL;
  const ferry_reduction_plan in_place = {stream, arrays[0], arrays[0]};
  int values[WIDTH + 2];
  OK(ferry_reduction_create(fabric, &in_place, WIDTH + 2, FERRY_INT32, FERRY_MAXIMUM, &largest));
  OK(ferry_reduction_run(largest));
  OK(ferry_download(stream, values, arrays[0], sizeof values));
  EXPECT(values[WIDTH + 1] == 100 * (size - 1) + 1);
  double number = me;
  OK(ferry_comm_broadcast(ranks, &number, sizeof number, size - 1));
  OK(ferry_comm_all_reduce(ranks, &number, 1, FERRY_FLOAT64, FERRY_SUM));
  EXPECT(number == size * (size - 1));
  EXPECT(ferry_comm_all_reduce(ranks, &number, 1, 9, FERRY_SUM) == FERRY_ERROR_INVALID_ARGUMENT);

  if (me == 0) {
    printf("%s, fallback from %s, %s\n", path.transport, fallback.transport,
           *ferry_exchange_capture_obstacle(halo) != '\0' ? "no graph" : "graph");
  }
  ferry_reduction_destroy(largest);
  ferry_exchange_destroy(halo);
  ferry_grid_destroy(grid);
  ferry_fabric_destroy(fabric);
  ferry_stream_destroy(stream);
  ferry_context_destroy(context);
  ferry_comm_destroy(ranks);
  return 0;
}

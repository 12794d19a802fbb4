/* Lists each rank and the GPU that it gets:  mpirun -n 4 ferry_list_ranks */

#include <ferry/ferry.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct entry {
  int local_rank;
  int gpu;
  int sharers;
  ferry_device_info device;
} entry;

static void check(const ferry_comm* ranks, ferry_status status) {
  if (status != FERRY_OK) ferry_comm_abort(ranks, ferry_last_error(), EXIT_FAILURE);
}

static void print(int rank, const entry* place) {
  printf("rank %d, local rank %d: ", rank, place->local_rank);
  if (place->gpu == FERRY_HOST) {
    printf("no GPU\n");
    return;
  }
  printf("GPU %d, %s, %zu MiB, %d multiprocessors, at %s, used by %d\n", place->gpu,
         place->device.name, place->device.memory_bytes >> 20, place->device.multiprocessors,
         place->device.pci_address, place->sharers);
}

int main(void) {
  ferry_comm* ranks = NULL;
  check(NULL, ferry_comm_world(&ranks));
  const int size = ferry_comm_size(ranks);

  entry mine = {.local_rank = ferry_comm_local_rank(ranks)};
  check(ranks, ferry_place(ranks, 0, &mine.gpu, &mine.sharers));
  if (mine.gpu != FERRY_HOST) {
    check(ranks, ferry_device_describe(mine.gpu, &mine.device, sizeof mine.device));
  }

  entry* all = calloc(size, sizeof mine);
  check(ranks, ferry_comm_all_gather(ranks, &mine, sizeof mine, all));
  if (ferry_comm_rank(ranks) == 0) {
    printf("nodes: %d, ranks: %d\n", ferry_comm_node_count(ranks), size);
    for (int rank = 0; rank < size; ++rank) print(rank, &all[rank]);
  }
  free(all);
  ferry_comm_destroy(ranks);
  return EXIT_SUCCESS;
}

/* The C interface, in a program that has started MPI itself and split it. */

#include <ferry/ferry.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "expect.h"

static void mistakes_are_errors(const ferry_comm* ranks, ferry_context* context) {
  ferry_fabric* fabric = NULL;
  ferry_file* file = NULL;
  void* memory = &fabric;
  EXPECT(ferry_comm_barrier(NULL) == FERRY_ERROR_INVALID_ARGUMENT);
  EXPECT(ferry_release(context, memory) == FERRY_ERROR_INVALID_ARGUMENT);
  EXPECT(ferry_device_allocate(context, (size_t)1 << 50, &memory) == FERRY_ERROR_OUT_OF_MEMORY);
  EXPECT(memory == NULL);
  EXPECT(ferry_file_open(context, "absent", FERRY_READ, NULL, &file) == FERRY_ERROR_IO);
  EXPECT(ferry_fabric_create(ranks, &context, 1, ferry_comm_rank(ranks) == 0 ? "smoke" : NULL,
                             &fabric) == FERRY_ERROR_INVALID_ARGUMENT);
  EXPECT(strstr(ferry_last_error(), "'smoke'") != NULL);
}

/* Every second value goes to the next rank by an exchange, and one more through a window. */
static void data_goes_round(const ferry_comm* ranks, ferry_context* context, ferry_stream* stream) {
  const int me = ferry_comm_rank(ranks);
  const int other = ferry_comm_size(ranks) - 1 - me;
  int values[8] = {me + 10, 0, me + 20, me + 30};
  void* memory = NULL;
  OK(ferry_pin(context, values, sizeof values));
  OK(ferry_device_allocate(context, sizeof values, &memory));
  int* device = memory;
  OK(ferry_upload(stream, device, values, sizeof values));

  ferry_fabric* fabric = NULL;
  ferry_exchange* exchange = NULL;
  const ferry_block send = {other, device, sizeof(int), 2, 2 * sizeof(int)};
  const ferry_block receive = {other, device + 4, 2 * sizeof(int), 1, 0};
  const ferry_plan plan = {stream, &send, &receive, 1, 1};
  OK(ferry_fabric_create(ranks, &context, 1, NULL, &fabric));
  EXPECT(strcmp(ferry_fabric_transport(fabric, me, other), me == other ? "p2p" : "ipc") == 0);
  OK(ferry_exchange_create(fabric, &plan, &exchange));
  EXPECT(ferry_exchange_finish(exchange) == FERRY_ERROR_INVALID_ARGUMENT);
  OK(ferry_exchange_start(exchange));
  OK(ferry_exchange_finish(exchange));

  ferry_window* window = NULL;
  ferry_signal* signal = NULL;
  void* theirs = NULL;
  const ferry_signal_plan peers = {stream, &other, 1};
  OK(ferry_window_create(fabric, &memory, &window));
  OK(ferry_signal_create(fabric, &peers, &signal));
  OK(ferry_window_pointer(window, me, other, &theirs));
  OK(ferry_copy(stream, (int*)theirs + 6, device + 3, sizeof(int)));
  OK(ferry_signal_post(signal));
  OK(ferry_signal_wait(signal));

  OK(ferry_download(stream, values, device, sizeof values));
  EXPECT(values[4] == other + 10 && values[5] == other + 20 && values[6] == other + 30);
  ferry_signal_destroy(signal);
  ferry_window_destroy(window);
  ferry_exchange_destroy(exchange);
  ferry_fabric_destroy(fabric);
  OK(ferry_release(context, values));
}

int main(int argc, char** argv) {
  ferry_comm* ranks = NULL;
  ferry_context* context = NULL;
  ferry_stream* stream = NULL;
  MPI_Comm half;
  int rank = 0;
  int gpu = 0;
  const ferry_status too_early = ferry_comm_from_mpi(0, &ranks);
  MPI_Init(&argc, &argv);
  EXPECT(too_early == FERRY_ERROR_INVALID_ARGUMENT);
  EXPECT(ferry_comm_from_mpi(MPI_Comm_c2f(MPI_COMM_NULL), &ranks) == FERRY_ERROR_INVALID_ARGUMENT);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  OK(ferry_comm_from_mpi(MPI_Comm_c2f(half), &ranks));
  EXPECT(ferry_comm_size(ranks) == (rank == 1 ? 1 : 2) && ferry_comm_rank(ranks) == (rank == 0));
  OK(ferry_place(ranks, 1, &gpu, NULL));
  EXPECT(gpu == ferry_comm_rank(ranks));
  OK(ferry_context_create(gpu, &context));
  OK(ferry_stream_create(context, &stream));

  mistakes_are_errors(ranks, context);
  data_goes_round(ranks, context, stream);

  ferry_stream_destroy(stream);
  ferry_context_destroy(context);
  ferry_comm_destroy(ranks);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) puts("passed");
  return MPI_Finalize();
}

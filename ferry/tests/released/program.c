/* The listing of ferry 0.1.0's manual, in a program that checks what it does. It never changes. */

#include <assert.h>
#include <ferry/ferry.h>
#include <stdio.h>

int main(void) {
  const size_t bytes = sizeof(int);
  ferry_comm* ranks;
  ferry_context* context;
  ferry_stream* stream;
  ferry_fabric* fabric;
  ferry_exchange* ring;
  void *out, *in;
  int gpu;

  ferry_comm_world(&ranks);
  ferry_place(ranks, 0, &gpu, NULL); /* FERRY_HOST if this rank sees no GPU */
  ferry_bind_near(gpu);
  ferry_context_create(gpu, &context);
  ferry_stream_create(context, &stream);
  ferry_device_allocate(context, bytes, &out);
  ferry_device_allocate(context, bytes, &in);

  const int me = ferry_comm_rank(ranks), size = ferry_comm_size(ranks);
  const ferry_block send = {(me + 1) % size, out, bytes, 1, 0};
  const ferry_block receive = {(me + size - 1) % size, in, bytes, 1, 0};
  const ferry_plan plan = {stream, &send, &receive, 1, 1};
  ferry_fabric_create(ranks, &context, 1, "auto", &fabric);
  ferry_exchange_create(fabric, &plan, &ring);
  ferry_upload(stream, out, &me, bytes);
  ferry_exchange_start(ring);
  ferry_exchange_finish(ring);
  ferry_fabric_synchronize(fabric, stream);

  int sender = -1;
  ferry_download(stream, &sender, in, bytes);
  assert(sender == (me + size - 1) % size);
  ferry_exchange_destroy(ring);
  ferry_fabric_destroy(fabric);
  ferry_stream_destroy(stream);
  ferry_context_destroy(context);
  ferry_comm_destroy(ranks);
  puts("passed");
  return 0;
}

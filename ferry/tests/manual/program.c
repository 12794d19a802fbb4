/* Runs the manual's C listings, which programs/test_manual.py writes out, and checks their effect.
 */

#include <assert.h>
#include <ferry/ferry.h>
#include <stdio.h>

#include "testing/the-host-driver.c"

int main(void) {
  const size_t bytes = 2 * sizeof(int);
#include "c/ferry-in-c.c"
  int pair[2] = {me, 10 + me};
  ferry_upload(stream, out, pair, bytes);
  ferry_exchange_start(ring);
  ferry_exchange_finish(ring);

#include "c/halos-paths-and-reductions.c"
  assert(part.size[0] * part.size[1] * size == 64 * 48);

  char name[32];
  snprintf(name, sizeof name, "rank-%d.bin", me);
#include "c/events-and-files.c"
  assert(seconds >= 0);
  ferry_file_read(file, stream, in, sizeof(int), 1 << 20);
  ferry_download(stream, pair, in, bytes);
  assert(pair[0] == 10 + (me + size - 1) % size);

  /* The listings leave out their checks, and a failure of any call would have left its message. */
  assert(gpu == FERRY_HOST || *ferry_last_error() == '\0');
  ferry_request_destroy(saved);
  ferry_file_close(file);
  ferry_event_destroy(after);
  ferry_event_destroy(before);
  ferry_exchange_destroy(halo);
  ferry_grid_destroy(grid);
  ferry_exchange_destroy(ring);
  ferry_fabric_destroy(fabric);
  ferry_stream_destroy(stream);
  ferry_context_destroy(context);
  ferry_comm_destroy(ranks);
  puts("passed");
  return 0;
}

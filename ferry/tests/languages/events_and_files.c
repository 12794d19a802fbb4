/* Uses events, lists of ranges, requests and the newer device properties, on GPU 0 or the host. */
#include <ferry/ferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

enum { bytes = 1 << 20, half = bytes / 2 };

static void check_properties(int gpu) {
  ferry_device_info info;
  OK(ferry_device_describe(gpu, &info, sizeof info));
  EXPECT(info.constant_bytes == 65536 && info.max_pitch_bytes == INT32_MAX);
  EXPECT(info.texture_alignment == 512 && info.registers_per_block == 65536);
  EXPECT(info.overlaps_copies == 1 && info.kernel_time_limit == 0);
}

/* One stream uploads and another downloads, so only the event puts them in order. */
static void check_events(ferry_context* context, ferry_stream* first, void* device, char* in,
                         char* out) {
  ferry_stream* second = NULL;
  ferry_event* start = NULL;
  ferry_event* end = NULL;
  double seconds = 0;
  int done = 0;
  OK(ferry_stream_create(context, &second));
  OK(ferry_event_create(context, &start));
  OK(ferry_event_create(context, &end));
  EXPECT(ferry_event_seconds(start, end, &seconds) == FERRY_ERROR_INVALID_ARGUMENT);

  OK(ferry_event_record(start, first));
  OK(ferry_copy(first, device, in, bytes));
  OK(ferry_event_record(end, first));
  OK(ferry_stream_wait(second, end));
  OK(ferry_copy(second, out, device, bytes));
  OK(ferry_stream_synchronize(second));
  EXPECT(memcmp(in, out, bytes) == 0);
  OK(ferry_event_done(end, &done));
  OK(ferry_event_seconds(start, end, &seconds));
  EXPECT(done == 1 && seconds > 0);

  ferry_event_destroy(end);
  ferry_event_destroy(start);
  ferry_stream_destroy(second);
}

/* The halves of `in`, which the device holds, go to the file in the opposite order. */
static void check_files(ferry_context* context, ferry_stream* stream, void* device, char* in,
                        char* out) {
  const ferry_file_range swapped[2] = {{half, half}, {0, half}};
  const ferry_file_range whole = {0, bytes};
  ferry_file* file = NULL;
  ferry_request* request = NULL;
  ferry_registration* registration = NULL;
  int64_t size = 0;
  int done = 0;
  OK(ferry_file_open(context, "field.bin", FERRY_CREATE, "staged", &file));
  OK(ferry_file_register(file, device, bytes, &registration));
  EXPECT(strlen(ferry_registration_reason(registration)) > 0);

  OK(ferry_file_start_write(file, stream, device, swapped, 2, FERRY_BACKGROUND, &request));
  OK(ferry_request_wait(request));
  OK(ferry_request_done(request, &done));
  OK(ferry_file_size(file, &size));
  EXPECT(done == 1 && size == bytes);
  OK(ferry_file_start_read(file, stream, device, &whole, 1, FERRY_IN_STREAM, NULL));
  OK(ferry_copy(stream, out, device, bytes));
  OK(ferry_stream_synchronize(stream));
  EXPECT(memcmp(out, in + half, half) == 0 && memcmp(out + half, in, half) == 0);

  OK(ferry_file_read_ranges(file, stream, device, swapped, 2));
  OK(ferry_download(stream, out, device, bytes));
  EXPECT(memcmp(in, out, bytes) == 0);
  EXPECT(ferry_file_start_read(file, stream, device, &whole, 1, 7, NULL) ==
         FERRY_ERROR_INVALID_ARGUMENT);
  OK(ferry_file_flush(file));

  ferry_request_destroy(request);
  ferry_registration_destroy(registration);
  ferry_file_close(file);
}

int main(void) {
  const int gpu = ferry_device_count() > 0 ? 0 : FERRY_HOST;
  ferry_context* context = NULL;
  ferry_stream* stream = NULL;
  void* device = NULL;
  void* in = NULL;
  void* out = NULL;
  OK(ferry_context_create(gpu, &context));
  OK(ferry_stream_create(context, &stream));
  OK(ferry_device_allocate(context, bytes, &device));
  OK(ferry_pinned_allocate(context, bytes, &in));
  OK(ferry_pinned_allocate(context, bytes, &out));
  for (int i = 0; i < bytes; ++i) ((char*)in)[i] = (char)(i % 101);

  if (gpu != FERRY_HOST) check_properties(gpu);
  check_events(context, stream, device, in, out);
  check_files(context, stream, device, in, out);
  ferry_stream_destroy(stream);
  ferry_context_destroy(context);
  printf("passed on the %s\n", gpu == FERRY_HOST ? "host" : "GPU");
  return 0;
}

#include <chrono>

#include "c/handles.hpp"

using namespace ferry;
using namespace ferry::c;

struct ferry_event {
  std::optional<Event> device;  ///< None for the host.
  /// When the event was last recorded. A stream on the host has done its work by then.
  std::optional<std::chrono::steady_clock::time_point> time;
};

ferry_status ferry_event_create(const ferry_context* context, ferry_event** event) {
  return create(event, [&] {
    const std::optional<Context>& device = need(context, "the context").device;
    return device ? new ferry_event{Event(*device, Timing::on), {}} : new ferry_event;
  });
}

void ferry_event_destroy(ferry_event* event) { delete event; }

ferry_status ferry_event_record(ferry_event* event, const ferry_stream* stream) {
  return guarded([&] {
    const Stream* queue = need(stream, "the stream").get();
    if (need(event, "the event").device.has_value() != (queue != nullptr)) {
      fail(Failure::invalid_argument, "the event and the stream are of different contexts");
    }
    if (queue != nullptr) event->device->record(*queue);
    event->time = std::chrono::steady_clock::now();
  });
}

ferry_status ferry_stream_wait(const ferry_stream* stream, const ferry_event* event) {
  return guarded([&] {
    const Stream* queue = need(stream, "the stream").get();
    if (!need(event, "the event").device) return;
    queue != nullptr ? queue->wait(*event->device) : event->device->synchronize();
  });
}

ferry_status ferry_event_synchronize(const ferry_event* event) {
  return guarded([&] {
    if (need(event, "the event").device) event->device->synchronize();
  });
}

ferry_status ferry_event_done(const ferry_event* event, int* done) {
  return guarded([&] {
    need(done, "the place for the answer") =
        !need(event, "the event").device || event->device->done() ? 1 : 0;
  });
}

ferry_status ferry_event_seconds(const ferry_event* start, const ferry_event* end,
                                 double* seconds) {
  return guarded([&] {
    double& result = need(seconds, "the place for the time");
    if (!need(start, "the first event").time || !need(end, "the second event").time ||
        start->device.has_value() != end->device.has_value()) {
      fail(Failure::invalid_argument, "a time needs two recorded events of one context");
    }
    if (!start->device) {
      result = std::chrono::duration<double>(*end->time - *start->time).count();
      return;
    }
    start->device->synchronize();
    end->device->synchronize();
    result = end->device->seconds_since(*start->device);
  });
}

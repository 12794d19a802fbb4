#include "ferry/stream.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "core/text.hpp"
#include "cuda/api.hpp"

namespace ferry {
namespace {

constexpr std::size_t max_pitch = INT_MAX;

detail::Resource create_stream(const Context& context, Priority priority) {
  const cuda::Current current(context);
  int lowest = 0;
  int highest = 0;
  if (priority == Priority::high) current->context_priority_range(&lowest, &highest);
  cuda::Handle stream = nullptr;
  current->stream_create(&stream, cuda::stream_non_blocking, highest);
  return {context, stream, [](const cuda::Api& api, void* s) { api.stream_destroy.attempt(s); }};
}

detail::Resource create_event(const Context& context, Timing timing) {
  cuda::Handle event = nullptr;
  cuda::Current(context)->event_create(&event,
                                       timing == Timing::on ? 0 : cuda::event_disable_timing);
  return {context, event, [](const cuda::Api& api, void* e) { api.event_destroy.attempt(e); }};
}

bool finished(const cuda::Entry<cuda::Result(cuda::Handle)>& query, cuda::Handle handle) {
  const cuda::Result result = query.attempt(handle);
  if (result != cuda::not_ready) query.check(result);
  return result == cuda::success;
}

}  // namespace

Stream::Stream(const Context& context, Priority priority)
    : resource_(create_stream(context, priority)) {}

Stream::Stream(detail::Resource resource) : resource_(std::move(resource)) {}

Stream Stream::borrow(const Context& context, void* native) {
  return Stream(detail::Resource(context, native, nullptr));
}

void Stream::copy(void* destination, const void* source, std::size_t bytes) const {
  if (bytes > 0) cuda::Current(context())->copy(destination, source, bytes, native());
}

void Stream::copy(void* destination, const void* source, const Runs& runs) const {
  if (runs.bytes == 0 || runs.count == 0) return;
  const auto [narrow, wide] = std::minmax(runs.destination_pitch, runs.source_pitch);
  if (runs.count > 1 && narrow < runs.bytes) {
    fail(Failure::invalid_argument, "runs of ", runs.bytes, " bytes overlap at a pitch of ",
         narrow);
  }
  if (runs.count == 1 || wide == runs.bytes) {
    copy(destination, source, runs.bytes * runs.count);
  } else if (wide > max_pitch) {
    for (std::size_t run = 0; run < runs.count; ++run) {
      copy(static_cast<std::byte*>(destination) + run * runs.destination_pitch,
           static_cast<const std::byte*>(source) + run * runs.source_pitch, runs.bytes);
    }
  } else {
    const cuda::Copy2D shape{
        .source = {.address = source, .pitch = runs.source_pitch},
        .destination = {.address = destination, .pitch = runs.destination_pitch},
        .width = runs.bytes,
        .height = runs.count};
    cuda::Current(context())->copy_2d(&shape, native());
  }
}

void Stream::fill32(void* destination, std::uint32_t value, std::size_t count) const {
  if (count > 0) cuda::Current(context())->fill32(destination, value, count, native());
}

void Stream::wait(const Event& event) const {
  cuda::Current(context())->stream_wait(native(), event.native(), 0);
}

void Stream::synchronize() const { cuda::Current(context())->stream_synchronize(native()); }

bool Stream::done() const { return finished(cuda::Current(context())->stream_query, native()); }

Event::Event(const Context& context, Timing timing) : resource_(create_event(context, timing)) {}

Event::Event(detail::Resource resource) : resource_(std::move(resource)) {}

void Event::record(const Stream& stream) const {
  cuda::Current(context())->event_record(native(), stream.native());
}

void Event::synchronize() const { cuda::Current(context())->event_synchronize(native()); }

bool Event::done() const { return finished(cuda::Current(context())->event_query, native()); }

double Event::seconds_since(const Event& start) const {
  float milliseconds = 0;
  cuda::Current(context())->event_elapsed(&milliseconds, start.native(), native());
  return milliseconds * 1e-3;
}

}  // namespace ferry

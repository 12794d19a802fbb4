#include <algorithm>
#include <chrono>

#include "machine.hpp"

namespace host_driver {
namespace {

/// Advances by one step, so that callers that poll see work in progress.
void poll(Stream& stream, std::uint64_t position) {
  stream.run_until(std::min(position, stream.finished + 1));
  require(stream.finished >= position, not_ready);
}

}  // namespace

void Stream::run_until(std::uint64_t position) {
  while (finished < position) {
    const std::function<void()> work = std::move(queue.front());
    queue.pop_front();
    ++finished;
    work();
  }
}

std::shared_ptr<Stream> Machine::any_stream(Handle handle) {
  return handle == nullptr ? current().default_stream : streams.at(handle);
}

std::shared_ptr<Stream> Machine::own_stream(Handle handle) {
  auto stream = any_stream(handle);
  require(stream->context == &current(), invalid_handle);
  return stream;
}

void Machine::drain_all() {  // NOLINT(readability-make-member-function-const)
  for (const auto& [handle, stream] : streams.objects) stream->drain();
  for (const auto& [handle, context] : contexts.objects) context->default_stream->drain();
}

}  // namespace host_driver

using namespace host_driver;

Result cuCtxSynchronize() {
  return call([&](Machine& m) {
    m.current().default_stream->drain();
    for (const auto& [handle, stream] : m.streams.objects) {
      if (stream->context == &m.current()) stream->drain();
    }
  });
}

Result cuCtxGetStreamPriorityRange(int* lowest, int* highest) {
  return call([&](Machine& m) {
    m.current();
    *lowest = 0;
    *highest = -5;
  });
}

Result cuStreamCreateWithPriority(Handle* stream, unsigned /*flags*/, int /*priority*/) {
  return call([&](Machine& m) { *stream = m.streams.add({&m.current(), {}, 0}); });
}

Result cuStreamDestroy_v2(Handle stream) {
  return call([&](Machine& m) {
    m.streams.at(stream)->drain();
    m.streams.objects.erase(stream);
  });
}

Result cuStreamSynchronize(Handle stream) {
  return call([&](Machine& m) { m.any_stream(stream)->drain(); });
}

Result cuStreamQuery(Handle handle) {
  return call([&](Machine& m) {
    const auto stream = m.any_stream(handle);
    poll(*stream, stream->end());
  });
}

Result cuStreamWaitEvent(Handle stream, Handle handle, unsigned /*flags*/) {
  return call([&](Machine& m) {
    const Event event = *m.events.at(handle);
    m.own_stream(stream)->queue.emplace_back([event] {
      if (event.stream) event.stream->run_until(event.position);
    });
  });
}

Result cuLaunchHostFunc(Handle stream, HostFunction function, void* data) {
  return call(
      [&](Machine& m) { m.own_stream(stream)->queue.emplace_back([=] { function(data); }); });
}

Result cuEventCreate(Handle* event, unsigned flags) {
  return call([&](Machine& m) {
    require(flags != event_interprocess, invalid_value);
    *event = m.events.add({&m.current(), flags, nullptr, 0, nullptr});
  });
}

Result cuEventDestroy_v2(Handle event) {
  return call([&](Machine& m) { require(m.events.objects.erase(event) == 1, invalid_handle); });
}

Result cuEventRecord(Handle handle, Handle stream) {
  return call([&](Machine& m) {
    Event& event = *m.events.at(handle);
    require(event.context == m.own_stream(stream)->context, invalid_handle);
    event.stream = m.own_stream(stream);
    event.milliseconds = std::make_shared<double>();
    event.stream->queue.emplace_back([time = event.milliseconds] {
      const auto now = std::chrono::steady_clock::now().time_since_epoch();
      *time = std::chrono::duration<double, std::milli>(now).count();
    });
    event.position = event.stream->end();
    // Another process cannot run this one's queue, so a shared event completes at once.
    if ((event.flags & event_interprocess) != 0) event.stream->drain();
  });
}

Result cuEventQuery(Handle handle) {
  return call([&](Machine& m) {
    const Event& event = *m.events.at(handle);
    if (event.stream) poll(*event.stream, event.position);
  });
}

Result cuEventSynchronize(Handle handle) {
  return call([&](Machine& m) {
    const Event& event = *m.events.at(handle);
    if (event.stream) event.stream->run_until(event.position);
  });
}

Result cuEventElapsedTime(float* milliseconds, Handle start, Handle end) {
  return call([&](Machine& m) {
    const auto time = [&](Handle handle) {
      const Event& event = *m.events.at(handle);
      require(event.stream && (event.flags & event_disable_timing) == 0, invalid_handle);
      require(event.stream->finished >= event.position, not_ready);
      return *event.milliseconds;
    };
    *milliseconds = static_cast<float>(time(end) - time(start));
  });
}

Result cuIpcGetEventHandle(IpcHandle* exported, Handle event) {
  return call([&](Machine& m) {
    require((m.events.at(event)->flags & event_interprocess) != 0, invalid_handle);
    *exported = {};
  });
}

Result cuIpcOpenEventHandle(Handle* event, IpcHandle /*exported*/) {
  return cuEventCreate(event, event_interprocess | event_disable_timing);
}

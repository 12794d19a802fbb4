#include <algorithm>
#include <atomic>
#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include "machine.hpp"

namespace host_driver {
namespace {

constexpr std::chrono::microseconds nap{100};
constexpr Result illegal_in_capture = 900;

/// Advances by one step, so that callers that poll see work in progress.
void poll(Stream& stream, std::uint64_t position) {
  require(!stream.capture, illegal_in_capture);
  stream.try_until(std::min(position, stream.finished + 1));
  require(stream.finished >= position, not_ready);
}

/// A copy, because other threads may change the table while a stream waits.
std::vector<std::shared_ptr<Stream>> all_streams(const Machine& m) {
  std::vector<std::shared_ptr<Stream>> streams;
  streams.reserve(m.streams.objects.size() + m.contexts.objects.size());
  for (const auto& [handle, stream] : m.streams.objects) streams.push_back(stream);
  for (const auto& [handle, context] : m.contexts.objects)
    streams.push_back(context->default_stream);
  return streams;
}

/// The thread for streams that run alone. It ends when they are empty.
void keep_running(Machine& m) {
  if (std::exchange(m.has_runner, true)) return;
  std::thread([&m] {
    for (bool busy = true; busy;) {
      std::this_thread::sleep_for(nap);
      const std::scoped_lock lock(m.mutex);
      busy = false;
      for (const auto& stream : all_streams(m))
        busy |= stream->runs_alone && !stream->try_until(stream->end());
      m.has_runner = busy;
    }
  }).detach();
}

Work work_for(const MemoryOperation& operation) {
  auto* halves = static_cast<std::uint32_t*>(operation.address);
  if (operation.kind == write_value32) {
    return {[=] {
              std::atomic_ref<std::uint32_t>{*halves}.store(
                  static_cast<std::uint32_t>(operation.value));
            },
            nullptr, true};
  }
  require(operation.kind == wait_value64, not_supported);
  const auto reached = [=] {
    const std::uint64_t word =
        std::atomic_ref(halves[0]) | std::uint64_t{std::atomic_ref(halves[1])} << 32;
    return operation.flags == wait_any_bit ? (word & operation.value) != 0
                                           : word >= operation.value;
  };
  return {[] {}, reached, true};
}

}  // namespace

void Stream::add(Work work) {
  if (capture) {
    capture->push_back(std::move(work));
    return;
  }
  runs_alone |= work.uses_flag;
  queue.push_back(std::move(work));
  if (runs_alone) keep_running(machine());
}

bool Stream::try_until(std::uint64_t position) {
  while (finished < position) {
    if (queue.front().ready && !queue.front().ready()) return false;
    const Work work = std::move(queue.front());
    queue.pop_front();
    ++finished;
    work.run();
  }
  return true;
}

void Stream::run_until(std::uint64_t position) {
  while (!try_until(position)) {
    machine().mutex.unlock();
    std::this_thread::sleep_for(nap);
    machine().mutex.lock();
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
  for (const auto& stream : all_streams(*this)) stream->drain();
}

}  // namespace host_driver

using namespace host_driver;

Result cuCtxSynchronize() {
  return call([&](Machine& m) {
    for (const auto& stream : all_streams(m)) {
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
  return call([&](Machine& m) { *stream = m.streams.add({&m.current()}); });
}

Result cuStreamDestroy_v2(Handle stream) {
  return call([&](Machine& m) {
    m.any_stream(stream)->drain();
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
    const auto waiter = m.own_stream(stream);
    if (event.capture) {
      waiter->capture = event.capture;
    } else if (event.stream) {
      require(!waiter->capture, illegal_in_capture);
      waiter->add({[] {}, [event] { return event.stream->try_until(event.position); }});
    }
  });
}

Result cuStreamBatchMemOp_v2(Handle stream, unsigned count, MemoryOperation* operations,
                             unsigned /*flags*/) {
  return call([&](Machine& m) {
    for (const MemoryOperation& operation : std::span(operations, count)) {
      require(m.find(operation.address) != nullptr, invalid_value);
      m.own_stream(stream)->add(work_for(operation));
    }
  });
}

Result cuLaunchHostFunc(Handle stream, HostFunction function, void* data) {
  return call([&](Machine& m) { m.own_stream(stream)->add({[=] { function(data); }}); });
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
    event.capture = event.stream->capture;
    if (event.capture) {
      require((event.flags & event_interprocess) == 0, illegal_in_capture);
      return;
    }
    event.milliseconds = std::make_shared<double>();
    event.stream->add({[time = event.milliseconds] {
      const auto now = std::chrono::steady_clock::now().time_since_epoch();
      *time = std::chrono::duration<double, std::milli>(now).count();
    }});
    event.position = event.stream->end();
    // Another process cannot run this one's queue, so a shared event completes at once.
    if ((event.flags & event_interprocess) != 0) event.stream->drain();
  });
}

Result cuEventQuery(Handle handle) {
  return call([&](Machine& m) {
    const Event& event = *m.events.at(handle);
    require(!event.capture, illegal_in_capture);
    if (event.stream) poll(*event.stream, event.position);
  });
}

Result cuEventSynchronize(Handle handle) {
  return call([&](Machine& m) {
    const Event event = *m.events.at(handle);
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

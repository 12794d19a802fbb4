// Stream capture. A graph runs its work in the order in which that was queued, on one stream.

#include "machine.hpp"

using namespace host_driver;

Result cuStreamIsCapturing(Handle stream, int* status) {
  return call([&](Machine& m) { *status = m.any_stream(stream)->capture ? 1 : 0; });
}

Result cuStreamBeginCapture_v2(Handle stream, int /*mode*/) {
  return call([&](Machine& m) { m.own_stream(stream)->capture = std::make_shared<Graph>(); });
}

Result cuStreamEndCapture(Handle stream, Handle* graph) {
  return call([&](Machine& m) {
    const std::shared_ptr<Graph> captured = m.own_stream(stream)->capture;
    require(captured != nullptr, invalid_value);
    for (const auto& [handle, joined] : m.streams.objects) {
      if (joined->capture == captured) joined->capture.reset();
    }
    *graph = m.graphs.add(*captured);
  });
}

Result cuGraphInstantiateWithFlags(Handle* instance, Handle graph, unsigned long long /*flags*/) {
  return call([&](Machine& m) { *instance = m.graphs.add(*m.graphs.at(graph)); });
}

Result cuGraphLaunch(Handle instance, Handle stream) {
  return call([&](Machine& m) {
    for (const Work& work : *m.graphs.at(instance)) m.own_stream(stream)->add(work);
  });
}

Result cuGraphDestroy(Handle graph) {
  return call([&](Machine& m) { require(m.graphs.objects.erase(graph) == 1, invalid_handle); });
}

Result cuGraphExecDestroy(Handle instance) { return cuGraphDestroy(instance); }

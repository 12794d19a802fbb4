#include "c/exchange_handles.hpp"
#include "ferry/window.hpp"

using namespace ferry;
using namespace ferry::c;

struct ferry_window {
  Window window;
};

struct ferry_signal {
  Signal signal;
};

namespace {

std::vector<Block> blocks_of(const ferry_block* first, int count) {
  std::vector<Block> blocks;
  for (const ferry_block& b : array(first, count, "an array of blocks")) {
    blocks.push_back({b.peer, b.data, b.bytes, b.count, b.pitch});
  }
  return blocks;
}

}  // namespace

ferry_status ferry_fabric_create(const ferry_comm* comm, ferry_context* const* endpoints, int count,
                                 const char* transport, ferry_fabric** fabric) {
  return create(fabric, [&] {
    const Communicator& ranks = need(comm, "the communicator").ranks;
    std::vector<std::optional<Context>> contexts;
    FabricOptions options;
    ranks.together([&] {
      constexpr std::string_view steered = "auto:";
      const std::string_view name = transport != nullptr ? transport : "auto";
      if (name.starts_with(steered)) {
        options.preference = name.substr(steered.size());
      } else {
        options.transport = parse_transport(name);
      }
      for (const ferry_context* context : array(endpoints, count, "the array of endpoints")) {
        contexts.push_back(need(context, "an endpoint's context").device);
      }
    });
    return new ferry_fabric{Fabric(ranks, contexts, options)};
  });
}

void ferry_fabric_destroy(ferry_fabric* fabric) { delete fabric; }

int ferry_fabric_size(const ferry_fabric* fabric) {
  return fabric != nullptr ? fabric->fabric.size() : -1;
}

int ferry_fabric_first_local(const ferry_fabric* fabric) {
  return fabric != nullptr ? fabric->fabric.first_local() : -1;
}

const char* ferry_fabric_transport(const ferry_fabric* fabric, int from, int to) {
  const char* name = nullptr;
  guarded([&] { name = to_string(need(fabric, "the fabric").fabric.transport(from, to)).data(); });
  return name;
}

ferry_status ferry_fabric_progress(const ferry_fabric* fabric) {
  return guarded([&] { need(fabric, "the fabric").fabric.progress(); });
}

ferry_status ferry_fabric_synchronize(const ferry_fabric* fabric, const ferry_stream* stream) {
  return guarded([&] {
    if (need(stream, "the stream").device)
      need(fabric, "the fabric").fabric.synchronize(*stream->device);
  });
}

ferry_status ferry_exchange_create(const ferry_fabric* fabric, const ferry_plan* plans,
                                   ferry_exchange** exchange) {
  return create(exchange, [&] {
    const auto converted = one_each(fabric, plans, [](const ferry_plan& plan) {
      return Plan{stream_of(plan.stream), blocks_of(plan.sends, plan.send_count),
                  blocks_of(plan.receives, plan.receive_count)};
    });
    return new ferry_exchange(fabric->fabric, converted);
  });
}

void ferry_exchange_destroy(ferry_exchange* exchange) { delete exchange; }

ferry_status ferry_exchange_start(ferry_exchange* exchange) {
  return guarded([&] { need(exchange, "the exchange").exchange.start(); });
}

ferry_status ferry_exchange_start_on(ferry_exchange* exchange, const void* buffer) {
  return guarded([&] { need(exchange, "the exchange").exchange.start(buffer); });
}

ferry_status ferry_exchange_finish(ferry_exchange* exchange) {
  return guarded([&] { need(exchange, "the exchange").exchange.finish(); });
}

ferry_status ferry_window_create(const ferry_fabric* fabric, void* const* buffers,
                                 ferry_window** window) {
  return create(window, [&] {
    const auto converted = one_each(fabric, buffers, [](void* buffer) { return buffer; });
    return new ferry_window{Window(fabric->fabric, converted)};
  });
}

void ferry_window_destroy(ferry_window* window) { delete window; }

ferry_status ferry_window_pointer(const ferry_window* window, int viewer, int owner,
                                  void** pointer) {
  return create(pointer, [&] { return need(window, "the window").window.pointer(viewer, owner); });
}

ferry_status ferry_signal_create(const ferry_fabric* fabric, const ferry_signal_plan* plans,
                                 ferry_signal** signal) {
  return create(signal, [&] {
    const auto converted = one_each(fabric, plans, [](const ferry_signal_plan& plan) {
      const auto peers = array(plan.peers, plan.peer_count, "an array of peers");
      return SignalPlan{stream_of(plan.stream), {peers.begin(), peers.end()}};
    });
    return new ferry_signal{Signal(fabric->fabric, converted)};
  });
}

void ferry_signal_destroy(ferry_signal* signal) { delete signal; }

ferry_status ferry_signal_post(ferry_signal* signal) {
  return guarded([&] { need(signal, "the signal").signal.post(); });
}

ferry_status ferry_signal_wait(ferry_signal* signal) {
  return guarded([&] { need(signal, "the signal").signal.wait(); });
}

#include <cstdio>
#include <cstdlib>

#include "c/handles.hpp"
#include "ferry/placement.hpp"

using namespace ferry;
using namespace ferry::c;

ferry_status ferry_comm_self(ferry_comm** comm) {
  return create(comm, [] { return new ferry_comm{Communicator::self()}; });
}

ferry_status ferry_comm_world(ferry_comm** comm) {
  return create(comm, [] { return new ferry_comm{Communicator::world()}; });
}

ferry_status ferry_comm_from_mpi(int handle, ferry_comm** comm) {
  return create(comm, [&] { return new ferry_comm{Communicator::from_mpi(handle)}; });
}

ferry_status ferry_comm_split_threads(const ferry_comm* comm, int count, ferry_comm** ranks) {
  return guarded([&] {
    ferry_comm** next = &need(ranks, "the array of ranks");
    for (const Communicator& rank : need(comm, "the communicator").ranks.split_threads(count)) {
      *next++ = new ferry_comm{rank};
    }
  });
}

void ferry_comm_destroy(ferry_comm* comm) { delete comm; }

int ferry_comm_rank(const ferry_comm* comm) { return comm != nullptr ? comm->ranks.rank() : -1; }
int ferry_comm_size(const ferry_comm* comm) { return comm != nullptr ? comm->ranks.size() : -1; }

int ferry_comm_local_rank(const ferry_comm* comm) {
  return comm != nullptr ? comm->ranks.local_rank() : -1;
}

int ferry_comm_local_size(const ferry_comm* comm) {
  return comm != nullptr ? comm->ranks.local_size() : -1;
}

int ferry_comm_node_count(const ferry_comm* comm) {
  return comm != nullptr ? comm->ranks.node_count() : -1;
}

ferry_status ferry_comm_barrier(const ferry_comm* comm) {
  return guarded([&] { need(comm, "the communicator").ranks.barrier(); });
}

ferry_status ferry_comm_all_gather(const ferry_comm* comm, const void* mine, size_t bytes,
                                   void* all) {
  return guarded([&] {
    const Communicator& ranks = need(comm, "the communicator").ranks;
    if (bytes > 0 && (mine == nullptr || all == nullptr))
      fail(Failure::invalid_argument, "the data is null");
    auto* next = static_cast<char*>(all);
    for (const std::string& part : ranks.all_gather({static_cast<const char*>(mine), bytes})) {
      if (part.size() != bytes) fail(Failure::invalid_argument, "the ranks gave different sizes");
      next += part.copy(next, bytes);
    }
  });
}

ferry_status ferry_comm_broadcast(const ferry_comm* comm, void* data, size_t bytes, int root) {
  return guarded([&] {
    auto* place = static_cast<char*>(data);
    if (bytes > 0) need(place, "the data");
    const std::string sent = need(comm, "the communicator").ranks.broadcast({place, bytes}, root);
    if (sent.size() != bytes) fail(Failure::invalid_argument, "the ranks gave different sizes");
    sent.copy(place, bytes);
  });
}

void ferry_comm_abort(const ferry_comm* comm, const char* message, int status) {
  const char* words = message != nullptr ? message : "";
  if (comm != nullptr) comm->ranks.abort(words, status);
  std::fprintf(stderr, "%s\n", words);
  std::exit(status);
}

ferry_status ferry_place(const ferry_comm* comm, int require_gpu, int* ordinal, int* sharers) {
  return guarded([&] {
    const Communicator& ranks = need(comm, "the communicator").ranks;
    need(ordinal, "the place for the ordinal");
    std::vector<DeviceInfo> visible;
    ranks.together([&] {
      if (ferry_device_count() > 0) visible = inventory(Driver::load());
    });
    const GpuNeed wanted = require_gpu != 0 ? GpuNeed::required : GpuNeed::optional;
    const RankPlace mine = place(ranks, visible, wanted).ranks[ranks.rank()];
    *ordinal = mine.gpu.value_or(FERRY_HOST);
    if (sharers != nullptr) *sharers = mine.sharers;
  });
}

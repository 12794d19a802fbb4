// The listings of ferry 0.1.0's manual, in a program that checks what they do. They never change.

#include <cassert>
#include <ferry/exchange.hpp>
#include <ferry/memory.hpp>
#include <ferry/pipeline.hpp>
#include <ferry/placement.hpp>
#include <ferry/storage.hpp>
#include <ferry/window.hpp>
#include <fstream>
#include <iostream>
#include <span>

int main() {
  const auto ranks = ferry::Communicator::world();  // one rank, and no MPI, without a launcher
  const auto driver = ferry::Driver::load();
  const auto devices = ferry::inventory(driver);
  const int gpu = *ferry::place(ranks, devices).ranks[ranks.rank()].gpu;
  ferry::bind_near(devices[gpu]);
  const ferry::Context context(driver, gpu);

  const int me = ranks.rank();
  const int above = (me + 1) % ranks.size();
  const int below = (me + ranks.size() - 1) % ranks.size();
  const ferry::Stream stream(context);
  const auto word_at = [&](const void* address) {
    int word = -1;
    stream.copy(&word, address, sizeof word);
    stream.synchronize();
    return word;
  };
  constexpr std::size_t bytes = 64;
  const ferry::DeviceBuffer rows(context, 4 * bytes);
  std::byte* lower_halo = rows.data();
  std::byte* first_row = lower_halo + bytes;
  std::byte* last_row = first_row + bytes;
  std::byte* upper_halo = last_row + bytes;
  stream.fill32(first_row, 10 + me, bytes / 4);
  stream.fill32(last_row, 20 + me, bytes / 4);
  const auto update_inside = [] {};
  const auto update_edges = [&] {
    assert(word_at(lower_halo) == 20 + below && word_at(upper_halo) == 10 + above);
  };

  const ferry::Fabric fabric(ranks, {context});
  ferry::Exchange halo(fabric,
                       {{.stream = &stream,
                         .sends = {{above, last_row, bytes}, {below, first_row, bytes}},
                         .receives = {{below, lower_halo, bytes}, {above, upper_halo, bytes}}}});
  halo.start();     // follows the work already in the stream
  update_inside();  // overlaps the transfers
  halo.finish();    // later work in the stream follows them
  update_edges();

  const int peer = me ^ 1;
  const ferry::DeviceBuffer inbox(context, bytes);
  const auto produce = [&](const ferry::Stream& queue, void* to) {
    queue.copy(to, last_row, bytes);
  };
  const auto consume = [&](const ferry::Stream&, void* from) {
    assert(word_at(from) == 20 + peer);
  };

  const ferry::Window window(fabric, {inbox.data()});
  ferry::Signal signal(fabric, {{&stream, {peer}}});
  produce(stream, window.pointer(me, peer));  // a kernel that stores into the peer's inbox
  signal.barrier();                           // the peers' kernels have finished
  consume(stream, inbox.data());
  signal.barrier();  // the inbox may be written again

  if (me == 0) std::ofstream("field.bin") << std::string(2048, '\0') << std::string(bytes, '\1');
  ranks.barrier();
  const ferry::DeviceBuffer buffer(context, bytes);

  const ferry::Storage storage(context);
  ferry::File file(storage, "field.bin", ferry::Access::read);
  file.read(stream, buffer.data(), {.offset = 2048, .bytes = buffer.size()});
  std::cout << to_string(file.path()) << ": " << file.reason() << '\n';
  assert(word_at(buffer.data()) == 0x01010101);

  // These took a std::span.
  const std::vector<ferry::FileRange> ranges{{0, 4}, {2048, 4}};
  file.read(stream, buffer.data(), std::span<const ferry::FileRange>(ranges));
  assert(word_at(buffer.data()) == 0 && word_at(buffer.data() + 4) == 0x01010101);
  ferry::Pipeline(context).produce(
      stream, buffer.data(), bytes,
      [](std::size_t, std::span<std::byte> chunk) { std::ranges::fill(chunk, std::byte{2}); });
  assert(word_at(buffer.data()) == 0x02020202);
  const std::vector<int> all = ranks.gather_values(std::span<const int>(&me, 1));
  assert(me > 0 || all.back() == ranks.size() - 1);
  std::cout << "passed\n";
}

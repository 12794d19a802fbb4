// Runs each thread of a block as a fiber. Warps, and the lanes of a warp, take their turns in a
// shuffled order and run as far as their barriers allow, so a missing barrier changes the result.

#include "emulator/runtime.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <span>
#include <string_view>
#include <vector>

namespace sonotile::core::emulator {

__thread ThreadView current __attribute__((tls_model("initial-exec")));

namespace {

using boost::context::fiber;

constexpr unsigned warp_size = 32;
constexpr std::size_t stack_bytes = std::size_t{512} << 10;
constexpr std::size_t max_shared_bytes = std::size_t{256} << 10;
constexpr std::size_t guard_bytes = std::size_t{1} << 20;
constexpr std::byte poison{0xff};  // Any float made of these is a NaN.

/// Pages that cost nothing until touched, between ranges whose use is a segmentation fault.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes)
      : bytes_(bytes),
        mapping_(static_cast<std::byte*>(mmap(nullptr, bytes + 2 * guard_bytes, PROT_NONE,
                                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    if (mapping_ == MAP_FAILED ||
        mprotect(mapping_ + guard_bytes, bytes, PROT_READ | PROT_WRITE) != 0)
      throw std::bad_alloc();
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(mapping_, bytes_ + 2 * guard_bytes); }

  std::span<std::byte> bytes() const { return {mapping_ + guard_bytes, bytes_}; }

 private:
  std::size_t bytes_;
  std::byte* mapping_;
};

/// Lends Boost.Context a stack that outlives the fiber.
struct BorrowedStack {
  std::span<std::byte> bytes;

  boost::context::stack_context allocate() const {
    boost::context::stack_context stack;
    stack.size = bytes.size();
    stack.sp = std::to_address(bytes.end());
    return stack;
  }
  static void deallocate(boost::context::stack_context&) {}
};

enum class State { ready, at_warp_barrier, at_block_barrier, finished };

struct Thread {
  Index index{};
  fiber context;
  State state = State::ready;
  unsigned mask = 0;  ///< Of the warp barrier that it waits at.
  const char* file = "";
  int line = 0;
};

class Scheduler {
 public:
  void launch(const char* name, unsigned shared_bytes, KernelBody body, void** parameters) {
    name_ = name;
    const Index block = current.block_size, grid = current.grid_size;
    const unsigned count = block.x * block.y * block.z;
    if (count == 0 || count > 1024 || shared_bytes > max_shared_bytes)
      fail(fmt::format("cannot launch {} threads with {} shared bytes", count, shared_bytes));
    threads_.resize(count);
    while (stacks_.size() < count) stacks_.emplace_back(stack_bytes);
    for (unsigned t = 0; t < count; ++t) threads_[t].index = unflatten(t, block);
    warp_order_.resize((count + warp_size - 1) / warp_size);
    std::iota(warp_order_.begin(), warp_order_.end(), 0U);

    // Shared memory ends at the guard, but for the padding that aligns its start.
    const auto shared = shared_.bytes().last((std::size_t{shared_bytes} + 15) / 16 * 16);
    current.shared = shared.data();
    std::vector<unsigned> blocks(std::size_t{grid.x} * grid.y * grid.z);
    std::iota(blocks.begin(), blocks.end(), 0U);
    std::ranges::shuffle(blocks, random_);
    for (const unsigned flat : blocks) {
      current.block = unflatten(flat, grid);
      std::ranges::fill(shared, poison);
      run_block(body, parameters);
      if (std::ranges::any_of(shared.subspan(shared_bytes), [](auto b) { return b != poison; }))
        fail("wrote past the end of shared memory");
    }
  }

  bool synchronize_block(bool predicate, const char* file, int line) {
    gathering_any_ |= predicate;
    wait(State::at_block_barrier, file, line);
    return released_any_;
  }

  void synchronize_warp(unsigned mask, const char* file, int line) {
    running_->mask = mask;
    wait(State::at_warp_barrier, file, line);
  }

 private:
  static Index unflatten(unsigned flat, Index size) {
    return {flat % size.x, flat / size.x % size.y, flat / size.x / size.y};
  }

  [[noreturn]] void fail(std::string_view fault) const {
    fmt::print(stderr, "emulator: kernel {}, block ({}, {}, {}): {}\n", name_, current.block.x,
               current.block.y, current.block.z, fault);
    std::abort();
  }

  void wait(State state, const char* file, int line) {
    running_->state = state;
    running_->file = file;
    running_->line = line;
    fiber resumed_by = std::move(home_).resume();
    home_ = std::move(resumed_by);
  }

  void run_block(KernelBody body, void** parameters) {
    for (std::size_t t = 0; t < threads_.size(); ++t) {
      // Stacks that all began at the same offset in a page would share a few cache sets.
      const BorrowedStack stack{stacks_[t].bytes().first(stack_bytes - t % 64 * 256)};
      threads_[t].state = State::ready;
      threads_[t].context = fiber(std::allocator_arg, stack, [=, this](fiber&& home) {
        home_ = std::move(home);
        body(parameters);
        running_->state = State::finished;
        return std::move(home_);
      });
    }
    do {
      std::ranges::shuffle(warp_order_, random_);
      for (const std::size_t warp : warp_order_) {
        const auto rest = std::span(threads_).subspan(warp * warp_size);
        run_warp(rest.first(std::min<std::size_t>(warp_size, rest.size())));
      }
    } while (release_block());
  }

  /// Runs until every lane has finished or waits for the block.
  void run_warp(std::span<Thread> lanes) {
    do {
      // Any odd stride visits each of the 32 lanes once.
      const auto first = random_() % warp_size, stride = random_() % warp_size | 1;
      for (unsigned turn = 0; turn < warp_size; ++turn) {
        const std::size_t lane = (first + turn * stride) % warp_size;
        if (lane >= lanes.size() || lanes[lane].state != State::ready) continue;
        running_ = &lanes[lane];
        current.thread = running_->index;
        running_->context = std::move(running_->context).resume();
      }
    } while (release_warp(lanes));
  }

  bool release_warp(std::span<Thread> lanes) const {
    bool released = false;
    const Thread* stuck = nullptr;
    for (const Thread& waiter : lanes) {
      if (waiter.state != State::at_warp_barrier) continue;
      unsigned live = 0, arrived = 0;
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        if (lanes[lane].state != State::finished) live |= 1U << lane;
        if (lanes[lane].state == State::at_warp_barrier && lanes[lane].mask == waiter.mask)
          arrived |= 1U << lane;
      }
      if (arrived != (live & waiter.mask)) {
        stuck = &waiter;
        continue;
      }
      for (std::size_t lane = 0; lane < lanes.size(); ++lane)
        if (arrived >> lane & 1) lanes[lane].state = State::ready;
      released = true;
    }
    if (stuck && !released)
      fail(fmt::format("not all lanes reach the __syncwarp at {}:{}", stuck->file, stuck->line));
    return released;
  }

  bool release_block() {
    const Thread* first = nullptr;
    for (Thread& thread : threads_) {
      if (thread.state == State::finished) continue;
      if (!first) first = &thread;
      if (thread.line != first->line ||
          (thread.file != first->file && std::strcmp(thread.file, first->file) != 0))
        fail(fmt::format("threads wait at different barriers, {}:{} and {}:{}", first->file,
                         first->line, thread.file, thread.line));
      thread.state = State::ready;
    }
    released_any_ = std::exchange(gathering_any_, false);
    return first != nullptr;
  }

  const char* name_ = "";
  GuardedMemory shared_{max_shared_bytes};
  std::deque<GuardedMemory> stacks_;
  std::vector<Thread> threads_;
  std::vector<unsigned> warp_order_;
  Thread* running_ = nullptr;
  fiber home_;  ///< While a thread runs: the way back to the scheduler.
  bool gathering_any_ = false;
  bool released_any_ = false;
  std::minstd_rand random_;  ///< Unseeded, so that a failure repeats.
};

Scheduler& scheduler() {
  thread_local Scheduler instance;
  return instance;
}

}  // namespace

void launch(const char* name, const unsigned grid[3], const unsigned block[3],
            unsigned shared_bytes, KernelBody body, void** parameters) {
  current.grid_size = {grid[0], grid[1], grid[2]};
  current.block_size = {block[0], block[1], block[2]};
  scheduler().launch(name, shared_bytes, body, parameters);
}

bool synchronize_block(bool predicate, const char* file, int line) {
  return scheduler().synchronize_block(predicate, file, line);
}

void synchronize_warp(unsigned mask, const char* file, int line) {
  scheduler().synchronize_warp(mask, file, line);
}

}  // namespace sonotile::core::emulator

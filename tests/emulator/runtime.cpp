// Runs each thread of a block as a fiber. Warps, and the lanes of a warp, take their turns in a
// shuffled order and run as far as their barriers allow, so a missing barrier changes the result.
// So do the blocks of a cluster.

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

enum class State {
  ready,
  at_warp_barrier,
  at_block_barrier,
  at_cluster_barrier,
  awaiting_change,
  finished
};

struct Thread {
  Index index{};
  fiber context;
  State state = State::ready;
  unsigned mask = 0;  ///< Of the warp barrier that it waits at.
  const unsigned char* watched = nullptr;
  unsigned char old = 0;
  const char* file = "";
  int line = 0;
};

struct Block {
  Index index{};
  GuardedMemory memory{max_shared_bytes};
  std::span<std::byte> shared;
  std::deque<GuardedMemory> stacks;
  std::vector<Thread> threads;
  bool gathering_any = false;
  bool released_any = false;

  bool has_ended() const {
    return std::ranges::all_of(threads, [](const Thread& t) { return t.state == State::finished; });
  }
};

class Scheduler {
 public:
  void launch(const char* name, unsigned shared_bytes, unsigned cluster_blocks, KernelBody body,
              void** parameters) {
    name_ = name;
    const Index block = current.block_size, grid = current.grid_size;
    const unsigned count = block.x * block.y * block.z;
    if (count == 0 || count > 1024 || shared_bytes > max_shared_bytes)
      fail(fmt::format("cannot launch {} threads with {} shared bytes", count, shared_bytes));
    warp_order_.resize((count + warp_size - 1) / warp_size);
    std::iota(warp_order_.begin(), warp_order_.end(), 0U);
    std::vector<unsigned> numbers(std::size_t{grid.x} * grid.y * grid.z);
    std::iota(numbers.begin(), numbers.end(), 0U);
    if (cluster_blocks == 0) std::ranges::shuffle(numbers, random_);

    const unsigned together = std::max(1U, cluster_blocks);
    if (numbers.size() % together != 0) fail("the grid is not made of whole clusters");
    while (blocks_.size() < together) blocks_.emplace_back();
    cluster_.clear();
    for (unsigned i = 0; i < together; ++i) cluster_.push_back(&blocks_[i]);
    current.kernels_shared = nullptr;
    for (auto number = numbers.begin(); number != numbers.end();) {
      for (unsigned i = 0; i < together; ++i)
        start(blocks_[i], unflatten(*number++, grid), count, shared_bytes, body, parameters);
      run_cluster(shared_bytes);
    }
  }

  bool synchronize_block(bool predicate, const char* file, int line) {
    block_->gathering_any |= predicate;
    wait(State::at_block_barrier, file, line);
    return block_->released_any;
  }

  void synchronize_cluster(const char* file, int line) {
    wait(State::at_cluster_barrier, file, line);
  }

  void await_change(const unsigned char* byte, unsigned char old, const char* file, int line) {
    if (*byte != old) return;
    running_->watched = byte;
    running_->old = old;
    wait(State::awaiting_change, file, line);
  }

  void* in_block(std::size_t block, void* own) const {
    if (block >= cluster_.size()) fail("addresses a block that its cluster does not have");
    return blocks_[block].shared.data() + (static_cast<std::byte*>(own) - block_->shared.data());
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

  void start(Block& block, Index index, unsigned count, unsigned shared_bytes, KernelBody body,
             void** parameters) {
    block.index = index;
    // Shared memory ends at the guard, but for the padding that aligns its start.
    block.shared = block.memory.bytes().last((std::size_t{shared_bytes} + 15) / 16 * 16);
    std::ranges::fill(block.shared, poison);
    block.threads.resize(count);
    while (block.stacks.size() < count) block.stacks.emplace_back(stack_bytes);
    for (unsigned t = 0; t < count; ++t) {
      // Stacks that all began at the same offset in a page would share a few cache sets.
      const BorrowedStack stack{
          block.stacks[t].bytes().first(stack_bytes - std::size_t{t} % 64 * 256)};
      Thread& thread = block.threads[t];
      thread.index = unflatten(t, current.block_size);
      thread.state = State::ready;
      thread.context = fiber(std::allocator_arg, stack, [=, this](fiber&& home) {
        home_ = std::move(home);
        body(parameters);
        running_->state = State::finished;
        return std::move(home_);
      });
    }
  }

  void run_cluster(unsigned shared_bytes) {
    do {
      std::ranges::shuffle(cluster_, random_);
      for (Block* block : cluster_) {
        if (block->has_ended()) continue;
        run_block(*block);
        if (!block->has_ended()) continue;
        if (std::ranges::any_of(block->shared.subspan(shared_bytes),
                                [](auto b) { return b != poison; }))
          fail("wrote past the end of shared memory");
        if (cluster_.size() > 1) std::ranges::fill(block->shared, poison);
      }
    } while (release_cluster());
  }

  /// Runs until every thread has finished or waits for another block.
  void run_block(Block& block) {
    block_ = &block;
    current.block = block.index;
    current.shared = block.shared.data();
    if (current.kernels_shared != nullptr) *current.kernels_shared = current.shared;
    do {
      std::ranges::shuffle(warp_order_, random_);
      for (const std::size_t warp : warp_order_) {
        const auto rest = std::span(block.threads).subspan(warp * warp_size);
        run_warp(rest.first(std::min<std::size_t>(warp_size, rest.size())));
      }
    } while (release_block(block));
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

  bool release_block(Block& block) const {
    const Thread* first = nullptr;
    for (const Thread& thread : block.threads) {
      if (thread.state == State::finished) continue;
      if (thread.state != State::at_block_barrier) return false;
      if (!first) first = &thread;
      if (thread.line != first->line ||
          (thread.file != first->file && std::strcmp(thread.file, first->file) != 0))
        fail(fmt::format("threads wait at different barriers, {}:{} and {}:{}", first->file,
                         first->line, thread.file, thread.line));
    }
    for (Thread& thread : block.threads) {
      if (thread.state != State::finished) thread.state = State::ready;
    }
    block.released_any = std::exchange(block.gathering_any, false);
    return first != nullptr;
  }

  /// False once all threads have finished.
  bool release_cluster() const {
    std::vector<Thread*> live;
    for (Block* block : cluster_) {
      for (Thread& thread : block->threads) {
        if (thread.state != State::finished) live.push_back(&thread);
      }
    }
    const bool met = std::ranges::all_of(
        live, [](const Thread* t) { return t->state == State::at_cluster_barrier; });
    bool released = false;
    for (Thread* thread : live) {
      if (!met && (thread->state != State::awaiting_change || *thread->watched == thread->old))
        continue;
      thread->state = State::ready;
      released = true;
    }
    if (!released && !live.empty())
      fail(fmt::format("waits for ever at {}:{}", live.front()->file, live.front()->line));
    return released;
  }

  const char* name_ = "";
  std::deque<Block> blocks_;
  /// Those of them that run together, in the order of their turns.
  std::vector<Block*> cluster_;
  Block* block_ = nullptr;
  std::vector<unsigned> warp_order_;
  Thread* running_ = nullptr;
  fiber home_;               ///< While a thread runs: the way back to the scheduler.
  std::minstd_rand random_;  ///< Unseeded, so that a failure repeats.
};

Scheduler& scheduler() {
  thread_local Scheduler instance;
  return instance;
}

}  // namespace

void launch(const char* name, const unsigned grid[3], const unsigned block[3],
            unsigned shared_bytes, unsigned cluster_blocks, KernelBody body, void** parameters) {
  current.grid_size = {grid[0], grid[1], grid[2]};
  current.block_size = {block[0], block[1], block[2]};
  scheduler().launch(name, shared_bytes, cluster_blocks, body, parameters);
}

bool synchronize_block(bool predicate, const char* file, int line) {
  return scheduler().synchronize_block(predicate, file, line);
}

void synchronize_warp(unsigned mask, const char* file, int line) {
  scheduler().synchronize_warp(mask, file, line);
}

void synchronize_cluster(const char* file, int line) {
  scheduler().synchronize_cluster(file, line);
}

void await_change(const unsigned char* byte, unsigned char old, const char* file, int line) {
  scheduler().await_change(byte, old, file, line);
}

void* in_block(int block, void* own) { return scheduler().in_block(block, own); }

}  // namespace sonotile::core::emulator

// A reduction over endpoints goes up a tree in groups of eight. Each group sends to its first
// member, which folds the values. The last group does so in all of its members at once, so up to
// eight endpoints need one exchange. The result then goes down the tree.

#include "ferry/reduction.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/text.hpp"
#include "exchange/network.hpp"
#include "exchange/packer.hpp"

namespace ferry {
namespace {

constexpr int group_size = 8;

static_assert(static_cast<int>(Operation::maximum) == kernels::maximum &&
              static_cast<int>(NumberType::int32) == kernels::int32);

/// What is reduced, which all ranks must agree on.
struct Task {
  [[nodiscard]] std::size_t bytes() const {
    return count * (type == NumberType::float32 || type == NumberType::int32 ? 4 : 8);
  }
  bool operator==(const Task&) const = default;

  void check() const {
    if (type < NumberType::float32 || type > NumberType::int64 || operation < Operation::sum ||
        operation > Operation::maximum) {
      fail(Failure::invalid_argument, "a reduction has an unknown type or operation");
    }
    if (count > INT32_MAX)
      fail(Failure::invalid_argument, "a reduction has at most ", INT32_MAX, " values, not ",
           count);
  }

  void fold_on_host(void* output, const void* input, int parts) const {
    for (std::size_t i = 0; i < count; ++i) {
      kernels::fold(static_cast<int>(type), static_cast<int>(operation), output, input, count,
                    parts, i);
    }
  }

  std::size_t count;
  NumberType type;
  Operation operation;
};

constexpr const char* disagreement =
    "the ranks gave a reduction different counts, types or operations";

/// A local endpoint, with room for the values of its group.
struct Participant {
  int endpoint;
  ReductionPlan plan;
  std::optional<Stream> stream;
  std::optional<Kernel> fold;
  Scratch inbox;
};

struct Stage {
  Exchange exchange;
  std::vector<int> parts;  ///< For each local endpoint, the arrays that it then folds.
};

}  // namespace

void all_reduce(const Communicator& ranks, void* values, std::size_t count, NumberType type,
                Operation operation) {
  const Task task{count, type, operation};
  task.check();
  if (count > 0 && values == nullptr)
    fail(Failure::invalid_argument, "the values to reduce are null");
  Member& member = ranks.member();
  const std::size_t bytes = task.bytes();
  std::vector<std::byte> pair(2 * bytes);
  std::vector<Request> requests;
  const auto send = [&](int to) {
    member.send(requests, to, &task, sizeof task);
    member.send(requests, to, values, bytes);
  };
  const auto receive = [&](int from, void* data) {
    Task theirs{};
    std::vector<Request> heading;
    member.receive(heading, from, &theirs, sizeof theirs);
    member.wait("a reduction", heading);
    if (theirs != task) {
      ranks.report_failure(disagreement);
      fail(Failure::invalid_argument, disagreement);
    }
    member.receive(requests, from, data, bytes);
    member.wait("a reduction", requests);
  };
  // The lower rank's values come first at both ends, so that they get the same bits.
  const auto fold_with = [&](int other) {
    const std::size_t mine = other < ranks.rank() ? bytes : 0;
    std::copy_n(static_cast<std::byte*>(values), bytes, pair.data() + mine);
    receive(other, pair.data() + bytes - mine);
    task.fold_on_host(values, pair.data(), 2);
  };

  // Recursive doubling among a power of two of the ranks, which stand in for the others too.
  const int core = static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks.size())));
  const int twin = ranks.rank() ^ core;
  if (ranks.rank() >= core) {
    send(twin);
    member.wait("a reduction", requests);
    receive(twin, values);
    return;
  }
  if (twin < ranks.size()) fold_with(twin);
  for (int distance = 1; distance < core; distance *= 2) {
    send(ranks.rank() ^ distance);
    fold_with(ranks.rank() ^ distance);
  }
  if (twin < ranks.size()) send(twin);
  member.wait("a reduction", requests);
}

struct Reduction::State {
  enum class Way { up, across, down };

  State(Fabric owner, const Task& wanted) : fabric(std::move(owner)), task(wanted) {}

  void add(int endpoint, const ReductionPlan& plan) {
    const Network& network = *fabric.network();
    const Engines* engines = network.engines(endpoint);
    if (task.count > 0 && (plan.input == nullptr || plan.output == nullptr)) {
      fail(Failure::invalid_argument, "a reduction's input or output is null");
    }
    if (task.count > 0 && engines != nullptr &&
        memory_kind(engines->context, plan.output) == MemoryKind::pageable) {
      fail(Failure::invalid_argument,
           "a reduction's output is in host memory, but the endpoint is a GPU");
    }
    participants.push_back(
        {endpoint, plan, network.borrow(endpoint, plan.stream),
         engines != nullptr ? std::optional(engines->kernel("ferry_fold")) : std::nullopt,
         Scratch(engines, task.bytes() * std::min(group_size, fabric.size()))});
  }

  /// The members of a group lie `spacing` endpoints apart.
  void add_stage(Way way, int spacing) {
    std::vector<Plan> plans;
    std::vector<int> parts;
    const std::size_t bytes = task.bytes();
    for (Participant& me : participants) {
      Plan& plan = plans.emplace_back(Plan{me.plan.stream, {}, {}});
      int& folded = parts.emplace_back();
      if (me.endpoint % spacing != 0) continue;
      const int leader = me.endpoint - me.endpoint % (spacing * group_size);
      const int end = std::min(fabric.size(), leader + spacing * group_size);
      void* source = spacing == 1 ? const_cast<void*>(me.plan.input) : me.plan.output;
      for (int other = leader; other < end; other += spacing) {
        if (way != Way::down) {
          if (way == Way::across || other == leader) plan.sends.push_back({other, source, bytes});
          if (way == Way::across || me.endpoint == leader) {
            plan.receives.push_back({other, me.inbox.data() + folded++ * bytes, bytes});
          }
        } else if (other != leader) {
          if (me.endpoint == leader) plan.sends.push_back({other, me.plan.output, bytes});
          if (me.endpoint == other) plan.receives.push_back({leader, me.plan.output, bytes});
        }
      }
    }
    stages.push_back({Exchange(fabric, plans), std::move(parts)});
  }

  void fold(Participant& me, int parts) const {
    if (parts == 0 || task.count == 0) return;
    if (!me.fold || !me.stream) {
      task.fold_on_host(me.plan.output, me.inbox.data(), parts);
      return;
    }
    const auto blocks = static_cast<unsigned>((task.count - 1) / kernels::block_threads + 1);
    (*me.fold)(*me.stream, {{blocks}, {kernels::block_threads}}, task.type, task.operation,
               me.plan.output, me.inbox.data(), task.count, parts);
  }

  Fabric fabric;
  Task task;
  std::vector<Participant> participants;
  std::vector<Stage> stages;
};

Reduction::Reduction(const Fabric& fabric, const std::vector<ReductionPlan>& plans,
                     std::size_t count, NumberType type, Operation operation)
    : state_(std::make_unique<State>(fabric, Task{count, type, operation})) {
  const Task first = fabric.communicator().broadcast_value(state_->task);
  fabric.communicator().together([&] {
    state_->task.check();
    if (state_->task != first) fail(Failure::invalid_argument, disagreement);
    fabric.network()->require_one_each(plans.size(), "plans");
    int endpoint = fabric.first_local();
    for (const ReductionPlan& plan : plans) state_->add(endpoint++, plan);
  });
  int spacing = 1;
  for (; spacing * group_size < fabric.size(); spacing *= group_size) {
    state_->add_stage(State::Way::up, spacing);
  }
  state_->add_stage(State::Way::across, spacing);
  while ((spacing /= group_size) > 0) state_->add_stage(State::Way::down, spacing);
}

Reduction::Reduction(Reduction&&) noexcept = default;
Reduction& Reduction::operator=(Reduction&&) noexcept = default;
Reduction::~Reduction() = default;

void Reduction::run() {
  for (Stage& stage : state_->stages) {
    stage.exchange.run();
    for (std::size_t i = 0; i < stage.parts.size(); ++i) {
      state_->fold(state_->participants[i], stage.parts[i]);
    }
  }
}

}  // namespace ferry

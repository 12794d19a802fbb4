#include "cpu/cpu_backend.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <cstring>
#include <deque>
#include <ferry/storage.hpp>
#include <list>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "cpu/host_memory.hpp"
#include "cpu/kernel_table.hpp"
#include "cpu/line_plan.hpp"

namespace sonotile::core::cpu {
namespace {

struct InstructionSet {
  std::string_view name;
  Kernels (*kernels)();
  /// In Kernel::cpu.
  int number;
};

/// Those that this processor has, best first.
std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f")) sets.push_back({"avx512", avx512::kernels, 2});
    sets.push_back({"avx2", avx2::kernels, 1});
  }
#endif
  sets.push_back({"generic", generic::kernels, 0});
  return sets;
}

InstructionSet find_instruction_set(std::string_view wanted) {
  for (const InstructionSet& set : instruction_sets()) {
    if (wanted == "auto" || wanted == set.name) return set;
  }
  throw Error("{}: this processor does not have {}", setting("cpu_isa"), wanted);
}

/// The fields ahead of a wave are full of subnormal numbers, which x86 handles very slowly.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | 0x8040U); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

Preferences preferences_for(const Kernels& kernels) {
  return {.bin_alignment = kernels.lanes,
          .bin_group = kernels.lanes,
          .staggers_planes = true,
          .row_end_alignment = kernels.lanes,
          .batch_work = Index{1} << 24};
}

class HostMirror final : public Mirror {
 public:
  explicit HostMirror(std::size_t bytes) : memory_(bytes) {}

  std::byte* on_host() override { return memory_.data(); }
  std::byte* on_device() override { return memory_.data(); }
  void send(std::size_t /*bytes*/) override {}
  void fetch(std::size_t /*bytes*/) override {}
  void wait() override {}

 private:
  HostMemory memory_;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(const InstructionSet& set, ThreadPool& pool)
      : kernels_(set.kernels()), set_(set.number), pool_(pool) {}

  [[nodiscard]] Preferences preferences() const override { return preferences_for(kernels_); }

  void* allocate_bytes(std::size_t bytes) override {
    // Fields that are walked together should not share their cache sets.
    const std::size_t offset = memory_.size() * 5 % 64 * 64;
    return memory_.emplace_back(bytes, offset).data();
  }

  void release(void* memory) noexcept override {
    memory_.remove_if([&](const HostMemory& held) { return held.data() == memory; });
  }

  void fill(float* values, Index count, float value) override {
    pool_.for_pieces(count,
                     [&](Range part) { std::fill_n(values + part.begin, part.size(), value); });
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    pool_.for_pieces(static_cast<Index>(bytes), [&](Range part) {
      std::memcpy(static_cast<std::byte*>(to) + part.begin,
                  static_cast<const std::byte*>(from) + part.begin, part.size());
    });
  }

  void download(void* to, const void* from, std::size_t bytes) override { upload(to, from, bytes); }

  void copy(void* to, const void* from, const ferry::Runs& runs) override {
    for (std::size_t run = 0; run < runs.count; ++run) {
      std::memcpy(static_cast<std::byte*>(to) + run * runs.destination_pitch,
                  static_cast<const std::byte*>(from) + run * runs.source_pitch, runs.bytes);
    }
  }

  void read(const FileRegion& region, void* to, std::size_t bytes) override {
    constexpr std::size_t piece = std::size_t{4} << 20U;
    const ferry::File file(region.path, ferry::Access::read);
    pool_.for_each(static_cast<Index>(ceil_div(bytes, piece)), [&](Index item, int /*thread*/) {
      const std::size_t begin = item * piece;
      file.read(static_cast<std::byte*>(to) + begin,
                {region.offset + begin, std::min(piece, bytes - begin)});
    });
    used_storage_ = true;
  }

  void write(const FileRegion& region, const void* from, std::size_t bytes) override {
    const ferry::File file(region.path, ferry::Access::update);
    file.write(from, {static_cast<std::uint64_t>(region.offset), bytes});
    file.flush();
    used_storage_ = true;
  }

  [[nodiscard]] std::string storage_path() const override { return used_storage_ ? "host" : ""; }

  void apply(const Call& items) override {
    pool_.for_each(items.kernel().count(nullptr, items.job()), [&](Index item, int /*thread*/) {
      function_of(items)(RangeCall{{.job = items.job()}, item, item + 1});
    });
  }

  void apply(const FieldJob& job) override {
    std::visit(
        [&](const auto& kind) {
          // A copy, which the compiler knows that no store of the job can change.
          pool_.for_each(kind.items(), [&](Index item, int) {
            std::remove_cvref_t<decltype(kind)>(kind).run(item, 0, 1);
          });
        },
        job);
  }

  std::unique_ptr<Mirror> mirror(std::size_t bytes) override {
    return std::make_unique<HostMirror>(bytes);
  }

  void bind(const SlabShape& traits, const SlabView& slab, std::span<const PencilView> parts,
            std::span<const Stage> /*examples*/) override {
    parts_.assign(parts.begin(), parts.end());
    const auto plan = [&](int length) { return plans_.emplace_back(choose_plan(length)).view(); };
    context_ = {&traits, &slab, plan(traits.points[0]),
                plan(traits.dimensions == 3 ? traits.column_length() : 1),
                plan(parts.front().length)};
    context_.row_slots = copy_of(mirrored_slots(context_.x, traits.pitch));
    for (int thread = 0; thread < pool_.threads(); ++thread) {
      workers_.push_back({.scratch = allocate<float>(kernels_.scratch_floats(context_))});
    }
  }

  void run(const Stage& stage, const Frame& frame) override {
    std::visit([&](const auto& kind) { run(kind, frame); }, stage);
  }

  void finish() override {}

  void begin_waiting(double /*weight*/) override { waiting_.lap(); }
  void end_waiting() override { seconds_waited_ += waiting_.lap(); }
  double seconds_waited() override { return seconds_waited_; }

 private:
  template <typename Task>
  void in_parallel(Index tasks, const Task& task) {
    pool_.for_each(tasks, [&](Index item, int thread) {
      [[maybe_unused]] const FlushSubnormals flush;
      workers_[thread].goes_on = pool_.goes_on(thread);
      task(item, workers_[thread]);
    });
  }

  [[nodiscard]] CpuFunction function_of(const Call& call) const {
    return call.kernel().cpu.at(set_);
  }

  [[nodiscard]] CpuCall arguments_of(const Call& call, const Frame& frame) const {
    return {context_.traits, context_.slab, call.job(), &frame};
  }

  void run(const PlaneStage& stage, const Frame& frame) {
    const Range rows = stage.rows.value_or(Range{0, context_.slab->rows});
    const SlabShape& traits = *context_.traits;
    const Index share = traits.dimensions == 3 ? traits.points[1] : 2 * kernels_.lanes;
    const ColumnJobs none;
    PlaneTask whole{stage.only_after ? &none : &stage.before, &stage.after,
                    stage.only_after ? nullptr : function_of(stage.call),
                    arguments_of(stage.call, frame)};
    if (const std::optional<PencilStage>& columns = stage.columns) {
      whole.columns = function_of(columns->call);
      whole.column_call = arguments_of(columns->call, frame);
      whole.column_jobs = columns->jobs;
      for (int job = 0; job < columns->jobs; ++job)
        whole.column_fields |= columns->reads.at(job) | columns->writes.at(job);
    }
    in_parallel(ceil_div(rows.size(), share), [&](Index item, Worker& worker) {
      PlaneTask task = whole;
      task.first_row = static_cast<int>(rows.begin + item * share);
      task.end_row = static_cast<int>(std::min(rows.end, task.first_row + share));
      kernels_.plane(context_, task, worker);
    });
  }

  void run(const PencilStage& stage, const Frame& frame) {
    const PencilView& view = parts_.at(stage.part);
    const auto tasks = ceil_div<Index>(2 * view.columns, pencil_task_floats);
    in_parallel(tasks * stage.jobs, [&](Index item, Worker& worker) {
      const auto job = static_cast<int>(item / tasks);
      kernels_.pencil(context_,
                      {&view, function_of(stage.call), arguments_of(stage.call, frame), job,
                       stage.reads.at(job), stage.writes.at(job), item % tasks},
                      worker);
    });
  }

  void run(const PointStage& stage, const Frame& frame) {
    const Kernel& kernel = stage.call.kernel();
    const Index count = kernel.count(context_.slab, stage.call.job());
    const auto work_on = [&](Range range) {
      [[maybe_unused]] const FlushSubnormals flush;
      function_of(stage.call)(RangeCall{arguments_of(stage.call, frame), range.begin, range.end});
    };
    if (kernel.kind == KernelKind::points) {
      pool_.for_pieces(count, work_on);
    } else {
      pool_.for_each(count,
                     [&](Index reading, int /*thread*/) { work_on({reading, reading + 1}); });
    }
  }

  Kernels kernels_;
  int set_;
  ThreadPool& pool_;
  std::list<HostMemory> memory_;
  std::deque<PlannedLine> plans_;
  std::vector<Worker> workers_;
  Context context_;
  std::vector<PencilView> parts_;
  bool used_storage_ = false;
  Stopwatch waiting_;
  double seconds_waited_ = 0;
};

}  // namespace

std::string choose_instruction_set(std::string_view wanted) {
  return std::string(find_instruction_set(wanted).name);
}

Preferences preferences(std::string_view instruction_set) {
  return preferences_for(find_instruction_set(instruction_set).kernels());
}

std::unique_ptr<Backend> make_backend(std::string_view instruction_set, ThreadPool& pool) {
  return std::make_unique<CpuBackend>(find_instruction_set(instruction_set), pool);
}

}  // namespace sonotile::core::cpu

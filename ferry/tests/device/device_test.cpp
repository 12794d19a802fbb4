#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "cuda/abi.hpp"
#include "ferry/memory.hpp"
#include "ferry/pipeline.hpp"
#include "support/support.hpp"

namespace ferry::test {
namespace {

using Device = DeviceTest;

Bytes read_back(const Stream& stream, const DeviceBuffer& buffer) {
  Bytes bytes(buffer.size());
  stream.copy(bytes.data(), buffer.data(), bytes.size());
  stream.synchronize();
  return bytes;
}

TEST_F(Device, InventoryDescribesEveryVisibleGpu) {
  const auto devices = inventory(context().driver());
  ASSERT_EQ(devices.size(), context().driver().device_count());
  for (const DeviceInfo& device : devices) {
    EXPECT_THAT(device.uuid,
                testing::MatchesRegex("GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
    EXPECT_THAT(device.pci_address, testing::MatchesRegex("[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f.]{4}"));
    EXPECT_EQ(device.warp_size, 32);
    EXPECT_GE(device.shared_bytes_per_block_opt_in, device.shared_bytes_per_block);
    EXPECT_GT(device.multiprocessors, 0);
  }
  EXPECT_LE(context().free_memory(), context().device().memory_bytes);
}

TEST_F(Device, AnAbsentOrdinalIsRefused) {
  EXPECT_TRUE(
      fails(Failure::invalid_argument, "no GPU 99", [&] { Context(context().driver(), 99); }));
}

TEST_F(Device, RunningOutOfMemorySaysHowMuchWasWanted) {
  EXPECT_TRUE(fails(Failure::out_of_memory, "16777216 MiB wanted",
                    [&] { DeviceBuffer(context(), std::size_t{1} << 44); }));
}

TEST_F(Device, AMovedBufferHasOneOwner) {
  DeviceBuffer first(context(), 100);
  const std::byte* data = first.data();
  DeviceBuffer second(context(), 7);
  second = std::move(first);
  EXPECT_EQ(second.data(), data);
  EXPECT_EQ(second.size(), 100);
  EXPECT_EQ(first.size(), 0);  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST_F(Device, KindsOfMemoryAreToldApart) {
  Bytes plain(1 << 20);
  EXPECT_EQ(memory_kind(context(), DeviceBuffer(context(), 8).data()), MemoryKind::device);
  EXPECT_EQ(memory_kind(context(), PinnedBuffer(context(), 8).data()), MemoryKind::pinned);
  {
    const PinnedRegistration pinned(context(), plain.data(), plain.size());
    EXPECT_EQ(memory_kind(context(), plain.data() + 5), MemoryKind::pinned);
  }
  EXPECT_EQ(memory_kind(context(), plain.data()), MemoryKind::pageable);
}

TEST_F(Device, ThePoolReusesBuffersThatFit) {
  const PinnedPool pool(context());
  const std::byte* first = pool.acquire(4096)->data();
  EXPECT_EQ(pool.idle_bytes(), 4096);
  const auto again = pool.acquire(3000);
  EXPECT_EQ(again->data(), first);
  EXPECT_NE(pool.acquire(3000)->data(), first);
  EXPECT_EQ(pool.acquire(10)->size(), 10);
  pool.trim();
  EXPECT_EQ(pool.idle_bytes(), 0);
}

TEST_F(Device, StridedCopiesLeaveTheGapsAlone) {
  const Stream stream(context());
  const Bytes source = pattern(70, 1);
  const DeviceBuffer from(context(), source.size());
  const DeviceBuffer to(context(), 132);
  stream.copy(from.data(), source.data(), source.size());
  stream.fill32(to.data(), 0x07070707, 33);
  stream.copy(to.data(), from.data(), Runs{5, 10, 13, 7});
  Bytes expected(132, 7);
  for (std::size_t run = 0; run < 10; ++run) std::copy_n(&source[run * 7], 5, &expected[run * 13]);
  EXPECT_EQ(read_back(stream, to), expected);
}

TEST_F(Device, AnEventOrdersStreamsOfTwoContexts) {
  const Context other(context().driver(), 0, ContextKind::isolated);
  ASSERT_FALSE(other == context());
  const Stream producer(context());
  const Stream consumer(other, Priority::high);
  const DeviceBuffer first(context(), 1 << 22);
  const DeviceBuffer second(other, first.size());
  const Event start(context(), Timing::on);
  const Event filled(context(), Timing::on);
  start.record(producer);
  producer.fill32(first.data(), 0x03030303, first.size() / 4);
  filled.record(producer);
  consumer.wait(filled);
  consumer.copy(second.data(), first.data(), first.size());
  EXPECT_TRUE(read_back(consumer, second) == Bytes(first.size(), 3));
  EXPECT_TRUE(filled.done());
  EXPECT_GT(filled.seconds_since(start), 0);
}

TEST_F(Device, PipelinedCopiesCarryAnySize) {
  const Stream stream(context());
  Pipeline pipeline(context(), {.threads = 3, .chunk_bytes = 8192});
  for (const std::size_t size : {0, 1, 8192, 8193, 1000003}) {
    const Bytes sent = pattern(size, size);
    const DeviceBuffer device(context(), size);
    pipeline.upload(stream, device.data(), sent.data(), size);
    EXPECT_TRUE(read_back(stream, device) == sent) << size;
    Bytes received(size);
    pipeline.download(stream, received.data(), device.data(), size);
    EXPECT_TRUE(received == sent) << size;
  }
}

TEST_F(Device, APipelinePassesOnItsProducersError) {
  const DeviceBuffer device(context(), 1 << 20);
  Pipeline pipeline(context(), {.threads = 3, .chunk_bytes = 4096});
  EXPECT_TRUE(fails(Failure::io, "torn", [&] {
    pipeline.produce(Stream(context()), device.data(), device.size(), [](std::size_t offset, auto) {
      if (offset == 40960) throw Error(Failure::io, "torn");
    });
  }));
}

TEST_F(Device, AKernelGetsItsArgumentsAndItsSharedMemory) {
  const Kernel ramp = load_ramp(context());
  const Stream stream(context());
  const PinnedBuffer values(context(), 1000 * sizeof(unsigned));
  const Launch shape{{8}, {128}, context().device().shared_bytes_per_block_opt_in, true};
  const auto launch = [&] { ramp(stream, shape, values.as<unsigned>(), 5U, 1000U); };
  EXPECT_TRUE(fails(Failure::device, "launching ramp", launch));
  ramp.allow_shared_bytes(shape.shared_bytes);
  EXPECT_EQ(ramp.blocks_per_multiprocessor(128, shape.shared_bytes), 1);
  EXPECT_GT(ramp.registers(), 0);
  launch();
  stream.synchronize();
  std::vector<unsigned> expected(1000);
  std::iota(expected.begin(), expected.end(), 5U);
  EXPECT_TRUE(std::equal(expected.begin(), expected.end(), values.as<unsigned>()));
}

TEST_F(Device, ReleasingStacksFreesMemoryAndKernelsStillRun) {
  const Context own(context().driver(), 0, ContextKind::isolated);
  const std::size_t before = own.free_memory();
  own.release_stacks();
  // The host's stand-in has no stacks.
  if (own.device().name != "Emulated GPU") {
    EXPECT_GT(own.free_memory(), before);
  }
  const Kernel ramp = load_ramp(own);
  const Stream stream(own);
  const PinnedBuffer values(own, 2 * sizeof(unsigned));
  ramp(stream, {{1}, {32}}, values.as<unsigned>(), 5U, 2U);
  stream.synchronize();
  EXPECT_EQ(values.as<unsigned>()[1], 6);
}

TEST_F(Device, AKernelRefusesAnotherContextsStream) {
  const Stream foreign(Context(context().driver(), 0, ContextKind::isolated));
  EXPECT_TRUE(fails(Failure::device, "launching ramp",
                    [&] { load_ramp(context())(foreign, Launch{}, nullptr, 0U, 0U); }));
}

TEST_F(Device, AnImageThatIsNoCodeIsRefused) {
  EXPECT_TRUE(fails(Failure::device, "cuModuleLoadData", [&] { Module(context(), "no code"); }));
}

/// The system's driver with some of its entry points replaced.
Driver altered_driver(const std::map<std::string, void*>& replacements) {
  return Driver([replacements, system = Driver::system_resolver()](const char* symbol) {
    return replacements.contains(symbol) ? replacements.at(symbol) : system(symbol);
  });
}

template <int Version>
cuda::Result report_ptx_version(int* value, int /*which*/, cuda::Handle /*function*/) {
  *value = Version;
  return cuda::success;
}

cuda::Result refuse_overlap(const cuda::LaunchConfig* config) {
  return config->attribute_count == 0 ? cuda::success : cuda::not_supported;
}

cuda::Result refuse_memory() { return cuda::out_of_memory; }

TEST_F(Device, OnlyAKernelBuiltForHopperOverlapsThePreviousOne) {
  if (context().device().capability_major < 9) GTEST_SKIP() << "this GPU overlaps no launches";
  const auto launch = [](auto* version) {
    const Context altered(
        altered_driver({{"cuFuncGetAttribute", reinterpret_cast<void*>(version)},
                        {"cuLaunchKernelEx", reinterpret_cast<void*>(refuse_overlap)}}),
        0);
    load_ramp(altered)(Stream(altered), {{}, {}, 0, true}, nullptr, 0U, 0U);
  };
  EXPECT_NO_THROW(launch(report_ptx_version<80>));
  EXPECT_TRUE(fails(Failure::device, "NOT_SUPPORTED", [&] { launch(report_ptx_version<90>); }));
}

TEST_F(Device, RefusedPinnedMemoryIsNamedWithItsSize) {
  void* refusal = reinterpret_cast<void*>(refuse_memory);
  const Context full(
      altered_driver({{"cuMemHostAlloc", refusal}, {"cuMemHostRegister_v2", refusal}}), 0);
  Bytes plain(1 << 20);
  EXPECT_TRUE(fails(Failure::out_of_memory, "3 MiB of pinned host memory",
                    [&] { PinnedBuffer(full, 3 << 20); }));
  EXPECT_TRUE(fails(Failure::out_of_memory, "1 MiB of pinned host memory",
                    [&] { PinnedRegistration(full, plain.data(), plain.size()); }));
}

TEST_F(Device, AForkedChildIsToldWhyItHasNoGpu) {
  const pid_t child = fork();
  if (child == 0) _exit(fails(Failure::unavailable, "fork", [] { Driver::load(); }) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(Device, AMissingEntryPointFailsOnlyWhenCalled) {
  const Context limited(altered_driver({{"cuMemsetD32Async", nullptr}}), 0);
  const DeviceBuffer buffer(limited, 4);
  EXPECT_TRUE(fails(Failure::unavailable, "has no cuMemsetD32Async",
                    [&] { Stream(limited).fill32(buffer.data(), 0, 1); }));
}

}  // namespace
}  // namespace ferry::test

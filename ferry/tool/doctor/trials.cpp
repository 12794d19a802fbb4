#include "doctor/trials.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "core/archive.hpp"
#include "doctor/child.hpp"
#include "exchange/nccl.hpp"
#include "exchange/sharing.hpp"
#include "ferry/exchange.hpp"
#include "ferry/placement.hpp"
#include "ferry/storage.hpp"
#include "ranks/member.hpp"
#include "specimen.hpp"

namespace ferry::tool {
namespace {

constexpr std::size_t bytes = std::size_t{4} << 20;
constexpr std::string_view verdict_mark = "ferry-verdict: ";

/// A pattern on a device, and a place on it for the pattern to arrive.
struct Course {
  explicit Course(int ordinal = 0) : context(Driver::load(), ordinal) {
    source.fill(bytes, 1);
    target.fill(bytes, 2);
  }

  void verify(const char* path) {
    stream.synchronize();
    target.verify(bytes, 1, path);
  }

  Context context;
  Stream stream{context};
  Specimen source{context, MemoryKind::device, bytes};
  Specimen target{context, MemoryKind::device, bytes};
};

/// The fabric sends a pattern between its endpoints as it starts.
void connect_all_gpus(Transport transport) {
  const Driver driver = Driver::load();
  std::vector<std::optional<Context>> endpoints;
  for (int i = 0; i < std::max(2, driver.device_count()); ++i) {
    endpoints.emplace_back(Context(driver, i % driver.device_count()));
  }
  const Fabric fabric(Communicator::self(), endpoints, {transport});
}

/// Returns the path and the reason for it.
std::string round_trip(const std::string& name, StorageMode mode) {
  Course course;
  File file(Storage(course.context, {mode}), name, Access::create);
  file.write(course.stream, course.source.data(), {0, bytes});
  file.read(course.stream, course.target.data(), {0, bytes});
  course.verify("storage");
  return text("verified, path ", to_string(file.path()), file.reason().empty() ? "" : ": ",
              file.reason());
}

}  // namespace

std::string try_driver() {
  const Context context(Driver::load(), 0);
  const int version = context.driver().version();
  return text("CUDA ", version / 1000, '.', version % 1000 / 10, ", ",
              context.driver().device_count(), " visible, the first is ", context.device().name);
}

std::string try_pinned() {
  Course course;
  const PinnedBuffer host(course.context, bytes);
  course.stream.copy(host.data(), course.source.data(), bytes);
  course.stream.copy(course.target.data(), host.data(), bytes);
  course.verify("pinned memory");
  return text(bytes >> 20, " MiB verified in both directions");
}

std::string try_staged() {
  connect_all_gpus(Transport::staged);
  return text("verified through pinned chunks of ", FabricOptions{}.chunk_bytes >> 20, " MiB");
}

std::string try_p2p() {
  connect_all_gpus(Transport::p2p);
  const int count = Driver::load().device_count();
  if (count == 1)
    fail(Failure::unavailable, "only one GPU is visible; copies inside it were verified");
  return text("verified between all pairs of ", count, " GPUs");
}

std::string try_ipc() {
  Child writer(
      [](const Child::Line& line) {
        const auto ticket = Reader(line.receive()).next<MemoryTicket>();
        Course course(Driver::load().device_count() - 1);
        {
          const auto target = import_memory(&course.context, ticket);
          course.stream.copy(target.get(), course.source.data(), bytes);
          course.stream.synchronize();
        }
        line.send("");
      },
      trial_limit / 2);
  Course course;
  writer.send(packed(export_memory(course.context, course.target.data())));
  std::ignore = writer.receive();
  course.verify("CUDA IPC");
  return text("verified between two processes on ",
              course.context.driver().device_count() > 1 ? "two GPUs" : "one GPU");
}

std::string try_nccl() {
  const std::string library = load_nccl().name();
  if (Driver::load().device_count() > 1) {
    connect_all_gpus(Transport::nccl);
    return library + ", verified between the GPUs";
  }
  Course course;
  Routing routing;
  routing.sites.push_back({.gpu = 0});
  Nccl nccl(routing, {{0, course.context}});
  const Communicator self = Communicator::self();
  nccl.connect(self, 0);
  nccl.submit({{0, 0, true, course.source.data(), bytes, &course.stream},
               {0, 0, false, course.target.data(), bytes, &course.stream}});
  self.member().wait("NCCL", [&] { return nccl.idle(); });
  course.verify("NCCL");
  return library + ", verified from the only GPU to itself";
}

std::string try_mpi() { return Communicator::world(MpiUse::always).mpi().version + " starts"; }

std::string ask_mpi_about_cuda() {
  const MpiInfo info = Communicator::world(MpiUse::always).mpi();
  if (info.cuda == Support::no) fail(Failure::unavailable, info.cuda_reason);
  return info.cuda_reason;
}

std::string try_direct_storage(const std::string& directory) {
  return round_trip(ScratchFile(directory).name(), StorageMode::gds);
}

std::string try_fallback_storage(const std::string& directory) {
  return round_trip(ScratchFile(directory).name(), StorageMode::cufile);
}

std::string try_cuda_aware_mpi(const std::string& launcher) {
  const std::string output = Child::output_of(
      {launcher, "-n", "2", std::filesystem::read_symlink("/proc/self/exe"), "doctor", "--send"},
      trial_limit);
  const std::size_t mark = output.find(verdict_mark);
  if (mark == std::string::npos) {
    std::vector<std::string> lines = split(output, '\n');
    std::erase_if(lines, [](const std::string& line) {
      return line.starts_with("--") || line.starts_with("==");
    });
    fail(Failure::unavailable, "a trial launch failed: ", lines.empty() ? "no output" : lines[0]);
  }
  const std::string verdict = output.substr(mark + verdict_mark.size(),
                                            output.find('\n', mark) - mark - verdict_mark.size());
  if (verdict != "verified") fail(Failure::unavailable, verdict);
  return "device memory verified between two ranks";
}

void send_device_memory() {
  const Communicator ranks = Communicator::world(MpiUse::always);
  std::string verdict = "verified";
  try {
    const Driver driver = Driver::load();
    const int gpu = place(ranks, inventory(driver)).ranks[ranks.rank()].gpu.value();
    if (ranks.size() == 1) fail(Failure::unavailable, "a send needs two ranks");
    const Fabric fabric(ranks, {Context(driver, gpu)}, {Transport::mpi});
  } catch (const Error& error) {
    verdict = error.what();
  }
  if (ranks.rank() == 0) std::puts(text(verdict_mark, verdict).c_str());
  std::fflush(stdout);
}

}  // namespace ferry::tool

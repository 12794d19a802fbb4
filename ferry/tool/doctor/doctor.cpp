#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "core/topology.hpp"
#include "doctor/child.hpp"
#include "doctor/trials.hpp"
#include "ferry/launcher.hpp"
#include "output.hpp"
#include "subcommands.hpp"

namespace ferry::tool {
namespace {

enum class Status { works, slow_path, missing, untested };

const char* spell(Status status) {
  constexpr std::array names{"works", "slow path", "missing", "untested"};
  return names.at(static_cast<int>(status));
}

struct Finding {
  [[nodiscard]] bool works() const { return status == Status::works; }

  std::string path;
  Status status;
  std::string reason;
  std::string remedy;
};

using Trial = std::function<std::string()>;

/// A process of its own, so that a crash or a hang is a finding and not the end of the report.
Trial isolated(const Trial& trial) {
  return [trial] {
    return Child([&](const Child::Line& line) { line.send(trial()); }, trial_limit).receive();
  };
}

class Examination {
 public:
  explicit Examination(const DoctorOptions& options)
      : directory_(options.directory), launcher_(options.mpirun) {
    examine_driver();
    on_gpu("pinned", isolated(try_pinned), Status::missing,
           "raise the limit on locked memory (ulimit -l)");
    on_gpu("staged", isolated(try_staged), Status::missing,
           "raise the limit on locked memory (ulimit -l)");
    on_gpu("p2p", isolated(try_p2p), Status::missing,
           "use GPUs joined by NVLink or one PCIe root (nvidia-smi topo -m), with ACS off");
    on_gpu("ipc", isolated(try_ipc), Status::slow_path,
           "let ranks see each other's GPUs (Slurm: --gpus-per-node); containers must share their "
           "PIDs");
    const Finding nccl = on_gpu("nccl", isolated(try_nccl), Status::missing,
                                "install NCCL 2.14 or later, or set FERRY_NCCL_LIBRARY");
    const Finding mpi = examine_mpi();
    examine_storage();
    const Finding rdma = on_gpu(
        "rdma", isolated(try_rdma), Status::missing,
        "it takes an InfiniBand or RoCE adapter, and nvidia_peermem or a driver with dma-buf");
    conclude("rdma-mpi", rdma, mpi, "keep cuda_copy in UCX_TLS");
    conclude("rdma-nccl", rdma, nccl, "NCCL_DEBUG=INFO shows GDRDMA on the links that use it");
  }

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

 private:
  static Finding attempt(const char* path, const Trial& trial, Status otherwise,
                         const char* remedy) {
    try {
      return {path, Status::works, trial(), ""};
    } catch (const Error& error) {
      return {path, otherwise, error.what(), remedy};
    }
  }

  Finding examine(const char* path, const Trial& trial, Status otherwise, const char* remedy) {
    return findings_.emplace_back(attempt(path, trial, otherwise, remedy));
  }

  Finding on_gpu(const char* path, const Trial& trial, Status otherwise, const char* remedy) {
    if (has_gpu_) return examine(path, trial, otherwise, remedy);
    return findings_.emplace_back(Finding{path, Status::missing, "there is no GPU", "see driver"});
  }

  void examine_driver() {
    has_gpu_ = examine("driver", isolated(try_driver), Status::missing,
                       "install an NVIDIA driver for CUDA 12 or later; in a job, ask for a GPU")
                   .works();
    // Where the library knows a remedy, it follows the cause and a semicolon.
    Finding& finding = findings_.back();
    if (const std::size_t end = finding.reason.find("; "); !has_gpu_ && end != std::string::npos) {
      finding.remedy = finding.reason.substr(end + 2);
      finding.reason.resize(end);
    }
  }

  Finding examine_mpi() {
    if (!detect_launcher().name.empty()) {
      for (const char* path : {"mpi", "mpi-cuda"}) {
        findings_.push_back({path, Status::untested, "the trial needs a launch of its own",
                             "run ferry doctor without a launcher, or ferry bench with one"});
      }
      return findings_.back();
    }
    const bool has_mpi = examine("mpi", isolated(try_mpi), Status::missing,
                                 "load an MPI module, or set FERRY_MPI_LIBRARY")
                             .works();
    const auto send = [&] {
      isolated(ask_mpi_about_cuda)();
      return try_cuda_aware_mpi(launcher_);
    };
    return on_gpu(
        "mpi-cuda", send, has_mpi ? Status::slow_path : Status::missing,
        "use an MPI built with CUDA and turn it on; until then data is staged through the host");
  }

  void examine_storage() {
    on_gpu("storage", isolated([&] { return try_direct_storage(directory_); }), Status::slow_path,
           "install nvidia-fs and libcufile, and use a file system that gdscheck -p lists");
    if (!has_gpu_) return;
    const char* log =
        "for cuFile's own account, which ferry turns off, set CUFILE_LOGFILE_PATH=cufile.log and "
        "CUFILE_LOGGING_LEVEL=TRACE";
    if (findings_.back().works()) {
      findings_.back().reason += text("; ", log);
      return;
    }
    findings_.back().remedy += text("; ", log);
    const Finding fallback =
        attempt("storage", isolated([&] { return try_fallback_storage(directory_); }),
                Status::missing, "name a writable folder with --directory");
    if (fallback.works()) {
      findings_.back().reason += "; without it: " + fallback.reason;
    } else {
      findings_.back() = fallback;
    }
  }

  /// Whether a library can use RDMA follows from two trials; no data has crossed the network.
  void conclude(const char* path, const Finding& rdma, const Finding& library, const char* hint) {
    if (rdma.works() && library.works()) {
      findings_.push_back({path, Status::untested,
                           text("possible, as rdma and ", library.path, " work"),
                           text("measure it with ferry bench on two nodes; ", hint)});
      return;
    }
    const Finding& cause = rdma.works() ? library : rdma;
    findings_.push_back(
        {path, cause.status, text("it needs ", cause.path), text("see ", cause.path)});
  }

  std::string directory_;
  std::string launcher_;
  bool has_gpu_ = false;
  std::vector<Finding> findings_;
};

}  // namespace

void run_doctor(const DoctorOptions& options) {
  if (options.send) {
    send_device_memory();
    return;
  }
  if (detect_launcher().local_rank > 0) return;
  const Examination examination(options);
  Json document = Json::array();
  std::vector<Row> table{{"path", "status", "reason"}};
  for (const auto& [path, status, reason, remedy] : examination.findings()) {
    document.push_back(
        {{"path", path}, {"status", spell(status)}, {"reason", reason}, {"remedy", remedy}});
    table.push_back({path, spell(status), reason});
    if (!remedy.empty() && !remedy.starts_with("see "))
      table.push_back({"", "", "remedy: " + remedy});
  }
  if (options.json) {
    print_json({{"host", host_name()}, {"findings", document}});
  } else {
    fmt::print("On {}:\n\n", host_name());
    print_table(table);
  }
}

}  // namespace ferry::tool

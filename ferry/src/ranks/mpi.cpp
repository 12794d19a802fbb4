#include "ranks/mpi.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <thread>
#include <type_traits>

#include "core/text.hpp"
#include "cuda/api.hpp"
#include "ferry/shared_library.hpp"
#include "ranks/mpi_abi.hpp"

namespace ferry::mpi {
namespace {

// The global scope, so that a profiler's wrappers and the program's own copies of Open MPI's
// objects are the ones found.
void* find(const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); }

void* require(const char* symbol) {
  void* address = find(symbol);
  if (address == nullptr) fail(Failure::unavailable, "the MPI library has no ", symbol);
  return address;
}

template <typename... Arguments>
int invoke(void* function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

bool flag(const char* query) {
  int value = 0;
  invoke(require(query), &value);
  return value != 0;
}

std::string version_text() {
  std::array<char, longest_text> version{};
  int length = 0;
  invoke(require("MPI_Get_library_version"), version.data(), &length);
  return version.data();
}

bool is_loaded(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

/// What was done for MPI before it started.
struct Preparation {
  std::optional<int> gpu;
  /// Empty unless its GPU support had to be turned off.
  std::string why_no_cuda;
};

template <typename Abi>
class LibraryOf final : public Library {
  using Native = Abi::Handle;
  static constexpr bool open_mpi = std::is_same_v<Abi, OpenMpiAbi>;

 public:
  explicit LibraryOf(const Preparation& preparation) {
    if (flag("MPI_Finalized")) fail(Failure::unavailable, "MPI has ended and cannot start again");
    if (!flag("MPI_Initialized")) {
      call("MPI_Init_thread", nullptr, nullptr, thread_serialized, &thread_level_);
      finalize_ = true;
    }
    call("MPI_Query_thread", &thread_level_);
    if constexpr (open_mpi) {
      world_ = require("ompi_mpi_comm_world");
      comm_null_ = require("ompi_mpi_comm_null");
      byte_ = require("ompi_mpi_byte");
      info_null_ = require("ompi_mpi_info_null");
      errors_return_ = require("ompi_mpi_errors_return");
    } else {
      world_ = Abi::comm_world;
      comm_null_ = Abi::comm_null;
      byte_ = Abi::byte;
      info_null_ = Abi::info_null;
      errors_return_ = Abi::errors_return;
    }
    std::optional<bool> cuda;
    if (void* query = find("MPIX_Query_cuda_support")) cuda = invoke(query) == 1;
    info_ = describe(version_text(), cuda, process_environment(),
                     is_loaded("libucp.so.0") && !is_loaded("libuct_cuda.so.0"));
    if (!preparation.why_no_cuda.empty())
      info_ = {info_.version, Support::no, preparation.why_no_cuda};
    info_.gpu = preparation.gpu;
  }

  ~LibraryOf() override {
    if (!finalize_) return;
    if (!open_mpi && several_nodes_) {
      // MPICH 4.0 over UCX's TCP hangs in MPI_Finalize if one rank gets there while another is
      // still making progress, so all of them fall silent first.
      attempt("MPI_Barrier", world_);
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    attempt("MPI_Finalize");
  }

  [[nodiscard]] const MpiInfo& info() const override { return info_; }
  [[nodiscard]] bool allows_threads() const override { return thread_level_ >= thread_serialized; }
  [[nodiscard]] Handle world() const override { return wrap(world_); }

  int largest_tag() override {
    constexpr int guaranteed = 32767;
    int* value = nullptr;
    int found = 0;
    call("MPI_Comm_get_attr", world_, Abi::tag_ub, &value, &found);
    return found != 0 ? *value : guaranteed;
  }

  Handle from_fortran(int handle) override {
    Native comm{};
    if constexpr (open_mpi) {
      comm = reinterpret_cast<Native (*)(int)>(require("MPI_Comm_f2c"))(handle);
    } else {
      comm = handle;
    }
    // MPI would end the job at the first call on it.
    if (comm == comm_null_) {
      fail(Failure::invalid_argument,
           "the communicator is MPI_COMM_NULL; a rank that is outside a group must not hand it in");
    }
    return wrap(comm);
  }

  Handle duplicate(Handle comm) override {
    Native copy{};
    call("MPI_Comm_dup", native(comm), &copy);
    call("MPI_Comm_set_errhandler", copy, errors_return_);
    return wrap(copy);
  }

  void release(Handle comm) noexcept override {
    Native handle = native(comm);
    attempt("MPI_Comm_free", &handle);
  }

  int rank(Handle comm) override { return number("MPI_Comm_rank", comm); }
  int size(Handle comm) override { return number("MPI_Comm_size", comm); }

  std::vector<int> node_leaders(Handle comm) override {
    constexpr int bytes = sizeof(int);
    int leader = rank(comm);
    Native node{};
    call("MPI_Comm_split_type", native(comm), Abi::type_shared, leader, info_null_, &node);
    call("MPI_Bcast", &leader, bytes, byte_, 0, node);
    release(wrap(node));
    std::vector<int> leaders(size(comm));
    call("MPI_Allgather", &leader, bytes, byte_, leaders.data(), bytes, byte_, native(comm));
    several_nodes_ |= std::ranges::count(leaders, 0) < std::ssize(leaders);
    return leaders;
  }

  Handle send(Handle comm, int to, int tag, const void* data, int bytes) override {
    Native request{};
    call(send_, "MPI_Isend", data, bytes, byte_, to, tag, native(comm), &request);
    return wrap(request);
  }

  Handle receive(Handle comm, int from, int tag, void* data, int bytes) override {
    Native request{};
    const int source = from == any_process ? Abi::any_source : from;
    call(receive_, "MPI_Irecv", data, bytes, byte_, source, tag, native(comm), &request);
    return wrap(request);
  }

  bool test(Handle request) override {
    Native handle = native(request);
    int complete = 0;
    call(test_, "MPI_Test", &handle, &complete, Abi::status_ignore);
    return complete != 0;
  }

  void forget(Handle request, bool is_receive) noexcept override {
    Native handle = native(request);
    if (is_receive) attempt("MPI_Cancel", &handle);
    attempt("MPI_Request_free", &handle);
  }

  void skip_finalize() noexcept override {
    const std::scoped_lock lock(mutex_);
    finalize_ = false;
  }

  void abort(int status) noexcept override { attempt("MPI_Abort", world_, status); }

 private:
  static Handle wrap(Native handle) {
    if constexpr (open_mpi) {
      return reinterpret_cast<Handle>(handle);
    } else {
      return handle;
    }
  }

  static Native native(Handle handle) {
    if constexpr (open_mpi) {
      return reinterpret_cast<Native>(handle);  // NOLINT(performance-no-int-to-ptr)
    } else {
      return static_cast<Native>(handle);
    }
  }

  template <typename... Arguments>
  void call(void* function, const char* name, Arguments... arguments) {
    const std::scoped_lock lock(mutex_);
    const int result = invoke(function, arguments...);
    if (result == success) return;
    std::array<char, longest_text> message{};
    int length = 0;
    invoke(require("MPI_Error_string"), result, message.data(), &length);
    fail(Failure::communication, name, ": ", join(split(message.data(), '\n'), " "));
  }

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) {
    call(require(name), name, arguments...);
  }

  /// For destructors, which may run after the program has ended its own MPI.
  template <typename... Arguments>
  void attempt(const char* name, Arguments... arguments) noexcept {
    const std::scoped_lock lock(mutex_);
    int ended = 0;
    invoke(finalized_, &ended);
    if (void* function = find(name); function != nullptr && ended == 0) {
      invoke(function, arguments...);
    }
  }

  int number(const char* name, Handle comm) {
    int value = 0;
    call(name, native(comm), &value);
    return value;
  }

  void* send_ = require("MPI_Isend");
  void* receive_ = require("MPI_Irecv");
  void* test_ = require("MPI_Test");
  void* finalized_ = require("MPI_Finalized");
  Native world_{};
  Native comm_null_{};
  Native byte_{};
  Native info_null_{};
  Native errors_return_{};
  std::mutex mutex_;
  int thread_level_ = 0;
  bool finalize_ = false;
  bool several_nodes_ = false;
  MpiInfo info_;
};

std::shared_ptr<Library> library_in_process(const Preparation& preparation = {}) {
  if (find("ompi_mpi_comm_world") != nullptr)
    return std::make_shared<LibraryOf<OpenMpiAbi>>(preparation);
  const std::string version = version_text();
  for (const char* relative : {"MPICH", "Intel(R) MPI", "MVAPICH", "ParaStation"}) {
    if (version.find(relative) != std::string::npos)
      return std::make_shared<LibraryOf<MpichAbi>>(preparation);
  }
  fail(Failure::unavailable, version.substr(0, version.find('\n')),
       " has the interface of neither Open MPI nor MPICH");
}

/// An Open MPI built for CUDA silently drops its GPU-to-GPU path unless a context is current when
/// it starts. The ranks cannot confer yet, so the GPU goes by the launcher's local rank.
std::optional<int> choose_gpu_early(const Launcher& launcher,
                                    const std::optional<std::vector<int>>& allowed) {
  const auto* built_for_cuda = static_cast<const bool*>(find("opal_built_with_cuda_support"));
  if (built_for_cuda == nullptr || !*built_for_cuda || !launcher.local_rank) return std::nullopt;
  if (process_environment()("FERRY_MPI_CUDA") == "0" || (allowed && allowed->empty()))
    return std::nullopt;
  // A rank whose GPU is unusable takes no other, since that could shut out the rightful rank.
  try {
    const Driver driver = Driver::load();
    cuda::Handle current = nullptr;
    driver.api().context_get(&current);
    if (current != nullptr) return std::nullopt;
    const int gpu = allowed ? allowed->at(*launcher.local_rank % allowed->size())
                            : *launcher.local_rank % driver.device_count();
    lend_context(Context(driver, gpu));
    return gpu;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// With its GPU support on, Cray MPICH aborts as it starts unless the program holds the library
/// that gives that support. Returns why the support had to be turned off, if it had to.
std::string prepare_cray_mpich() {
  const char* const support = "MPICH_GPU_SUPPORT_ENABLED";
  const Environment environment = process_environment();
  if (environment(support).value_or("0") == "0" ||
      version_text().find("CRAY MPICH") == std::string::npos)
    return "";
  if (is_loaded("libmpi_gtl_cuda.so.0")) return "";
  std::vector<std::string> names{"libmpi_gtl_cuda.so.0", "libmpi_gtl_cuda.so"};
  if (const auto root = environment("CRAY_MPICH_ROOTDIR"))
    names.push_back(*root + "/gtl/lib/libmpi_gtl_cuda.so");
  try {
    const SharedLibrary library(names, {.global = true, .resident = true});
    return "";
  } catch (const Error& error) {
    setenv(support, "0", 1);
    return text(support,
                " was turned off, since Cray MPICH's GPU library is missing: ", error.what());
  }
}

}  // namespace

void lend_context(const Context& context) {
  context.make_current();
  if (context.kind() != ContextKind::primary) return;
  // Never released, since MPI may outlive everything of ferry's.
  const cuda::Api& api = context.driver().api();
  int device = 0;
  cuda::Handle retained = nullptr;
  api.device_get(&device, context.device().ordinal);
  api.primary_retain(&retained, device);
}

std::shared_ptr<Library> Library::start(const Launcher& launcher,
                                        const std::optional<std::vector<int>>& gpus) {
  if (find("MPI_Init_thread") == nullptr) {
    try {
      const SharedLibrary library(
          library_candidates(launcher, process_environment(), launcher_prefix()),
          {.global = true, .resident = true});
    } catch (const Error& error) {
      fail(Failure::unavailable, "no MPI library (", error.what(),
           "); load its module or set FERRY_MPI_LIBRARY");
    }
  }
  if (flag("MPI_Initialized")) return library_in_process();
  return library_in_process({choose_gpu_early(launcher, gpus), prepare_cray_mpich()});
}

std::shared_ptr<Library> Library::attach() {
  if (find("MPI_Initialized") == nullptr || !flag("MPI_Initialized")) {
    fail(Failure::invalid_argument, "a communicator was handed in before MPI_Init");
  }
  return library_in_process();
}

}  // namespace ferry::mpi

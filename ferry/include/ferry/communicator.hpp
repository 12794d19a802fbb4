#pragma once

#include <chrono>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ferry/error.hpp"
#include "ferry/span.hpp"

namespace ferry {

class Member;

enum class MpiUse {
  automatic,  ///< If a launcher that can start MPI started more than one process.
  always,
  never,
};

enum class Support { no, unknown, yes };

struct MpiInfo {
  std::string version;  ///< The library's name for itself. Empty if MPI is not in use.
  Support cuda = Support::no;
  std::string cuda_reason;
  /// The GPU that ferry gave MPI as it started, if it needed one. The rank should keep to it.
  std::optional<int> gpu{};
};

/// One rank's handle on a group of processes or threads. Copies are the same rank, which one
/// thread at a time may use.
///
/// All ranks make the collective calls in the same order. Every wait ends in `Failure::peer` if
/// another rank has reported a failure, or in `Failure::timeout`; the group is then unusable.
class Communicator {
 public:
  /// This process alone.
  static Communicator self();

  /// Every process of the launch. Loads the launcher's MPI library and starts it unless the
  /// program already has; the last copy then ends it, and it cannot start a second time.
  ///
  /// An Open MPI that was built for CUDA needs its GPU before it starts. It gets one of `gpus`, by
  /// the launcher's local rank. Give an empty list if the program will use none; the default is
  /// all.
  static Communicator world(MpiUse use = MpiUse::automatic,
                            const std::optional<std::vector<int>>& gpus = std::nullopt);

  /// The ranks of the caller's own communicator, given as `MPI_Comm_c2f(comm)`. Collective. Drop
  /// the result before `MPI_Finalize`.
  static Communicator from_mpi(int fortran_handle);

  /// Collective. A new group in which this process has `count` consecutive ranks, one for each of
  /// its threads. The count, from 1 to 64, may differ between processes.
  [[nodiscard]] std::vector<Communicator> split_threads(int count) const;

  /// Collective. Runs `work` on a thread for each rank of `split_threads(count)`. If one throws,
  /// the others' waits fail, and the exception is rethrown here.
  void run_threads(int count, const std::function<void(const Communicator&)>& work) const;

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  /// Nodes are numbered from 0, in the order of their lowest ranks.
  [[nodiscard]] int node_of(int rank) const;
  [[nodiscard]] int node_count() const;
  [[nodiscard]] int local_rank() const;
  [[nodiscard]] int local_size() const;
  [[nodiscard]] const MpiInfo& mpi() const;

  /// The limit on each wait. It starts at FERRY_TIMEOUT seconds, or 600.
  void set_timeout(std::chrono::duration<double> limit) const;

  // Collectives on host data, of any size. A string holds any bytes.
  void barrier() const;
  [[nodiscard]] std::string broadcast(std::string_view bytes, int root = 0) const;
  /// By rank at the root, and empty elsewhere.
  [[nodiscard]] std::vector<std::string> gather(std::string_view bytes, int root = 0) const;
  [[nodiscard]] std::vector<std::string> all_gather(std::string_view bytes) const;
  /// `outgoing[r]` goes to rank r, and the result's `[r]` came from it.
  [[nodiscard]] std::vector<std::string> all_to_all(const std::vector<std::string>& outgoing) const;

  template <typename T>
  [[nodiscard]] T broadcast_value(const T& value, int root = 0) const {
    return unpack<T>(broadcast(pack(Span<const T>(&value, 1)), root)).at(0);
  }
  template <typename T>
  [[nodiscard]] std::vector<T> all_gather_value(const T& value) const {
    return concatenate<T>(all_gather(pack(Span<const T>(&value, 1))));
  }
  /// Every rank's values, of any number, one after another at the root.
  template <typename T>
  [[nodiscard]] std::vector<T> gather_values(Span<const T> values, int root = 0) const {
    return concatenate<T>(gather(pack(values), root));
  }
  // NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it
  template <typename Array, typename T = typename Array::value_type>
  [[nodiscard]] std::vector<T> gather_values(const Array& values, int root = 0) const {
    return gather_values<T>(Span<const T>(values), root);
  }

  /// Host data between two ranks, in order. The sizes must match; `send` may wait for `receive`.
  void send(int to, const void* data, std::size_t bytes) const;
  void receive(int from, void* data, std::size_t bytes) const;

  /// Collective. Runs `work`, which must not communicate. If it throws on any rank, all of them
  /// throw an `Error` with the lowest such rank's message, and the group stays usable.
  void together(const std::function<void()>& work) const;

  /// Not collective. Makes the present and future waits of all ranks fail with `message`.
  void report_failure(const std::string& message) const noexcept;

  /// Not collective. Ends every process with `status`. The message goes to stderr once, however
  /// many ranks call this, as long as rank 0 calls it on `Failure::peer` within a few seconds.
  [[noreturn]] void abort(const std::string& message, int status = 1) const;

  /// For ferry's own use.
  [[nodiscard]] Member& member() const { return *member_; }

 private:
  explicit Communicator(std::shared_ptr<Member> member);

  template <typename T>
  static std::string_view pack(Span<const T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
  }
  template <typename T>
  static std::vector<T> unpack(const std::string& bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
  }
  template <typename T>
  static std::vector<T> concatenate(const std::vector<std::string>& parts) {
    std::string all;
    for (const std::string& part : parts) all += part;
    return unpack<T>(all);
  }

  std::shared_ptr<Member> member_;
};

}  // namespace ferry

#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "ranks/mpi.hpp"

namespace ferry {

class Wire;

/// A message under way. Dropping an unfinished one withdraws it as far as that can be done.
class Request {
 public:
  Request() = default;
  Request(Request&& other) noexcept { swap(other); }
  Request& operator=(Request&& other) noexcept;
  ~Request();

  /// An empty request is done.
  [[nodiscard]] bool done();

 private:
  friend class Wire;

  /// A message inside the process that waits for its other half.
  struct Posting {
    void* data;
    std::size_t bytes;
    int tag;
    bool is_receive;
    std::atomic<bool> matched = false;
  };

  void swap(Request& other) noexcept;

  Wire* wire_ = nullptr;
  std::unique_ptr<Posting> posting_;
  mpi::Handle handle_ = 0;
  bool is_receive_ = false;
};

/// A process's connection to a group: messages in order for each process and tag, and word of a
/// failure. Messages to the process itself need no MPI. Any thread may use it.
class Wire {
 public:
  static constexpr std::size_t largest_message = std::size_t{1} << 30;
  /// Tags from 1 to this are for `Member`; higher ones come from `reserve_tag`.
  static constexpr int last_fixed_tag = 8192;

  /// A process that is alone.
  Wire() = default;
  /// Collective. Works on a copy of `comm`.
  Wire(std::shared_ptr<mpi::Library> library, mpi::Handle comm);
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire();

  /// Collective. The same processes, with messages and failures of their own.
  [[nodiscard]] std::shared_ptr<Wire> duplicate() const;

  [[nodiscard]] int process() const { return process_; }
  [[nodiscard]] int processes() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int node_of(int process) const { return nodes_.at(process); }
  /// Null if the process is alone.
  [[nodiscard]] mpi::Library* library() const { return library_.get(); }

  [[nodiscard]] Request send(int to, int tag, const void* data, std::size_t bytes);
  [[nodiscard]] Request receive(int from, int tag, void* data, std::size_t bytes);

  /// A tag on which nothing else in this process receives while the result lives.
  [[nodiscard]] std::shared_ptr<const int> reserve_tag();

  /// Throws if a failure has been reported, here or elsewhere.
  void check();
  void report_failure(const std::string& message) noexcept;
  /// Notes that a rank has given up. The others hear of it when the wire closes, unless a report
  /// with the cause comes first.
  void leave_early() noexcept { left_early_ = true; }
  /// True for the first caller only.
  [[nodiscard]] bool claim_last_word() noexcept { return !last_word_.exchange(true); }

 private:
  friend class Request;
  using Notice = std::array<char, 1000>;  // Small enough for any MPI to send without a handshake.

  Request post(int tag, void* data, std::size_t bytes, bool is_receive);
  void withdraw(const Request::Posting& posting) noexcept;

  std::shared_ptr<mpi::Library> library_;
  mpi::Handle comm_ = 0;
  int process_ = 0;
  std::vector<int> nodes_{0};

  std::mutex mailbox_mutex_;
  std::unordered_map<int, std::deque<Request::Posting*>> mailbox_;
  std::vector<int> free_tags_;
  int last_tag_ = last_fixed_tag;
  int largest_tag_ = INT32_MAX;

  std::mutex failure_mutex_;
  bool failed_ = false;
  Notice failure_{};
  Notice incoming_{};
  Request listener_;
  std::atomic<bool> left_early_ = false;
  std::atomic<bool> last_word_ = false;
};

}  // namespace ferry

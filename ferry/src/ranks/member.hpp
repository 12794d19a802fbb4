#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "ranks/wire.hpp"

namespace ferry {

/// Where a rank runs.
struct Seat {
  int process = 0;
  int thread = 0;
};

/// The state behind a `Communicator`: one rank of a group.
class Member {
 public:
  static constexpr int thread_limit = 64;
  /// Keeps a caller's own messages apart from those of the collectives.
  enum class Lane { collective, caller };

  Member(std::shared_ptr<Wire> wire, std::vector<Seat> seats, int rank);
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  ~Member();

  [[nodiscard]] Wire& wire() const { return *wire_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(seats_.size()); }
  [[nodiscard]] const Seat& seat(int rank) const;

  /// Starts a message of any size, and adds its parts to `requests`.
  void send(std::vector<Request>& requests, int to, const void* data, std::size_t bytes,
            Lane lane = Lane::collective);
  void receive(std::vector<Request>& requests, int from, void* data, std::size_t bytes,
               Lane lane = Lane::collective);

  /// Polls `done` until it is true, a rank fails or time runs out. `what` follows "waited for".
  void wait(const char* what, const std::function<bool()>& done);
  void wait(const char* what, std::vector<Request>& requests);
  /// Keeps `wait` from sleeping for the next few milliseconds. MPI may move a message only a few
  /// fragments on at each poll, so sleeping while data flows makes a transfer several times slower.
  void keep_polling();

  /// Says that all ranks are about to throw the same error, so they are still in step.
  void note_agreed_failure() { agreed_failure_ = true; }
  [[nodiscard]] bool agreed_failure() const { return agreed_failure_; }
  /// For destructors: false if this rank may be unwinding alone, when it must not wait for others.
  [[nodiscard]] bool in_step() noexcept;
  void fall_out_of_step() noexcept;
  /// Throws if this rank or any other has failed.
  void require_in_step();

  /// For as long as the result lives, `handler` runs when this rank learns that the group has
  /// failed. It ends device work that would otherwise wait for a peer for ever, and does not throw.
  using FailureHandler = std::shared_ptr<const std::function<void()>>;
  [[nodiscard]] FailureHandler on_failure(std::function<void()> handler);
  void handle_failure() noexcept;

  std::chrono::duration<double> timeout;

 private:
  [[nodiscard]] int tag(int from, int to, Lane lane) const;

  std::shared_ptr<Wire> wire_;
  std::vector<Seat> seats_;
  std::vector<FailureHandler::weak_type> failure_handlers_;
  std::chrono::steady_clock::time_point polls_until_;
  int rank_;
  int exceptions_at_start_ = std::uncaught_exceptions();
  bool agreed_failure_ = false;
  bool out_of_step_ = false;
};

}  // namespace ferry

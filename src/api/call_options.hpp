#pragma once

#include <exception>
#include <ferry/communicator.hpp>
#include <sonotile/simulation.hpp>

#include "hardware/request.hpp"

// What every model's calls take besides their problem: hardware, ranks and progress.

namespace sonotile::api {

/// Refuses options that make no sense.
[[nodiscard]] core::HardwareRequest request_for(const HardwareOptions& options);

[[nodiscard]] inline ferry::Communicator ranks_of(std::optional<int> mpi_communicator) {
  return mpi_communicator ? ferry::Communicator::from_mpi(*mpi_communicator)
                          : ferry::Communicator::self();
}

/// Keeps an exception of the caller's callback until all ranks have stopped.
class GuardedProgress {
 public:
  explicit GuardedProgress(const Progress& progress) : progress_(progress) {}

  bool operator()(Index done, Index total) {
    try {
      return !failure_ && (!progress_ || progress_(done, total));
    } catch (...) {
      failure_ = std::current_exception();
      return false;
    }
  }
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const Progress& progress_;
  std::exception_ptr failure_;
};

}  // namespace sonotile::api

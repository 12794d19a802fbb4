#include "ferry/communicator.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "ranks/member.hpp"

namespace ferry {
namespace {

std::shared_ptr<Member> one_rank_each(const std::shared_ptr<Wire>& wire) {
  std::vector<Seat> seats(wire->processes());
  int process = 0;
  for (Seat& seat : seats) seat.process = process++;
  return std::make_shared<Member>(wire, std::move(seats), wire->process());
}

}  // namespace

Communicator::Communicator(std::shared_ptr<Member> member) : member_(std::move(member)) {}

Communicator Communicator::self() { return Communicator(one_rank_each(std::make_shared<Wire>())); }

Communicator Communicator::world(MpiUse use, const std::optional<std::vector<int>>& gpus) {
  const Launcher launcher = detect_launcher();
  const bool launched = launcher.mpi && launcher.size != 1;
  if (use == MpiUse::never || (use == MpiUse::automatic && !launched)) return self();

  const auto library = mpi::Library::start(launcher, gpus);
  if (library->size(library->world()) == 1 && launcher.size > 1) {
    fail(Failure::unavailable, launcher.name, " started ", *launcher.size, " processes, but ",
         library->info().version, " sees one; set FERRY_MPI_LIBRARY to the launcher's own MPI",
         launcher.name == "srun" ? ", or choose srun's --mpi=pmix or --mpi=pmi2" : "");
  }
  return Communicator(one_rank_each(std::make_shared<Wire>(library, library->world())));
}

Communicator Communicator::from_mpi(int fortran_handle) {
  const auto library = mpi::Library::attach();
  return Communicator(
      one_rank_each(std::make_shared<Wire>(library, library->from_fortran(fortran_handle))));
}

std::vector<Communicator> Communicator::split_threads(int count) const {
  const Wire& wire = member_->wire();
  together([&] {
    if (count < 1 || count > Member::thread_limit) {
      fail(Failure::invalid_argument, "a process has 1 to ", Member::thread_limit, " ranks, not ",
           count);
    }
    if (size() != wire.processes()) {
      fail(Failure::invalid_argument, "a group of threads cannot be split again");
    }
    if (wire.library() != nullptr && !wire.library()->allows_threads()) {
      fail(Failure::unavailable, "ranks on threads need MPI_THREAD_SERIALIZED or higher");
    }
  });
  std::vector<Seat> seats;
  const std::vector<int> counts = all_gather_value(count);
  for (int process = 0; process < size(); ++process) {
    for (int thread = 0; thread < counts[process]; ++thread) seats.push_back({process, thread});
  }
  const std::shared_ptr<Wire> shared = wire.duplicate();
  std::vector<Communicator> ranks;
  for (int index = 0; index < static_cast<int>(seats.size()); ++index) {
    if (seats[index].process != wire.process()) continue;
    ranks.push_back(Communicator(std::make_shared<Member>(shared, seats, index)));
    ranks.back().set_timeout(member_->timeout);
  }
  return ranks;
}

void Communicator::run_threads(int count,
                               const std::function<void(const Communicator&)>& work) const {
  const std::vector<Communicator> ranks = split_threads(count);
  std::exception_ptr echo;
  std::atomic_flag echoed;
  run_in_parallel(count, [&](int index) {
    try {
      work(ranks[index]);
    } catch (const std::exception& error) {
      if (!ranks[index].member().agreed_failure()) ranks[index].report_failure(error.what());
      // The cause is rethrown in preference to another thread's news of it.
      const auto* ours = dynamic_cast<const Error*>(&error);
      if (ours == nullptr || ours->failure() != Failure::peer) throw;
      if (!echoed.test_and_set()) echo = std::current_exception();
    }
  });
  if (echo) std::rethrow_exception(echo);
}

int Communicator::rank() const { return member_->rank(); }
int Communicator::size() const { return member_->size(); }

int Communicator::node_of(int rank) const {
  return member_->wire().node_of(member_->seat(rank).process);
}

int Communicator::node_count() const {
  int highest = 0;
  for (int other = 0; other < size(); ++other) highest = std::max(highest, node_of(other));
  return highest + 1;
}

int Communicator::local_rank() const {
  int count = 0;
  for (int other = 0; other < rank(); ++other) count += node_of(other) == node_of(rank()) ? 1 : 0;
  return count;
}

int Communicator::local_size() const {
  int count = 0;
  for (int other = 0; other < size(); ++other) count += node_of(other) == node_of(rank()) ? 1 : 0;
  return count;
}

const MpiInfo& Communicator::mpi() const {
  static const MpiInfo absent{"", Support::no, "MPI is not in use"};
  const mpi::Library* library = member_->wire().library();
  return library != nullptr ? library->info() : absent;
}

void Communicator::set_timeout(std::chrono::duration<double> limit) const {
  if (!(limit.count() > 0)) fail(Failure::invalid_argument, "a timeout must be positive");
  member_->timeout = limit;
}

void Communicator::report_failure(const std::string& message) const noexcept {
  member_->wire().report_failure(message);
}

void Communicator::abort(const std::string& message, int status) const {
  using namespace std::chrono_literals;
  Wire& wire = member_->wire();
  wire.report_failure(message);
  // Process 0 speaks for the job and ends it. The others do so in turn only if it has not.
  if (wire.process() > 0) std::this_thread::sleep_for(3s + 50ms * std::min(wire.process(), 100));
  if (!wire.claim_last_word()) std::this_thread::sleep_for(10s);
  std::fprintf(stderr, "%s\n", message.c_str());
  std::fflush(nullptr);
  if (wire.processes() > 1) {
    // A launcher that is told to abort drops the output it has not yet forwarded.
    std::this_thread::sleep_for(100ms);
    wire.library()->abort(status);
  }
  std::_Exit(status);
}

}  // namespace ferry

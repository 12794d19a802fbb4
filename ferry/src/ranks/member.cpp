#include "ranks/member.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <thread>
#include <utility>

#include "core/running_time.hpp"
#include "core/text.hpp"

namespace ferry {
namespace {

using namespace std::chrono_literals;

// Short waits only yield, for latency; long ones sleep, to leave the core to others.
constexpr auto patience = 300us;
constexpr auto nap = 50us;
// Long enough for a chunk of a staged transfer to cross a slow network.
constexpr auto polling_time = 5ms;

std::chrono::duration<double> initial_timeout() {
  const char* setting = std::getenv("FERRY_TIMEOUT");
  if (setting == nullptr) return 600s;
  char* end = nullptr;
  const double seconds = std::strtod(setting, &end);
  if (*end != '\0' || !std::isfinite(seconds) || seconds <= 0) {
    fail(Failure::invalid_argument, "FERRY_TIMEOUT must be a positive number of seconds, not '",
         setting, "'");
  }
  return std::chrono::duration<double>(seconds);
}

}  // namespace

static_assert(2 * Member::thread_limit * Member::thread_limit <= Wire::last_fixed_tag);

Member::Member(std::shared_ptr<Wire> wire, std::vector<Seat> seats, int rank)
    : timeout(initial_timeout()), wire_(std::move(wire)), seats_(std::move(seats)), rank_(rank) {}

Member::~Member() { std::ignore = in_step(); }

const Seat& Member::seat(int rank) const {
  if (rank < 0 || rank >= size()) {
    fail(Failure::invalid_argument, "there is no rank ", rank, " among ", size());
  }
  return seats_[rank];
}

int Member::tag(int from, int to, Lane lane) const {
  return 1 + (static_cast<int>(lane) * thread_limit + seat(from).thread) * thread_limit +
         seat(to).thread;
}

void Member::send(std::vector<Request>& requests, int to, const void* data, std::size_t bytes,
                  Lane lane) {
  require_in_step();
  for (std::size_t offset = 0; offset < bytes; offset += Wire::largest_message) {
    requests.push_back(wire_->send(seat(to).process, tag(rank_, to, lane),
                                   static_cast<const std::byte*>(data) + offset,
                                   std::min(bytes - offset, Wire::largest_message)));
  }
}

void Member::receive(std::vector<Request>& requests, int from, void* data, std::size_t bytes,
                     Lane lane) {
  require_in_step();
  for (std::size_t offset = 0; offset < bytes; offset += Wire::largest_message) {
    requests.push_back(wire_->receive(seat(from).process, tag(from, rank_, lane),
                                      static_cast<std::byte*>(data) + offset,
                                      std::min(bytes - offset, Wire::largest_message)));
  }
}

void Member::wait(const char* what, const std::function<bool()>& done) {
  require_in_step();
  agreed_failure_ = false;
  RunningTime running;
  try {
    while (!done()) {
      wire_->check();
      const auto waited = running.elapsed();
      if (waited > timeout) {
        fail(Failure::timeout, "rank ", rank_, " waited ", std::lround(std::ceil(timeout.count())),
             " s for ", what, "; if that is no fault, raise FERRY_TIMEOUT");
      }
      const bool awake = waited < patience || std::chrono::steady_clock::now() < polls_until_;
      awake ? std::this_thread::yield() : std::this_thread::sleep_for(nap);
    }
  } catch (const std::exception& error) {
    wire_->report_failure(error.what());
    handle_failure();
    throw;
  }
}

void Member::wait(const char* what, std::vector<Request>& requests) {
  wait(what, [&] { return std::ranges::all_of(requests, [](Request& r) { return r.done(); }); });
  requests.clear();
}

void Member::keep_polling() { polls_until_ = std::chrono::steady_clock::now() + polling_time; }

bool Member::in_step() noexcept {
  if (std::uncaught_exceptions() > exceptions_at_start_ && !agreed_failure_) fall_out_of_step();
  return !out_of_step_;
}

void Member::fall_out_of_step() noexcept {
  out_of_step_ = true;
  wire_->leave_early();
  handle_failure();
}

void Member::require_in_step() {
  if (out_of_step_) wire_->report_failure(text("rank ", rank_, " stopped after an error"));
  try {
    wire_->check();
  } catch (const Error&) {
    handle_failure();
    throw;
  }
}

Member::FailureHandler Member::on_failure(std::function<void()> handler) {
  std::erase_if(failure_handlers_, [](const auto& known) { return known.expired(); });
  auto kept = std::make_shared<const std::function<void()>>(std::move(handler));
  failure_handlers_.push_back(kept);
  return kept;
}

void Member::handle_failure() noexcept {
  for (const auto& known : std::exchange(failure_handlers_, {})) {
    if (const FailureHandler handler = known.lock()) (*handler)();
  }
}

}  // namespace ferry

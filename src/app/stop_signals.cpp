#include "app/stop_signals.hpp"

#include <pthread.h>
#include <unistd.h>

namespace sonotile::core {

StopSignals::StopSignals(bool deferred) : deferred_(deferred) {
  sigemptyset(&signals_);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) {
    // A shell has its background jobs ignore SIGINT. The destructor needs SIGUSR1.
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (number == SIGUSR1 || inherited.sa_handler != SIG_IGN) sigaddset(&signals_, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  listener_ = std::thread([this] { listen(); });
}

StopSignals::~StopSignals() {
  closing_ = true;
  pthread_kill(listener_.native_handle(), SIGUSR1);
  listener_.join();
}

void StopSignals::remove_on_signal(std::string path) {
  const std::scoped_lock lock(mutex_);
  unfinished_.push_back(std::move(path));
}

void StopSignals::listen() {
  for (int number = 0; sigwait(&signals_, &number) == 0 && !closing_;) {
    received_ = true;
    if (deferred_) continue;
    const std::scoped_lock lock(mutex_);
    for (const std::string& path : unfinished_) unlink(path.c_str());
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    std::raise(number);
    // The first process of a container is immune to its own signals.
    _exit(128 + number);
  }
}

}  // namespace sonotile::core

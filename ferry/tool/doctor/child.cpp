#include "doctor/child.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "core/running_time.hpp"
#include "core/text.hpp"

namespace ferry::tool {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_message = 1 << 16;
constexpr char answer_mark = '+';
constexpr char error_mark = '-';

void send_marked(int descriptor, char mark, const std::string& message) {
  const std::string marked = mark + message.substr(0, longest_message - 1);
  ::send(descriptor, marked.data(), marked.size(), MSG_NOSIGNAL);
}

}  // namespace

void Child::Line::send(const std::string& message) const {
  send_marked(descriptor_, answer_mark, message);
}

std::string Child::Line::receive() const {
  pollfd readable{descriptor_, POLLIN, 0};
  RunningTime running;
  while (poll(&readable, 1, RunningTime::longest_gap / 1ms) <= 0) {
    if (running.elapsed() > limit_)
      fail(Failure::timeout, "the trial hung for ", limit_.count(), " s");
  }
  std::string message(longest_message, '\0');
  message.resize(std::max<ssize_t>(0, recv(descriptor_, message.data(), message.size(), 0)));
  if (message.empty()) fail(Failure::peer, "the trial ended early");
  if (message[0] == error_mark) fail(Failure::unavailable, message.substr(1));
  return message.substr(1);
}

Child::Child(const std::function<void(const Line&)>& work, std::chrono::seconds limit) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  output_ = memfd_create("output", MFD_CLOEXEC);
  if (output_ < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(Failure::io, "cannot talk to a child process: ", system_message(errno));
  }
  process_ = fork();
  if (process_ < 0) fail(Failure::io, "cannot start a process: ", system_message(errno));
  socket_ = ends[process_ == 0 ? 1 : 0];
  close(ends[process_ == 0 ? 0 : 1]);
  line_ = Line(socket_, limit);
  if (process_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(output_, STDOUT_FILENO);
  dup2(output_, STDERR_FILENO);
  try {
    work(line_);
  } catch (const std::exception& error) {
    send_marked(socket_, error_mark, error.what());
  }
  _exit(0);
}

Child::~Child() {
  close(socket_);
  reap();
  close(output_);
}

int Child::reap() noexcept {
  int status = 0;
  // A launcher needs the chance to take its ranks with it, so the signals get harder by turns.
  for (const int signal : {0, SIGTERM, SIGKILL}) {
    if (process_ > 0) kill(process_, signal);
    for (auto waited = 0ms; process_ > 0 && waited < 2s; waited += 2ms) {
      if (waitpid(process_, &status, WNOHANG) != 0) process_ = -1;
      std::this_thread::sleep_for(2ms);
    }
  }
  return status;
}

std::string Child::output() const {
  std::string all(longest_message, '\0');
  all.resize(std::max<ssize_t>(0, pread(output_, all.data(), all.size(), 0)));
  return all;
}

std::string Child::receive() {
  try {
    return line_.receive();
  } catch (const Error& error) {
    if (error.failure() != Failure::peer) throw;
    const int status = reap();
    if (WIFSIGNALED(status))
      fail(Failure::peer, "the trial crashed: ", strsignal(WTERMSIG(status)));
    throw;
  }
}

std::string Child::output_of(const std::vector<std::string>& command, std::chrono::seconds limit) {
  Child child(
      [&](const Line& /*line*/) {
        std::vector<std::string> copy = command;
        std::vector<char*> words(copy.size() + 1);
        std::ranges::transform(copy, words.begin(), [](auto& w) { return w.data(); });
        std::ignore = std::freopen("/dev/null", "r", stdin);
        execvp(words[0], words.data());
        std::fprintf(stderr, "cannot run %s: %s\n", words[0], std::strerror(errno));
      },
      limit);
  RunningTime running;
  while (waitpid(child.process_, nullptr, WNOHANG) == 0) {
    if (running.elapsed() > limit) {
      fail(Failure::timeout, command[0], " hung for ", limit.count(), " s");
    }
    std::this_thread::sleep_for(5ms);
  }
  child.process_ = -1;
  return child.output();
}

}  // namespace ferry::tool

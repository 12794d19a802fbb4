#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace ferry::tool {

/// A forked process, joined to its parent by a socket. Fork before CUDA or MPI has started.
class Child {
 public:
  /// One end of the socket, which carries whole strings.
  class Line {
   public:
    Line(int descriptor, std::chrono::seconds limit) : descriptor_(descriptor), limit_(limit) {}
    void send(const std::string& message) const;
    /// Throws if the other end closes or the limit passes.
    [[nodiscard]] std::string receive() const;

   private:
    int descriptor_;
    std::chrono::seconds limit_;
  };

  /// The child's own output is kept from the terminal.
  Child(const std::function<void(const Line&)>& work, std::chrono::seconds limit);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Ends the child if it has not ended.
  ~Child();

  void send(const std::string& message) const { line_.send(message); }
  /// If the child has thrown, crashed or hung, throws an error that says so.
  [[nodiscard]] std::string receive();

  /// Runs a program to its end and returns all that it printed.
  static std::string output_of(const std::vector<std::string>& command, std::chrono::seconds limit);

 private:
  /// The status, as `waitpid` gives it.
  int reap() noexcept;
  [[nodiscard]] std::string output() const;

  int process_ = -1;
  int socket_ = -1;
  int output_ = -1;
  Line line_{-1, {}};
};

}  // namespace ferry::tool

#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace sonotile::core {

/// Call first in main. A closed pipe or a file size limit then fails a write in place of killing
/// the process, and no file can be opened onto a standard stream that was closed.
void protect_standard_streams();

/// How a failure is reported, less the newline.
[[nodiscard]] std::string error_line(std::string_view cause);

/// Everything that the user is told. Any thread may use it, and a stream that fails is ignored.
/// All text but print()'s is made printable, so it may quote files and arguments.
class Console {
 public:
  /// `out` and `err` are file descriptors.
  explicit Console(int verbosity, int out = 1, int err = 2);

  /// From now on only errors are shown: another process speaks for this one.
  void silence() { silent_ = true; }

  /// Our own text of any number of lines, such as the help, to stdout as it is.
  void print(std::string_view text);
  /// A line on stdout, if --verbose is at least `level`.
  void log(std::string_view line, int level = 0);
  /// A line on stderr. k-wave-python shows only stdout, and hangs if the stderr pipe fills. So
  /// stdout gets a copy if the streams are two pipes, and takes over once many have been written.
  void warn(std::string_view line);
  /// The warnings given so far, made printable.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// The line on stderr that says why the run failed.
  void error(std::string_view line);

  [[nodiscard]] bool on_terminal() const { return on_terminal_; }
  /// Shows a line on the terminal until the next output of any kind. Empty text just erases it.
  void show_status(std::string_view line);

 private:
  void emit(int descriptor, std::string_view text);

  int verbosity_;
  int out_;
  int err_;
  bool on_terminal_;
  bool on_two_pipes_;
  bool silent_ = false;
  mutable std::mutex mutex_;
  std::vector<std::string> warnings_;
  bool status_shown_ = false;
  std::size_t warning_bytes_ = 0;
};

}  // namespace sonotile::core

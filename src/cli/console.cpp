#include "cli/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/text.hpp"
#include "cli/flag_spelling.hpp"

namespace sonotile::core {
namespace {

/// With the longest error line, this stays well under a pipe's 64 KiB.
constexpr std::size_t max_warning_bytes = std::size_t{16} << 10;
constexpr std::string_view erase_line = "\r\033[K";

std::string shown(std::string_view message) { return printable(in_flags(message)); }

void write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::size_t terminal_width(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool are_two_pipes(int first, int second) {
  struct stat a{};
  struct stat b{};
  return fstat(first, &a) == 0 && fstat(second, &b) == 0 && S_ISFIFO(a.st_mode) &&
         S_ISFIFO(b.st_mode) && a.st_ino != b.st_ino;
}

}  // namespace

void protect_standard_streams() {
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  // open takes the lowest free descriptor, so this fills exactly the closed ones.
  int descriptor = 0;
  while (descriptor >= 0 && descriptor <= STDERR_FILENO) descriptor = open("/dev/null", O_RDWR);
  if (descriptor >= 0) close(descriptor);
}

std::string error_line(std::string_view cause) { return "sonotile: error: " + shown(cause); }

Console::Console(int verbosity, int out, int err)
    : verbosity_(verbosity),
      out_(out),
      err_(err),
      on_terminal_(isatty(out) == 1),
      on_two_pipes_(are_two_pipes(out, err)) {}

void Console::emit(int descriptor, std::string_view text) {
  if (silent_) return;
  if (status_shown_) write_all(out_, erase_line);
  status_shown_ = false;
  write_all(descriptor, text);
}

void Console::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  emit(out_, text);
}

void Console::log(std::string_view line, int level) {
  if (level <= verbosity_) print(shown(line) + '\n');
}

void Console::warn(std::string_view line) {
  const std::string text = formatted("sonotile: warning: {}\n", shown(line));
  const std::scoped_lock lock(mutex_);
  warnings_.push_back(shown(line));
  warning_bytes_ += text.size();
  const bool fits_stderr = warning_bytes_ <= max_warning_bytes;
  if (fits_stderr) emit(err_, text);
  if (on_two_pipes_ || !fits_stderr) emit(out_, text);
}

std::vector<std::string> Console::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

void Console::error(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  silent_ = false;
  emit(err_, error_line(line) + "\n");
}

void Console::show_status(std::string_view line) {
  if (!on_terminal_) return;
  const std::scoped_lock lock(mutex_);
  // A line that wraps could not be erased.
  emit(out_, printable(line.substr(0, terminal_width(out_) - 1)));
  status_shown_ = !line.empty();
}

}  // namespace sonotile::core
